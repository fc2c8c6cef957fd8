from typing import Annotated, Any

import typer

from fastscore.cli import options
from fastscore.cli.options import CardPath, DataPaths, Json, reads_data
from fastscore.cli.reporting import Html, Reporter


@reads_data
def command(
    card: CardPath,
    data: DataPaths,
    target: Annotated[str | None, typer.Option(metavar="COL", help="The outcome: two classes, or a quantity.")] = None,
    event: options.Event = None,
    weights: options.Weights = None,
    frequency: options.Frequency = None,
    by: options.By = None,
    against: Annotated[str | None, options.option("Test the card against this one, on the same rows.", "CARD")] = None,
    html: Html = None,
    json: Json = False,
    **read: Any,
) -> None:
    """Measure how well a card ranks and predicts an outcome.

    Without --target, describe the scores and the items' reliability instead. A file of several cards is taken
    for the scales of a questionnaire.

    Examples:
      fastscore evaluate card.yaml lake/ --target defaulted
      fastscore evaluate card.yaml lake/ --target defaulted --by region --html report.html
      fastscore evaluate card.yaml applicants.csv --json
    """
    from fastscore.evidence.evaluation import Scales, evaluate
    from fastscore.report.evaluation import evaluation_page
    from fastscore.report.scales import scales_page

    reporter = Reporter(html, json)
    result = evaluate(
        card,
        data,
        target,
        event=event,
        weights=weights,
        frequency=frequency,
        by=options.comma_list(by),
        against=against,
        **read,
    )
    reporter.show(result, scales_page(result, data) if isinstance(result, Scales) else evaluation_page(result, data))
