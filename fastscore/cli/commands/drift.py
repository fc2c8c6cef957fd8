from typing import Annotated, Any

import typer

from fastscore.cli.options import By, CardPath, DataPaths, Frequency, Json, Weights, comma_list, reads_data
from fastscore.cli.reporting import Html, Reporter


@reads_data
def command(
    card: CardPath,
    data: DataPaths,
    reference: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DATA", help="Data to compare with; may be repeated. Default: the card's training counts."
        ),
    ] = None,
    by: By = None,
    max_psi: Annotated[
        float | None,
        typer.Option(metavar="PSI", help="Exit with status 3 if the score or an item is above this, in any partition."),
    ] = None,
    weights: Weights = None,
    frequency: Frequency = None,
    html: Html = None,
    json: Json = False,
    **read: Any,
) -> None:
    """Measure how far the score and each item have moved (PSI). Needs no outcome.

    Examples:
      fastscore drift fitted.yaml lake/ --by region --max-psi 0.25
      fastscore drift card.yaml applicants.csv --reference lake/ --html drift.html
    """
    from fastscore.evidence.stability import DriftError, drift
    from fastscore.report.drift import drift_page

    reporter = Reporter(html, json)
    try:
        result = drift(
            card, data, reference, by=comma_list(by), max_psi=max_psi, weights=weights, frequency=frequency, **read
        )
    except DriftError as error:
        reporter.show(error.drift, drift_page(error.drift, data, reference or ()))
        raise
    reporter.show(result, drift_page(result, data, reference or ()))
