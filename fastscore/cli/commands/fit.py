"""`fastscore fit`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from fastscore.cli.options import Json, option, takes
from fastscore.cli.output import print_json, print_message, print_result
from fastscore.errors import CardError, UsageError
from fastscore.fitting.options import FitOptions

Data = Annotated[
    list[str] | None,
    typer.Argument(metavar="DATA...", help="Files, folders or globs; - is standard input.", show_default=False),
]


@takes(FitOptions)
def command(
    data: Data = None,
    *,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="CARD", help="The card to write (YAML or .json).")],
    method: Annotated[str | None, option("burgess, kerby, zscore, dawes, checklist or points.", "METHOD")] = None,
    card: Annotated[
        str | None, option("In place of a method: calibrate this card, and give it counts for drift.", "CARD")
    ] = None,
    target: Annotated[str | None, option("The outcome's column.", "COL")] = None,
    intercept: Annotated[
        bool, typer.Option("--intercept", help="Move the score to the outcome's mean, or so that 0 or more means yes.")
    ] = False,
    common_weight: Annotated[bool, option("Fit the prediction's slope (the default), or hold it at 1.")] = True,
    name: Annotated[str | None, option("The card's name. Default: the method.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the output even if it is not an unedited, fitted card.")
    ] = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Fit a card to data, and say what was chosen, what was left out and why.

    Examples:
      fastscore fit applicants.csv --method kerby --target defaulted -o kerby.yaml
      fastscore fit applicants.csv --method burgess --target defaulted --cuts late_payments=3 -o burgess.yaml
      fastscore fit applicants.csv --method dawes --signs housing=rent,debt,-income -o dawes.yaml
      fastscore fit applicants.csv --method points --target defaulted --signs=-income --pdo 40 -o points.yaml
      fastscore fit applicants.csv --card card.yaml --target defaulted -o calibrated.yaml
    """
    from fastscore.fitting import fit
    from fastscore.report.fit import fit_sheet

    if not overwrite:
        _refuse_to_lose(out)
    fitted = fit(
        data or None, target, method, card=card, name=name, intercept=intercept, common_weight=common_weight, **options
    )
    fitted.save(out)
    if json:
        print_json(fitted)
    else:
        print_result(*fit_sheet(fitted))
    print_message(f"Wrote {out}")


def _refuse_to_lose(out: Path) -> None:
    """A card that is still as it was fitted can be made again. An edit, a note or a comment is someone's work."""
    from fastscore.card import load
    from fastscore.card.writing import content_of

    if not out.exists():
        return
    with suppress(CardError):
        old = load(out)
        noted = (
            any(part.description for part in (old, *old.items.values())) or content_of([old], out) != out.read_bytes()
        )
        if old.fit and old.fit.method != "calibration" and old.fit.rules_hash == old.rules_hash and not noted:
            return
    raise UsageError(f"{out} exists and is not an unedited, fitted card; choose another -o, or pass --overwrite")
