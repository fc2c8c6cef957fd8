"""Cards compiled for one schema, and kept, so that repeated calls pay for planning once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from fastscore.card import Card
from fastscore.engine.computation import Computation
from fastscore.engine.labels import numbered
from fastscore.engine.origin import Origin
from fastscore.engine.polars.program import HIDDEN
from fastscore.engine.tally import Tally
from fastscore.errors import UsageError
from fastscore.plan import Plan, plan_cards
from fastscore.plan.build import FALSE, any_of, unless
from fastscore.plan.nodes import Node, Type

Counted = tuple[str, str | None, str]  # of a count: the card, the item or None for whole rows, and what is counted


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
    identities: tuple[object, ...]
    types: tuple[tuple[str, Type], ...]
    extras: Extras
    counted: bool
    origin: Origin


class Scorer:
    """`computation` gives the result's columns and, if they are counted, the flags whose sums `tally` reads."""

    def __init__(self, request: Request) -> None:
        schema = dict(request.types)
        plans = plan_cards(request.cards, schema)
        outputs = outputs_of(plans, request.extras)
        if request.counted:
            outputs = numbered(outputs, as_enum=True)
        self._names = [card.name for card in request.cards]
        counted = [pair for plan in plans for pair in _counted(plan)] if request.counted else []
        flags = {test: f"{HIDDEN}flag {index}" for index, test in enumerate(dict(counted))}
        self._places: dict[str, list[Counted]] = {flag: [] for flag in flags.values()}
        for test, place in counted:
            self._places[flags[test]].append(place)
        self.computation = Computation(outputs, {name: test for test, name in flags.items()}, request.origin)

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
    kinds, aside = ("missing", "invalid", "other"), plan.reach.aside
    other = unless(any_of(*(item.other for item in plan.items)), aside)
    tests: list[tuple[Node, str | None, str]] = [(plan.reach.excluded, None, "not_applicable")]
    tests += [(test, None, kind) for test, kind in zip((plan.missing, plan.invalid, other), kinds, strict=True)]
    tests += [(unless(getattr(item, kind), aside), item.name, kind) for item in plan.items for kind in kinds]
    return [(test, (plan.card.name, item, kind)) for test, item, kind in tests if test is not FALSE]


def scorer(cards: Sequence[Card], schema: pl.Schema, extras: Extras, counted: bool, origin: Origin) -> Scorer:
    identities = tuple((card.name, card.rules_hash, card.setting.constants, card.setting.sources) for card in cards)
    return _compiled(Request(tuple(cards), identities, tuple(schema.items()), extras, counted, origin))


_compiled = lru_cache(maxsize=32)(Scorer)


def outputs_of(plans: Sequence[Plan], extras: Extras) -> dict[str, Node]:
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
