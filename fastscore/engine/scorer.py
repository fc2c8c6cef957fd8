"""Cards compiled for one schema, and kept, so that repeated calls pay for planning once."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from fastscore.card import Card
from fastscore.engine.computation import Computation
from fastscore.engine.labels import numbered
from fastscore.engine.polars.program import HIDDEN
from fastscore.engine.tally import Tally
from fastscore.errors import UsageError
from fastscore.plan import Plan, plan_card
from fastscore.plan.build import FALSE, any_of
from fastscore.plan.nodes import Node, Type

Counted = tuple[str, str | None, str]  # of a count: the card, the item or None for whole rows, and what is counted

_TOO_MANY_FOR_A_DICTIONARY = 2000  # levels; past that, a Parquet scan spells its text out anyway


class Extras(NamedTuple):
    """What a caller may ask of the output columns."""

    points: bool = False
    reasons: int = 0
    prefix: str = ""

    def name_of(self, output: str, card: Card, cards: int) -> str:
        return self.prefix + (f"{card.name}_" if cards > 1 else "") + output


NO_EXTRAS = Extras()


@dataclass(frozen=True)
class Request:
    """All that a compiled program depends on."""

    cards: tuple[Card, ...] = field(compare=False)
    identities: tuple[tuple[str, str], ...]
    types: tuple[tuple[str, Type], ...]
    extras: Extras
    counted: bool
    decoded: bool


class Scorer:
    """`computation` gives the result's columns and, if they are counted, the flags whose sums `tally` reads."""

    def __init__(self, request: Request) -> None:
        schema = dict(request.types)
        plans = [plan_card(card, schema) for card in request.cards]
        outputs = _outputs(plans, request.extras)
        if request.counted:
            outputs = numbered(outputs, as_enum=True)
        self._names = [card.name for card in request.cards]
        counted = [pair for plan in plans for pair in _counted(plan)] if request.counted else []
        flags = {test: f"{HIDDEN}flag {index}" for index, test in enumerate(dict(counted))}
        self._places: dict[str, list[Counted]] = {flag: [] for flag in flags.values()}
        for test, place in counted:
            self._places[flags[test]].append(place)
        hash_from = 0 if request.decoded else _TOO_MANY_FOR_A_DICTIONARY if request.counted else math.inf
        self.computation = Computation(outputs, {name: test for test, name in flags.items()}, hash_from)

    def tally(self, rows: int, sums: Mapping[str, int]) -> Tally:
        """Each card's counts in `rows` rows, over which the flags have these sums."""
        tally: Tally = {
            name: {"rows": rows, "scored": rows, "missing": 0, "invalid": 0, "other": 0, "items": {}}
            for name in self._names
        }
        for flag, count in sums.items():
            for card, item, kind in self._places[flag] if count else ():
                counts = tally[card]
                if item is not None:
                    counts["items"].setdefault(item, {})[kind] = count
                else:
                    counts[kind] = count
                    counts["scored"] -= 0 if kind == "other" else count
        return tally


def _counted(plan: Plan) -> list[tuple[Node, Counted]]:
    other = any_of(*(item.other for item in plan.items))
    tests: dict[str | None, tuple[Node, ...]] = {None: (plan.missing, plan.invalid, other)}
    tests |= {item.name: (item.missing, item.invalid, item.other) for item in plan.items}
    return [
        (test, (plan.card.name, item, kind))
        for item, three in tests.items()
        for kind, test in zip(("missing", "invalid", "other"), three, strict=True)
        if test is not FALSE
    ]


def scorer(cards: Sequence[Card], schema: pl.Schema, extras: Extras, counted: bool, decoded: bool) -> Scorer:
    identities = tuple((card.name, card.rules_hash) for card in cards)
    return _compiled(Request(tuple(cards), identities, tuple(schema.items()), extras, counted, decoded))


_compiled = lru_cache(maxsize=32)(Scorer)


def _outputs(plans: Sequence[Plan], extras: Extras) -> dict[str, Node]:
    # Among several cards, `reasons` asks only those that give them.
    reasoned = [plan for plan in plans if plan.card.reasons] or plans
    named = [
        (extras.name_of(name, plan.card, len(plans)), node)
        for plan in plans
        for name, node in plan.outputs(extras.points, extras.reasons if plan in reasoned else 0).items()
    ]
    if twice := [name for name, count in Counter(name for name, _ in named).items() if count > 1]:
        raise UsageError(f"two cards would both write the column {twice[0]!r}; rename one of the cards")
    return dict(named)
