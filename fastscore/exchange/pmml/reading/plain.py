"""Say a one-field characteristic with `cuts` or `levels`, where they give the same points for every value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fastscore.card.entries import levels_entry
from fastscore.exchange.pmml.predicates import NUMERIC, Value
from fastscore.exchange.pmml.reading.outcomes import Outcomes, Winner


@dataclass(frozen=True)
class Plain:
    item: dict[str, Any]
    limits: dict[str, Value]  # the `min` and `max` beyond which no attribute matches


def plain_item(found: Outcomes, points: Sequence[float], data_type: str, *, may_limit: bool) -> Plain | None:
    if data_type in NUMERIC and len(set(found.between)) > 1:
        choices = [_cuts(found, points, closed, whole=data_type == "integer") for closed in ("left", "right")]
    else:
        choices = [_levels(found, points, data_type)]
    usable = [plain for plain in choices if plain and (may_limit or not plain.limits)]
    best = min(usable, key=lambda plain: len(plain.item.get("special", ())), default=None)
    if best and found.missing is not None:
        best.item["missing_points"] = points[found.missing]
    return best


def _levels(found: Outcomes, points: Sequence[float], data_type: str) -> Plain | None:
    other = None if data_type == "boolean" else found.between[0]
    groups: dict[int, list[Value]] = {}
    for value, winner in zip(found.constants, found.at, strict=True):
        if winner == other:
            continue
        if winner is None:
            return None
        groups.setdefault(winner, []).append(value)
    if not groups:
        return None
    item = {"levels": levels_entry([(values, points[winner]) for winner, values in sorted(groups.items())])}
    return Plain(item if other is None else item | {"other_points": points[other]}, {})


def _cuts(found: Outcomes, points: Sequence[float], closed: str, *, whole: bool) -> Plain | None:
    """A constant whose winner is not its bin's becomes a special code."""
    constants: list[Any] = found.constants
    side = 1 if closed == "left" else 0  # constant i falls in the gap i + side
    gaps: list[Winner] = list(found.between)
    for index in range(1, len(constants)):
        if whole and math.floor(constants[index - 1]) + 1 >= constants[index]:
            gaps[index] = found.at[index - side]  # it holds no integer, so it may follow its constant
    scored = [index for index, winner in enumerate(gaps) if winner is not None]
    if not scored or len(scored) != scored[-1] - scored[0] + 1:
        return None
    first, last = scored[0], scored[-1]
    limits = {"min": constants[first - 1]} if first else {}
    limits |= {"max": constants[last]} if last < len(constants) else {}
    special = {}
    for index, (value, winner) in enumerate(zip(constants, found.at, strict=True)):
        usual = gaps[min(max(index + side, first), last)] if first - 1 <= index <= last else None
        if winner != usual:
            if winner is None:
                return None
            special[value] = points[winner]
    starts = [index for index in scored if index == first or gaps[index] != gaps[index - 1]]
    if len(starts) < 2:
        return None
    item: dict[str, Any] = {"cuts": [constants[index - 1] for index in starts[1:]]}
    item |= {"closed": closed} if closed == "right" else {}
    item["points"] = [points[winner] for index in starts if (winner := gaps[index]) is not None]
    return Plain(item | ({"special": special} if special else {}), limits)
