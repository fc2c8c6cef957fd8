"""An item's status and points."""

import sys
from dataclasses import dataclass
from functools import cached_property

from fastscore.card import Card
from fastscore.card.expressions import parse
from fastscore.card.model import Input, LinearItem
from fastscore.card.syntax import Name
from fastscore.errors import ColumnError, DataError
from fastscore.plan.bins import Bins, bins_of
from fastscore.plan.build import FALSE, any_of, calculate, case, cast, null_where, real, unless
from fastscore.plan.constants import beyond, exact
from fastscore.plan.nodes import FLOAT, INTEGER, Const, Node, Type
from fastscore.plan.sorting import Sorting, sort_rows
from fastscore.plan.values import Columns


@dataclass(frozen=True, eq=False)
class ItemPlan:
    """`missing`, `invalid`, `other` and `unanswered` are never null. An unlisted level counts as invalid."""

    name: str
    columns: tuple[str, ...]
    bins: Bins
    sorting: Sorting
    invalid: Node
    formula: Node | None = None  # a linear item's points for an ordinary value
    ends: tuple[float | None, float | None] = (None, None)  # and the least and most of them, where the range is known
    aside: Node = FALSE  # the card does not apply, or it is unknown whether it does

    @property
    def missing(self) -> Node:
        return self.sorting.missing

    @property
    def other(self) -> Node:
        return self.sorting.other

    @property
    def unanswered(self) -> Node:
        return self.missing if self.bins.missing.worth is None else FALSE

    @cached_property
    def bin(self) -> Node:
        """The row's position in `bins`."""
        bin = self.sorting.bin
        return bin if self.formula is None else case([(self.invalid, Const(bin.type, self.bins.invalid_at))], bin)

    @cached_property
    def points(self) -> Node:
        """What the item earned; null where it is invalid or unanswered."""
        whole = self.formula is None and all(bin.worth is None or bin.worth.denominator == 1 for bin in self.bins)
        return null_where(
            any_of(self.aside, self.invalid, self.unanswered), self.units(1, INTEGER) if whole else self.earned
        )

    @cached_property
    def earned(self) -> Node:
        """The points as Float64; 0 where unanswered, and anything where invalid."""
        worths = [float(bin.worth or 0) for bin in self.bins]
        if self.formula is None:
            return self.sorting.choose(worths, FLOAT)
        exceptions = [(self.missing, self.bins.missing_at), *self.sorting.special]
        return case([(test, real(worths[bin])) for test, bin in exceptions], self.formula)

    @property
    def summand(self) -> Node:
        """`earned`, for a total that is void anyway where the item is unanswered."""
        is_plain = self.unanswered is not FALSE and not self.sorting.special
        return self.formula if self.formula is not None and is_plain else self.earned

    def units(self, scale: int, type: Type) -> Node:
        """Constant points as a whole number of `1 / scale`; 0 where unanswered, and any bin's where invalid."""
        return self.sorting.choose([int((bin.worth or 0) * scale) for bin in self.bins], type)


def plan_item(card: Card, name: str, columns: Columns, limit: float, aside: Node) -> ItemPlan:
    """A linear item whose points pass `limit` is invalid, as they could overflow the total."""
    item, bins = card.items[name], bins_of(card, name)
    try:
        sorting = sort_rows(name, item, bins, columns)
    except DataError as error:
        raise ColumnError(f"item {name!r}: {error}") from None
    invalid = any_of(sorting.invalid, sorting.unlisted)
    if not isinstance(item, LinearItem):
        return ItemPlan(name, card.item_columns(name), bins, sorting, invalid, aside=aside)

    assert sorting.reading is not None
    is_bare = item.value is None or isinstance(parse(item.value), Name)
    rules = card.input_of(card.item_columns(name)[0]) if is_bare else None
    formula, ends = _formula(item, cast(sorting.reading.value, FLOAT), rules), _ends(item, rules)
    if not all(end is not None and abs(end) <= limit for end in ends):
        value, reach = sorting.reading.value, _reach(item, limit)
        placed = any_of(sorting.missing, *(test for test, _ in sorting.special))
        invalid = any_of(invalid, unless(any_of(beyond(value, "<", -reach), beyond(value, ">", reach)), placed))
    return ItemPlan(name, card.item_columns(name), bins, sorting, invalid, formula, ends, aside)


def _formula(item: LinearItem, value: Node, rules: Input | None) -> Node:
    if item.reverse:
        value = calculate(real(_mirror(rules)), "-", value)
    for op, operand, neutral in (("-", item.center, 0), ("/", item.scale, 1), ("*", item.weight, 1)):
        if operand != neutral:
            value = calculate(value, op, real(operand))
    return value


def _reach(item: LinearItem, limit: float) -> float:
    """The largest value that overflows neither a step of the formula nor the limit."""
    largest = sys.float_info.max
    scaled = min(limit / abs(item.weight), largest) if item.weight else largest
    return (min(scaled * abs(item.scale), largest) - abs(item.center)) * (1 - 1e-12)


def _ends(item: LinearItem, rules: Input | None) -> tuple[float | None, float | None]:
    def points(value: float | None) -> float | None:
        if value is None:
            return None
        return ((_mirror(rules) - value if item.reverse else float(value)) - item.center) / item.scale * item.weight

    low, high = (None, None) if rules is None else (points(rules.low), points(rules.high))
    falls = (item.scale * item.weight < 0) != item.reverse
    return (high, low) if falls else (low, high)


def _mirror(rules: Input | None) -> float:
    assert rules is not None and rules.low is not None and rules.high is not None  # the card's checks see to it
    return float(exact(rules.low) + exact(rules.high))
