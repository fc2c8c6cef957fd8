"""`fastscore fit`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from fastscore.cli import options
from fastscore.cli.options import Json, Texts, comma_list, key_lists, option, reads_data
from fastscore.cli.output import print_json, print_message, print_result
from fastscore.errors import CardError, UsageError

Data = Annotated[
    list[str] | None,
    typer.Argument(metavar="DATA...", help="Files, folders or globs; - is standard input.", show_default=False),
]


@reads_data
def command(
    data: Data = None,
    *,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="CARD", help="The card to write (YAML or .json).")],
    method: Annotated[str | None, option("burgess, kerby, zscore, dawes, checklist or points.", "METHOD")] = None,
    card: Annotated[
        str | None, option("In place of a method: calibrate this card, and give it counts for drift.", "CARD")
    ] = None,
    target: Annotated[str | None, option("The outcome's column.", "COL")] = None,
    event: options.Event = None,
    columns: options.Columns = None,
    exclude: options.Exclude = None,
    categorical: options.Categorical = None,
    signs: options.Signs = None,
    special: options.Special = None,
    weights: options.Weights = None,
    score_unseen: Annotated[
        bool, typer.Option("--score-unseen", help="Also score missing values and levels that the data never showed.")
    ] = False,
    intercept: Annotated[
        bool, typer.Option("--intercept", help="Move the score to the outcome's mean, or so that 0 or more means yes.")
    ] = False,
    common_weight: Annotated[bool, option("Fit the prediction's slope (the default), or hold it at 1.")] = True,
    cuts: Annotated[Texts, option("burgess, points: your own cut-offs. Repeatable.", "COL=CUT,...")] = None,
    alpha: Annotated[float | None, option("kerby: the adjusted p-value that a cut needs. Default: 0.05.")] = None,
    max_cuts: Annotated[int | None, option("kerby: the most cuts of one predictor. Default: 2.")] = None,
    min_leaf: Annotated[int | None, option("kerby, checklist: the fewest rows on a side of a cut.")] = None,
    scale: Annotated[str | None, option("dawes: what divides a predictor. Default: sd.", "sd|range")] = None,
    ranges: Annotated[Texts, option("dawes: a declared range. Repeatable.", "COL=MIN,MAX")] = None,
    max_items: Annotated[int | None, option("checklist, points: the most items.")] = None,
    max_bins: Annotated[int | None, option("points: the most bins of one item. Default: 6.")] = None,
    min_bin_share: Annotated[float | None, option("points: the least share of rows in a bin.")] = None,
    monotonic: Annotated[
        str | None, option("points: all makes every item only rise or fall. For one, use --signs.", "auto|all")
    ] = None,
    base_score: Annotated[float | None, option("points: the score at the base odds. Default: 600.")] = None,
    base_odds: Annotated[float | None, option("points: the odds, good to bad, at the base score. Default: 50.")] = None,
    pdo: Annotated[float | None, option("points: the points that double the odds. Default: 20.")] = None,
    baseline: Annotated[str | None, option("points: what reasons are measured from.", "best|mean")] = None,
    name: Annotated[str | None, option("The card's name. Default: the method.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the output even if it is not an unedited, fitted card.")
    ] = False,
    json: Json = False,
    **read: Any,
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
        data or None,
        target,
        method,
        card=card,
        name=name,
        intercept=intercept,
        common_weight=common_weight,
        event=event,
        columns=comma_list(columns),
        exclude=comma_list(exclude),
        categorical=comma_list(categorical),
        signs=comma_list(signs),
        special=key_lists(special, "--special"),
        weights=weights,
        score_unseen=score_unseen,
        cuts=_numbers(cuts, "--cuts"),
        alpha=alpha,
        max_cuts=max_cuts,
        min_leaf=min_leaf,
        scale=scale,
        ranges=_numbers(ranges, "--ranges"),
        max_items=max_items,
        max_bins=max_bins,
        min_bin_share=min_bin_share,
        monotonic=monotonic,
        base_score=base_score,
        base_odds=base_odds,
        pdo=pdo,
        baseline=baseline,
        **read,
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


def _numbers(given: Texts, flag: str) -> dict[str, list[float]] | None:
    def number(text: str) -> float:
        try:
            return int(text) if text.lstrip("+-").isdigit() else float(text)
        except ValueError:
            raise UsageError(f"{flag} takes numbers, not {text!r}; repeat {flag} for each column") from None

    lists = key_lists(given, flag)
    return None if lists is None else {column: list(map(number, texts)) for column, texts in lists.items()}
