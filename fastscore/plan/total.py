"""Adding the items up, and saying why a row has no score."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fastscore.card import Card
from fastscore.errors import CardError
from fastscore.plan.build import (
    FALSE,
    add_up,
    all_of,
    any_of,
    applied,
    calculate,
    case,
    cast,
    integer_type,
    null_where,
    real,
    unless,
)
from fastscore.plan.constants import exact
from fastscore.plan.items import ItemPlan
from fastscore.plan.nodes import BOOLEAN, FLOAT, INTEGER, TEXT, Binary, Const, Node, Type
from fastscore.plan.reach import NOT_APPLICABLE, Reach

FINEST_SCALE = 10**12  # points and a weight of six decimals each
LARGEST_SUM = 2**63 - 1


@dataclass(frozen=True)
class Units:
    """Constant points as whole numbers of `1 / scale`. They are added first and divided once, so 0.7 + 0.1 is 0.8."""

    scale: int
    of: dict[ItemPlan, Node]  # empty where the points are too fine for that
    intercept: int | None  # likewise None


@dataclass(frozen=True)
class Total:
    units: Units
    score: Node
    unscored: Node
    invalid: Node  # these two are never null, and never both true
    missing: Node


def common_scale(numbers: Iterable[Fraction]) -> int | None:
    """The least multiplier that makes all the numbers whole, unless they have too many decimals."""
    scale = math.lcm(*{number.denominator for number in numbers})
    return None if FINEST_SCALE % scale else scale


def points_limit(card: Card) -> float:
    """The most that one item may earn without overflowing the score."""
    count, digits = len(card.items), card.total.round
    room = (2.0**63 - 2048 if digits == 0 else sys.float_info.max / 10 ** (digits or 0)) - abs(card.intercept)
    return float(room / (count * count if card.total.method == "prorated" else count))


def plan_total(card: Card, items: Sequence[ItemPlan], reach: Reach, band_fault: Node) -> Total:
    invalid = any_of(*(item.invalid for item in items), band_fault)
    gaps = [item.unanswered for item in items if item.unanswered is not FALSE]
    count_type = integer_type(len(items))
    answered: Node = Const(count_type, len(items))
    if gaps:
        answered = calculate(answered, "-", add_up([cast(gap, count_type) for gap in gaps]))
    needed = card.total.min_items or len(items)
    if needed == len(items) or not gaps:
        short, answered = any_of(*gaps), Const(count_type, len(items))
    else:
        short = Binary(BOOLEAN, "<", answered, Const(count_type, needed))

    units = _units(card, items)
    score = null_where(
        any_of(reach.aside, invalid, short), _rounded(_score(card, items, units, answered), card.total.round)
    )
    causes = [(item.invalid, f"invalid: {item.name}") for item in items] + [(band_fault, "invalid: bands")]
    causes += [(item.unanswered, f"missing: {item.name}") for item in items]
    first = case([(test, Const(TEXT, cause)) for test, cause in causes], Const(TEXT, None))
    unscored = first if needed == len(items) else case([(any_of(invalid, short), first)], Const(TEXT, None))
    before = [
        (reach.excluded, NOT_APPLICABLE),
        (reach.invalid, "invalid: applies"),
        (reach.unknown, "missing: applies"),
    ]
    unscored = case([(test, Const(TEXT, cause)) for test, cause in before], unscored)
    missing = any_of(reach.unknown, unless(unless(short, invalid), reach.aside))
    return Total(units, score, unscored, any_of(reach.invalid, unless(invalid, reach.aside)), missing)


def _units(card: Card, items: Sequence[ItemPlan]) -> Units:
    intercept, fixed = exact(card.intercept), [item for item in items if item.formula is None]
    worths = [[bin.worth for bin in item.bins if bin.worth is not None] for item in fixed]
    largest = sum(max(map(abs, each)) for each in worths) + abs(intercept)
    if largest > LARGEST_SUM:
        raise CardError(f"card {card.name!r}: its points can add up to more than 9.2e18; scale them down")
    constants = [worth for each in worths for worth in each]
    for scale in (common_scale([*constants, intercept]), common_scale(constants)):
        if scale is not None and largest * scale <= LARGEST_SUM:
            type, start = integer_type(math.ceil(largest * scale)), intercept * scale
            units = {item: item.units(scale, type) for item in fixed}
            return Units(scale, units, int(start) if start.denominator == 1 else None)
    return Units(1, {}, None)


def _score(card: Card, items: Sequence[ItemPlan], units: Units, answered: Node) -> Node:
    method, scale = card.total.method, real(units.scale)
    needs_all = isinstance(answered, Const)
    varying = [item.summand if needs_all else item.earned for item in items if item not in units.of]
    if not units.of:
        return _plus(_averaged(add_up(varying), method, len(items), answered), card.intercept)
    fixed = add_up(list(units.of.values()))
    start, rest = (0, card.intercept) if units.intercept is None else (units.intercept, 0)
    if method == "sum":
        fixed = calculate(fixed, "+", Const(fixed.type, start)) if start else fixed
        if units.scale == 1 and not varying and not rest:
            return cast(fixed, INTEGER)
        return _plus(add_up([_over(cast(fixed, FLOAT), scale), *varying]), rest)
    if varying:
        total = add_up([_over(cast(fixed, FLOAT), scale), *varying])
        return _plus(_averaged(total, method, len(items), answered), card.intercept)
    count = _divisor(answered)
    top = calculate(cast(fixed, FLOAT), "*", real(len(items) if method == "prorated" else 1))
    top = calculate(top, "+", calculate(count, "*", real(start)))
    return _plus(_over(top, calculate(count, "*", scale)), rest)


def _averaged(total: Node, method: str, count: int, answered: Node) -> Node:
    if method == "sum":
        return total
    return _over(calculate(total, "*", real(count)) if method == "prorated" else total, _divisor(answered))


def _divisor(answered: Node) -> Node:
    if isinstance(answered, Const):
        return real(answered.value)
    return null_where(Binary(BOOLEAN, "=", answered, Const(answered.type, 0)), cast(answered, FLOAT))


def _over(top: Node, bottom: Node) -> Node:
    return top if isinstance(bottom, Const) and bottom.value == 1 else calculate(top, "/", bottom)


def _plus(total: Node, intercept: float) -> Node:
    return calculate(total, "+", real(intercept)) if intercept else total


def _rounded(score: Node, digits: int | None) -> Node:
    if digits is None or score.type == INTEGER:
        return score
    shift, exact_size = real(10**digits), applied("abs", score)
    below = applied("floor", calculate(exact_size, "*", shift))
    # The float nearest to a half, as that of 1.005 is, stands for it. Past 2**52 there are no halves.
    is_up = all_of(
        Binary(BOOLEAN, ">=", exact_size, _over(calculate(below, "+", real(0.5)), shift)),
        Binary(BOOLEAN, "<", below, real(2**52)),
    )
    size = _over(calculate(below, "+", cast(is_up, FLOAT)), shift)
    signed = case([(Binary(BOOLEAN, "<", score, real(0)), calculate(real(0), "-", size))], size)
    type: Type = INTEGER if digits == 0 else FLOAT
    return cast(signed, type)
