"""The places that an item can put a row in, and what each earns. They depend on the card alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from typing import Literal

from fastscore.card import Card
from fastscore.card.axes import Axis
from fastscore.card.model import CasesItem, ConditionItem, CutsItem, Item, LevelsItem, LinearItem, TableItem
from fastscore.plan.constants import exact

Kind = Literal["ordinary", "other", "unlisted", "special", "missing", "invalid"]


@dataclass(frozen=True)
class Bin:
    """`worth` is after the item's weight. It is None where nothing is earned, and for a linear item's ordinary bin."""

    label: str
    kind: Kind
    worth: Fraction | None
    reason: str

    @property
    def points(self) -> int | float | None:
        return None if self.worth is None else int(self.worth) if self.worth.denominator == 1 else float(self.worth)


class Bins(tuple[Bin, ...]):
    """Ordinary bins; `other` or `unlisted` for levels, cases and tables; each special code; missing; invalid."""

    @property
    def invalid_at(self) -> int:
        return len(self) - 1

    @property
    def missing_at(self) -> int:
        return self.invalid_at - 1

    @property
    def missing(self) -> Bin:
        return self[self.missing_at]

    @property
    def usual_reason(self) -> str:
        """The item's own, which a bin may replace."""
        return self[self.invalid_at].reason


def bins_of(card: Card, name: str) -> Bins:
    item = card.items[name]
    weight, reason = exact(item.weight), item.reason or name

    def make(label: str, kind: Kind, points: float | None, own_reason: str | None = None) -> Bin:
        return Bin(label, kind, None if points is None else exact(points) * weight, own_reason or reason)

    bins = [make(label, "ordinary", points, own_reason) for label, points, own_reason in _ordinary(item)]
    if isinstance(item, LevelsItem | CasesItem | TableItem):
        kind: Kind = "unlisted" if item.other_points is None else "other"
        bins.append(make(kind, kind, item.other_points, item.other_reason))
    if isinstance(item, CutsItem | LevelsItem | LinearItem):
        bins += [
            make(f"special {code}", "special", points, item.special_reasons.get(code))
            for code, points in item.special.items()
        ]
    return Bins(
        [*bins, make("missing", "missing", item.missing_points, item.missing_reason), make("invalid", "invalid", None)]
    )


def range_labels(cuts: Sequence[float], closed: str) -> list[str]:
    """What each bin between the cuts holds, at full precision."""
    if not cuts:
        return ["any value"]
    left = closed == "left"
    inner = [f"[{low}, {high})" if left else f"({low}, {high}]" for low, high in pairwise(cuts)]
    return [f"{'<' if left else '<='} {cuts[0]}", *inner, f"{'>=' if left else '>'} {cuts[-1]}"]


def axis_labels(axis: Axis) -> list[str]:
    listed = [", ".join(group) for group in axis.levels or ()] or range_labels(axis.cuts or (), axis.closed)
    return listed + ["missing"] * axis.missing


def _ordinary(item: Item) -> Iterator[tuple[str, float | None, str | None]]:
    match item:
        case ConditionItem():
            yield from (("false", 0, None), ("true", item.points, None))
        case CutsItem():
            labels = range_labels(item.cuts, item.closed)
            yield from zip(labels, item.bin_points, item.reasons or [None] * len(labels), strict=True)
        case LevelsItem():
            yield from ((", ".join(group.values), group.points, group.reason) for group in item.groups)
        case CasesItem():
            yield from ((case.when, case.points, case.reason) for case in item.cases)
        case TableItem():
            sides = ([f"{name} {label}" for label in axis_labels(axis)] for name, axis in item.table.items())
            yield from (
                ("; ".join(cell), points, None) for cell, points in zip(product(*sides), item.cells, strict=True)
            )
        case LinearItem():
            yield "any value", None, None
