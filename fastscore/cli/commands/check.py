"""fastscore check"""

from typing import Annotated, Any

import typer

from fastscore.cli.options import CardPath, Json, reads_data
from fastscore.cli.output import print_json, print_result


@reads_data
def command(
    card: CardPath,
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[DATA...]", help="Files, folders or globs to try the card on.")
    ] = None,
    as_json: Json = False,
    **read: Any,
) -> None:
    """Validate a card; with data, count the rows in each bin.

    All of a card's faults are listed at once, with their lines. With data, items that never fire, empty bins and
    invalid values are flagged. A flag does not change the exit status.

    Examples:
      fastscore check card.yaml
      fastscore check card.yaml lake/ --json
    """
    from fastscore.evidence.checking import check
    from fastscore.report.check import check_report

    result = check(card, data or None, **read)
    if as_json:
        print_json(result)
    else:
        print_result(*check_report(result))
