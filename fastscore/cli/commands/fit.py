"""`fastscore fit`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fastscore.cli.options import Json, Texts, option, takes
from fastscore.cli.output import print_json, print_message, print_result
from fastscore.cli.reporting import Reporter
from fastscore.errors import CardError, UsageError
from fastscore.fitting.options import FitOptions
from fastscore.sources.options import ReadOptions

if TYPE_CHECKING:
    from fastscore.card import Card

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
    refit: Annotated[
        bool, typer.Option("--refit", help="Keep the card's items and bins, and fit their points anew.")
    ] = False,
    base_rate: Annotated[
        float | None, option("Recalibrate the card to a population with this event rate.", "SHARE")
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
    validation: Annotated[
        Texts, option("Show the card's figures on this, beside those on DATA. Repeatable.", "DATA")
    ] = None,
    html: Annotated[str | None, option("Also write the model document, a page for reviewers.", "FILE")] = None,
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
      fastscore fit applicants.csv --card card.yaml --refit --target defaulted --html model.html -o refitted.yaml
    """
    from fastscore.fitting import fit
    from fastscore.report.fit import fit_sheet

    reporter = Reporter(html, json)
    if not overwrite:
        _refuse_to_lose(out)
    fitted = fit(
        data or None,
        target,
        method,
        card=card,
        refit=refit,
        base_rate=base_rate,
        name=name,
        intercept=intercept,
        common_weight=common_weight,
        **options,
    )
    fitted.save(out)
    if json:
        print_json(fitted)
    else:
        print_result(*fit_sheet(fitted))
    print_message(f"Wrote {out}")
    if html or validation:
        _document(fitted, data or [], validation or [], reporter, options)


def _document(
    card: "Card", data: list[str], validation: list[str], reporter: Reporter, options: dict[str, Any]
) -> None:
    from fastscore.evidence.review import review
    from fastscore.report.document import document_page, performance
    from fastscore.report.terminal import tables_of

    read: Any = {key: value for key, value in options.items() if key in ReadOptions.__annotations__}
    found = review(card, data or None, validation or None, read)
    if validation and not reporter.json:
        print_result(*tables_of([performance(found)]))
    reporter.write(document_page(found, data, validation))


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
        if (
            old.fit
            and old.fit.method not in ("calibration", "refit")
            and old.fit.rules_hash == old.rules_hash
            and not noted
        ):
            return
    raise UsageError(f"{out} exists and is not an unedited, fitted card; choose another -o, or pass --overwrite")
