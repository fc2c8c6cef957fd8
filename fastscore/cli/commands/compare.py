from typing import Annotated, Any

import typer

from fastscore.cli.options import DataPaths, Json, Texts, comma_list, option, takes
from fastscore.cli.reporting import Html, Reporter
from fastscore.fitting.options import PredictorOptions
from fastscore.sources.options import ReadOptions


@takes(PredictorOptions, ReadOptions)
def command(
    data: DataPaths,
    *,
    target: Annotated[str, option("The outcome's column.", "COL")],
    card: Annotated[Texts, typer.Option("--card", metavar="CARD", help="Also judge this card. Repeatable.")] = None,
    models: Annotated[
        Texts,
        option(
            "Some of burgess, kerby, zscore, dawes, checklist, points, regression, regression_same, logistic, "
            "logistic_same, attribute_tree and forest. Default: all that suit the outcome.",
            "MODEL,...",
        ),
    ] = None,
    metric: Annotated[
        str | None, option("What ranks the models. Default: gini, or r for a quantity.", "gini|r|mae")
    ] = None,
    folds: Annotated[int | None, option("Folds, or with --time the number of forecasts. Default: 5.", "K")] = None,
    repeats: Annotated[int | None, option("Random splits; with --folds, rounds of folds.", "N")] = None,
    holdout: Annotated[float | None, option("The share that a random split holds out. Default: 0.3.", "SHARE")] = None,
    validation: Annotated[Texts, option("Fit on all of DATA and judge on this. Repeatable.", "DATA")] = None,
    time: Annotated[str | None, option("Forecast later rows from earlier ones, in this column's order.", "COL")] = None,
    start: Annotated[str | None, option("The first time to forecast. Default: the median.", "VALUE")] = None,
    resamples: Annotated[int, option("Bootstrap resamples of weights and cuts; 0 skips them.", "N")] = 100,
    draws: Annotated[int, option("Samples of each size in the learning curve; 0 skips it.", "N")] = 8,
    max_rows: Annotated[
        int | None, option("Sample larger data down to this. Default: 20,000, fewer past 50 predictors.", "N")
    ] = None,
    seed: Annotated[int, option("Fixes every random choice.", "N")] = 0,
    html: Html = None,
    json: Json = False,
    **options: Any,
) -> None:
    """See what a simple model costs: cards against regression, a tree and a forest, on held-out rows.

    Examples:
      fastscore compare applicants.csv --target defaulted --card card.yaml --html comparison.html
      fastscore compare applicants.csv --target defaulted --signs debt,-income --models dawes,logistic_same
      fastscore compare applicants.csv --target defaulted --validation lake/
    """
    from fastscore.evidence.comparison import compare
    from fastscore.report.comparison import comparison_page

    reporter = Reporter(html, json)
    result = compare(
        data,
        target,
        card=card or None,
        models=comma_list(models),
        metric=metric,
        folds=folds,
        repeats=repeats,
        holdout=holdout,
        validation=validation or None,
        time=time,
        start=start,
        resamples=resamples,
        draws=draws,
        max_rows=max_rows,
        seed=seed,
        **options,
    )
    reporter.show(result, comparison_page(result, data, validation or ()))
