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
    by: Annotated[str | None, typer.Option(metavar="COL", help="Also evaluate each value of this column.")] = None,
    html: Html = None,
    json: Json = False,
    **read: Any,
) -> None:
    """Measure how well a card ranks and predicts an outcome.

    Without --target, describe the scores and the items' reliability instead.

    Examples:
      fastscore evaluate card.yaml lake/ --target defaulted
      fastscore evaluate card.yaml lake/ --target defaulted --by region --html report.html
      fastscore evaluate card.yaml applicants.csv --json
    """
    from fastscore.evidence.evaluation import evaluate
    from fastscore.report.evaluation import evaluation_page

    reporter = Reporter(html, json)
    result = evaluate(card, data, target, event=event, weights=weights, frequency=frequency, by=by, **read)
    reporter.show(result, evaluation_page(result, data))
