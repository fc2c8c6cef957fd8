"""Cards compiled for one schema, and kept, so that repeated calls pay for planning once."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import polars as pl

from fastscore.card import Card
from fastscore.engine.counts import Counts, ItemCounts
from fastscore.engine.labels import as_enum
from fastscore.engine.program import HIDDEN, Program
from fastscore.errors import UsageError
from fastscore.plan import Plan, plan_card
from fastscore.plan.build import FALSE, any_of
from fastscore.plan.nodes import TEXT, Node, Type

ROWS = f"{HIDDEN}rows"
_TOO_MANY_FOR_A_DICTIONARY = 2000  # levels; past that, a Parquet scan spells its text out anyway


@dataclass(frozen=True)
class Request:
    """All that a compiled program depends on."""

    cards: tuple[Card, ...] = field(compare=False)
    identities: tuple[tuple[str, str], ...]
    types: tuple[tuple[str, Type], ...]
    points: bool
    reasons: int
    prefix: str
    counted: bool
    decoded: bool


class Scorer:
    """`outputs` are the result's columns; `flags` are Boolean columns whose sums `tally` reads."""

    def __init__(self, request: Request) -> None:
        schema = dict(request.types)
        self.plans = [plan_card(card, schema) for card in request.cards]
        outputs = _outputs(self.plans, request)
        if request.counted:
            outputs |= {name: as_enum(node) for name, node in outputs.items() if node.type == TEXT}
        self._other = {plan: any_of(*(item.other for item in plan.items)) for plan in self.plans}
        tests = [test for plan in self.plans for test in self._tests(plan) if request.counted and test is not FALSE]
        self._flags = {test: f"{HIDDEN}flag {index}" for index, test in enumerate(dict.fromkeys(tests))}
        hash_from = 0 if request.decoded else _TOO_MANY_FOR_A_DICTIONARY if request.counted else math.inf
        self.program = Program(outputs | {name: test for test, name in self._flags.items()}, hash_from)
        self.outputs = {name: self.program.outputs[name] for name in outputs}
        self.flags = {name: self.program.outputs[name] for name in self._flags.values()}

    def tally(self, sums: Mapping[str, Any]) -> dict[str, Counts]:
        """Each card's counts, from one row of the summed flags."""

        def count(test: Node) -> int:
            return 0 if test is FALSE else int(sums[self._flags[test]])

        def counts(plan: Plan) -> Counts:
            rows, missing, invalid = int(sums[ROWS]), count(plan.missing), count(plan.invalid)
            items = {
                item.name: ItemCounts(count(item.missing), count(item.invalid), count(item.other))
                for item in plan.items
            }
            return Counts(rows, rows - missing - invalid, missing, invalid, count(self._other[plan]), items)

        return {plan.card.name: counts(plan) for plan in self.plans}

    def _tests(self, plan: Plan) -> list[Node]:
        of_items = [test for item in plan.items for test in (item.missing, item.invalid, item.other)]
        return [plan.missing, plan.invalid, self._other[plan], *of_items]


def scorer(
    cards: Sequence[Card], schema: pl.Schema, points: bool, reasons: int, prefix: str, counted: bool, decoded: bool
) -> Scorer:
    identities = tuple((card.name, card.rules_hash) for card in cards)
    return _compiled(
        Request(tuple(cards), identities, tuple(schema.items()), points, reasons, prefix, counted, decoded)
    )


_compiled = lru_cache(maxsize=32)(Scorer)


def _outputs(plans: Sequence[Plan], request: Request) -> dict[str, Node]:
    # Among several cards, `reasons` asks only those that give them.
    reasoned = [plan for plan in plans if plan.card.reasons] or plans
    named = [
        (request.prefix + (f"{plan.card.name}_" if len(plans) > 1 else "") + name, node)
        for plan in plans
        for name, node in plan.outputs(request.points, request.reasons if plan in reasoned else 0).items()
    ]
    if twice := [name for name, count in Counter(name for name, _ in named).items() if count > 1]:
        raise UsageError(f"two cards would both write the column {twice[0]!r}; rename one of the cards")
    return dict(named)
