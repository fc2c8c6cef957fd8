from typing import Annotated, Any

from fastscore.cli.options import DataPaths, Json, Texts, option, takes
from fastscore.cli.reporting import Html, Reporter
from fastscore.fitting.options import PredictorOptions
from fastscore.sources.options import ReadOptions


@takes(PredictorOptions, ReadOptions)
def command(
    data: DataPaths,
    *,
    target: Annotated[str, option("The outcome's column, with two classes.", "COL")],
    validation: Annotated[Texts, option("Also measure each predictor's PSI on this. Repeatable.", "DATA")] = None,
    html: Html = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Bin each predictor, and measure what it tells of the outcome by itself.

    Examples:
      fastscore screen applicants.csv --target defaulted
      fastscore screen applicants.csv --target defaulted --validation lake/ --html predictors.html
    """
    from fastscore.evidence.screening import screen
    from fastscore.report.screening import screening_page

    reporter = Reporter(html, json)
    result = screen(data, target, validation=validation or None, **options)
    reporter.show(result, screening_page(result, data))
