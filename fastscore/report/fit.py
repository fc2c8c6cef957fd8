"""What a fit chose, what it left out, and why."""

from collections.abc import Iterator, Mapping
from textwrap import shorten
from typing import Any

from rich.console import RenderableType

from fastscore.card import Card
from fastscore.card.model import Fit
from fastscore.plan import bins_of
from fastscore.report.card import card_sheet
from fastscore.report.text import cell, line, table

# Statistics with an entry for each bin that can earn points, in the card's order, and their headings.
_PER_BIN = {
    "rows": "rows",
    "events": "events",
    "weighted": "weighted rows",
    "means": "mean outcome",
    "woe": "WoE",
    "bin_iv": "IV",
}
_SHOWN_ABOVE = {*_PER_BIN, "labels"}


def fit_sheet(card: Card) -> Iterator[RenderableType]:
    """The doubts, the card as `show` prints it, and the evidence for it."""
    fit = card.fit
    yield from (line(f"Note: {note}\n", "yellow") for note in (fit.notes if fit else ()))
    yield from card_sheet(card)
    if fit is None:
        return
    if bins := [row for name in fit.items for row in _bin_rows(card, name, fit.items[name])]:
        yield table(bins, "Training rows")
    if labelled := {name: figures["labels"] for name, figures in fit.items.items() if "labels" in figures}:
        yield table([{"item": name, "codes": cell(labels)} for name, labels in labelled.items()], "Value labels")
    evidence = [
        {"item": name} | {key.replace("_", " "): value for key, value in figures.items() if key not in _SHOWN_ABOVE}
        for name, figures in fit.items.items()
    ]
    if any(len(row) > 1 for row in evidence):
        yield table(evidence, "Chosen")
    if fit.left_out:
        yield table([{"column": name, "why": why} for name, why in fit.left_out.items()], "Left out")
    yield from map(line, _summary(fit))


def _bin_rows(card: Card, name: str, figures: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if "rows" not in figures or (card.edited and card.training_counts is None):
        return
    bins = [bin for bin in bins_of(card, name) if bin.kind not in ("unlisted", "invalid")]
    label = name
    for place, bin in enumerate(bins):
        if figures["rows"][place]:
            columns = {heading: figures[key][place] for key, heading in _PER_BIN.items() if key in figures}
            yield {
                "item": label,
                "bin": shorten(bin.label, 60, placeholder=" ..."),
                "points": bin.points,
            } | columns
            label = ""


def setting_lines(fit: Fit) -> Iterator[tuple[str, str]]:
    for key, value in fit.settings.items():
        parts = (
            [f"{name} = {cell(each)}" for name, each in value.items()] if isinstance(value, Mapping) else [cell(value)]
        )
        if any(parts) and key != "unscored_rows":
            yield key.replace("_", " "), "; ".join(parts)


def _summary(fit: Fit) -> Iterator[str]:
    if unscored := fit.settings.get("unscored_rows"):
        yield f"The card leaves {unscored:,} rows unscored, and they took no part in the calibration."
    if settings := [" ".join(pair) for pair in setting_lines(fit)]:
        yield f"Settings: {'; '.join(settings)}"
