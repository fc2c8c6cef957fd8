"""A scorecardpy card -> a card."""

import math
import re
from collections.abc import Mapping
from typing import Any, Literal

from fastscore.card import Card
from fastscore.card.entries import levels_entry, tidy
from fastscore.card.numbers import UNSIGNED, WHOLE
from fastscore.errors import CardError, UsageError

_NUMBER = f"-?(?:inf|{UNSIGNED})"
_INTERVAL = re.compile(rf"\[({_NUMBER}), ?({_NUMBER})\)", re.IGNORECASE)

Bins = list[tuple[list[str], int | float]]
Special = Literal["keep", "drop"] | None


def from_scorecardpy(card: Any, *, name: str = "scorecardpy", special: Special = None) -> Card:
    """Make a card of scorecardpy's tables.

    Args:
        card: What `scorecard` returned, or those tables in one frame.
        name: The card's name.
        special: `scorecard_ply` passes over some special values that its own table lists. Such a card is refused until
            this says whether to "keep" them, as the table does, or "drop" them, as its scores do.

    Returns:
        The card that gives the scores of `scorecard_ply`.

    Example:
        fs.from_scorecardpy(tables)
    """
    if special not in (None, "keep", "drop"):
        raise UsageError(f'special is "keep" or "drop", not {special!r}')
    tables = list(card.values()) if isinstance(card, Mapping) else [card]
    if not all({"variable", "bin", "points"} <= set(getattr(table, "columns", ())) for table in tables):
        raise UsageError("from_scorecardpy takes the result of scorecardpy.scorecard: tables of variable, bin, points")
    variables: dict[str, Bins] = {}
    for table in tables:
        for variable, label, points in zip(table["variable"], table["bin"], table["points"], strict=True):
            variables.setdefault(str(variable), []).append((str(label).split("%,%"), tidy(points)))
    intercept = variables.pop("basepoints", [([], 0)])[0][1]
    items = {variable: _item(variable, bins, special) for variable, bins in variables.items()}
    textual = [variable for variable, item in items.items() if "levels" in item]
    inputs = [{"columns": textual, "missing_values": ["", "missing"]}] if textual else []
    return Card.from_dict(
        {"version": 1, "name": name, "match": "exact", "inputs": inputs, "items": items, "intercept": intercept}
    )


def _item(variable: str, bins: Bins, special: Special) -> dict[str, Any]:
    points_of = {part: points for parts, points in bins for part in parts}
    intervals = sorted(
        (float(match[1]), float(match[2]), points)
        for part, points in points_of.items()
        if (match := _INTERVAL.fullmatch(part))
    )
    # scorecard_ply gives no points to a value that has no bin.
    missing = {"missing_points": points_of.get("missing", 0)}
    if not intervals or intervals[0][0] != -math.inf:
        groups = [(levels, points) for parts, points in bins if (levels := [p for p in parts if p != "missing"])]
        return {"levels": levels_entry(groups), "other_points": 0} | missing
    starts, ends, points = map(list, zip(*intervals, strict=True))
    if [*starts[1:], math.inf] != ends:
        raise CardError(f"{variable}: its intervals leave a gap or overlap; mend the table")
    cuts = [tidy(start) for start in starts[1:]]
    item = {"cuts": cuts, "points": points}
    others = [part for part in points_of if not _INTERVAL.fullmatch(part)]
    codes = {part: points_of[part] for part in others if part != "missing"}
    honoured = all(WHOLE.fullmatch(part) for part in others)
    if codes and not honoured and special is None:
        raise CardError(
            f"{variable}: the table gives the special values {', '.join(codes)} their own points, but scorecard_ply "
            'scores them by interval. Pass special="keep" for the table\'s points, or special="drop" for those scores'
        )
    return item | ({"special": codes} if codes and (honoured or special == "keep") else {}) | missing
