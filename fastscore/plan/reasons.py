"""The main reasons for a score: the largest shortfalls from each item's baseline."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from fastscore.card import Card
from fastscore.errors import UsageError
from fastscore.plan.build import FALSE, add_up, all_of, calculate, case, cast, equals, integer_type, negate, pick, real
from fastscore.plan.constants import exact
from fastscore.plan.items import ItemPlan
from fastscore.plan.nodes import BOOLEAN, FLOAT, TEXT, Binary, Const, Fold, Node
from fastscore.plan.total import LARGEST_SUM, Units, common_scale

MAX_REASONS = 100

Shortfalls = dict[str, list[tuple[ItemPlan, list[Fraction]]]]  # per reason, each item's shortfall in each of its bins


def plan_reasons(card: Card, items: Sequence[ItemPlan], units: Units, unscored: Node, count: int) -> list[Node]:
    if card.reasons is None:
        raise UsageError(f"card {card.name!r} gives no reasons; add `reasons: below` or `reasons: above` to it")
    if not 0 < count <= MAX_REASONS:
        raise UsageError(f"--reasons takes a number from 0 to {MAX_REASONS}, not {count}")
    shortfalls = _shortfalls(card, items)
    places = min(count, len(shortfalls))
    ranked = _rank_exactly(card, shortfalls, units, unscored, places) or _rank_floats(
        card, shortfalls, unscored, places
    )
    labels = [None, *reversed(shortfalls)]
    return [pick(rank, labels, TEXT) for rank in ranked] + [Const(TEXT, None) for _ in range(count - places)]


def baseline_of(card: Card, item: ItemPlan) -> Fraction:
    below, stated = card.reasons == "below", card.items[item.name].baseline
    if stated is not None:
        return exact(stated)
    if item.formula is not None:
        least, most = item.ends
        return exact((most if below else least) or 0)
    worths = [bin.worth for bin in item.bins if bin.kind in ("ordinary", "other") and bin.worth is not None]
    return max(worths) if below else min(worths)


def _shortfalls(card: Card, items: Sequence[ItemPlan]) -> Shortfalls:
    sign = 1 if card.reasons == "below" else -1
    shortfalls: Shortfalls = {}
    for item in items:
        baseline = baseline_of(card, item)
        gaps = [Fraction(0) if bin.worth is None else sign * (baseline - bin.worth) for bin in item.bins]
        for reason in dict.fromkeys(bin.reason for bin in item.bins):
            own = [gap if bin.reason == reason else Fraction(0) for bin, gap in zip(item.bins, gaps, strict=True)]
            shortfalls.setdefault(reason, []).append((item, own))
    return shortfalls


# Both rankings give a position for each place: 1 for the card's last reason, upwards from there, and 0 for none.


def _rank_exactly(card: Card, shortfalls: Shortfalls, units: Units, unscored: Node, places: int) -> list[Node]:
    """Packs each shortfall and its position into one small integer, so that a maximum finds both and breaks ties."""
    shares = [share for each in shortfalls.values() for share in each]
    baselines = {item: baseline_of(card, item) for item, _ in shares}
    scale = common_scale([Fraction(1, units.scale), *baselines.values()])
    if scale is None or any(item not in units.of for item in baselines):
        return []
    base = 2 ** len(shortfalls).bit_length()  # a remainder by a power of two is a mask
    sizes = {item: max(abs(bin.worth or Fraction(0)) for bin in item.bins) + abs(baselines[item]) for item in baselines}
    largest = max(sum(sizes[item] for item, _ in each) for each in shortfalls.values())
    if (bound := math.ceil((largest + 1) * scale * base)) > LARGEST_SUM:
        return []
    type, step = integer_type(bound), scale * base * (1 if card.reasons == "below" else -1)

    def key(item: ItemPlan, gaps: list[Fraction], position: int) -> Node:
        if item.unanswered is not FALSE or len({bin.reason for bin in item.bins}) > 1:
            return item.sorting.choose([int(gap * scale) * base + position for gap in gaps], type)
        # Two operations on the points that the score already needs cost less than finding the bin again.
        earned = calculate(cast(units.of[item], type), "*", Const(type, step // units.scale))
        return calculate(Const(type, int(baselines[item] * step) + position), "-", earned)

    keys = [
        add_up([key(item, gaps, 0 if index else position) for index, (item, gaps) in enumerate(each)])
        for position, each in zip(range(len(shortfalls), 0, -1), shortfalls.values(), strict=True)
    ]
    whole, scored, none = Const(type, base), negate(unscored), Const(type, 0)
    return [
        case([(all_of(Binary(BOOLEAN, ">=", best, whole), scored), calculate(best, "%", whole))], none)
        for best in _largest(keys, places)
    ]


def _largest(keys: Sequence[Node], count: int) -> list[Node]:
    """The largest keys in falling order, by a merge sort made of maxima and minima alone."""
    if len(keys) == 1:
        return list(keys)
    first, second = _largest(keys[: len(keys) // 2], count), _largest(keys[len(keys) // 2 :], count)

    def extreme(op: Literal["greatest", "least"], terms: list[Node]) -> Node:
        return Fold(terms[0].type, op, tuple(terms)) if len(terms) > 1 else terms[0]

    def nth(n: int) -> Node:
        # Take some from the top of one list and the rest from the other: the best such choice ends at the nth.
        splits = range(max(0, n - len(second)), min(n, len(first)) + 1)
        return extreme("greatest", [extreme("least", first[:some][-1:] + second[: n - some][-1:]) for some in splits])

    return [nth(n) for n in range(1, min(count, len(keys)) + 1)]


def _rank_floats(card: Card, shortfalls: Shortfalls, unscored: Node, places: int) -> list[Node]:
    type = integer_type(len(shortfalls) + 1)
    positions = range(len(shortfalls), 0, -1)
    rivals = [_float_total(card, reason, each) for reason, each in shortfalls.items()]
    ranked = []
    for _ in range(places):
        best = Fold(FLOAT, "greatest", tuple(rivals))
        none = negate(all_of(negate(unscored), Binary(BOOLEAN, ">", best, real(0))))
        pairs = list(zip(rivals, positions, strict=True))
        winners = [(Binary(BOOLEAN, "=", rival, best), Const(type, position)) for rival, position in pairs]
        rank = case([(none, Const(type, 0)), *winners], Const(type, 0))
        ranked.append(rank)
        rivals = [case([(equals(rank, position), real(0))], rival) for rival, position in pairs]
    return ranked


def _float_total(card: Card, reason: str, shares: Sequence[tuple[ItemPlan, list[Fraction]]]) -> Node:
    """Constant shortfalls still add up exactly, so that equal totals tie."""
    fixed = [(item, gaps) for item, gaps in shares if item.formula is None]
    terms = []
    if fixed:
        scale = common_scale(gap for _, gaps in fixed for gap in gaps) or 1
        units = add_up([item.sorting.choose([float(gap * scale) for gap in gaps], FLOAT) for item, gaps in fixed])
        terms.append(units if scale == 1 else calculate(units, "/", real(scale)))
    for item, _ in shares:
        if item.formula is not None:
            ends = real(baseline_of(card, item)), item.earned
            high, low = ends if card.reasons == "below" else reversed(ends)
            gaps, bins = {True: calculate(high, "-", low), False: real(0)}, item.bins
            apart = [(test, bins[bin].reason) for test, bin in [(item.missing, bins.missing_at), *item.sorting.special]]
            own = [(test, gaps[other == reason]) for test, other in apart if other != bins.usual_reason]
            terms.append(case([(item.unanswered, real(0)), *own], gaps[bins.usual_reason == reason]))
    return add_up(terms)
