"""A card and its columns' types, compiled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from fastscore.card import Card
from fastscore.plan.build import FALSE, any_of, case, integer_type, unless
from fastscore.plan.items import ItemPlan, plan_item
from fastscore.plan.nodes import Const, Node, Type
from fastscore.plan.reach import Reach, plan_reach
from fastscore.plan.reasons import plan_reasons
from fastscore.plan.total import Units, plan_total, points_limit
from fastscore.plan.values import Columns
from fastscore.plan.verdicts import band_fault, plan_band, plan_prediction


@dataclass(frozen=True, eq=False)
class Plan:
    card: Card
    columns: Columns
    earlier: tuple["Plan", ...]
    reach: Reach
    items: tuple[ItemPlan, ...]
    score: Node
    unscored: Node
    invalid: Node  # the row is unscored because an item is invalid
    missing: Node  # or else because too few are answered
    units: Units
    band: Node | None
    prediction: Node | None

    @property
    def bin(self) -> Node:
        """0 where the row is scored, 1 where too much is missing, and 2 where an item is invalid."""
        scored, missing, invalid = (Const(integer_type(2), number) for number in range(3))
        return case([(self.invalid, invalid), (self.missing, missing)], scored)

    @property
    def lineage(self) -> list["Plan"]:
        return [*dict.fromkeys(each for plan in self.earlier for each in plan.lineage), self]

    def as_input(self, output: str) -> tuple[Node, Node]:
        """An output for a later card, and whether it is null because something was invalid."""
        if item := next((item for item in self.items if output == f"points_{item.name}"), None):
            return item.points, any_of(self.reach.invalid, unless(item.invalid, self.reach.aside))
        return self.outputs()[output], FALSE if output == "unscored" else self.invalid

    def reasons(self, count: int) -> list[Node]:
        unscored = any_of(self.reach.excluded, self.invalid, self.missing)
        return plan_reasons(self.card, self.items, self.units, unscored, count) if count else []

    def outputs(self, points: bool = False, reasons: int = 0) -> dict[str, Node]:
        """The output columns, in order."""
        named = {"score": self.score, "unscored": self.unscored, "band": self.band, "prediction": self.prediction}
        if points:
            named |= {f"points_{item.name}": item.points for item in self.items}
        named |= {f"reason_{place}": node for place, node in enumerate(self.reasons(reasons), 1)}
        return {name: node for name, node in named.items() if node is not None}


def plan_card(card: Card, schema: Mapping[str, Type]) -> Plan:
    return plan_cards([card], schema)[0]


def plan_cards(cards: Sequence[Card], schema: Mapping[str, Type]) -> list[Plan]:
    """A card that several depend on is planned once."""

    @cache
    def planned(card: Card) -> Plan:
        return _plan(card, schema, {each.name: planned(each) for each in card.setting.earlier})

    return list(map(planned, cards))


def _plan(card: Card, schema: Mapping[str, Type], earlier: Mapping[str, Plan]) -> Plan:
    read = {name: card.setting.outputs[name] for name in card.names if name in card.setting.outputs}
    columns = Columns(card, schema, {name: earlier[of.name].as_input(output) for name, (of, output) in read.items()})
    reach, limit = plan_reach(card, columns), points_limit(card)
    items = {f"points_{name}": plan_item(card, name, columns, limit, reach.aside) for name in card.items}
    total = plan_total(card, list(items.values()), reach, band_fault(card, columns))
    prediction = plan_prediction(card, total.score)

    def result(name: str) -> Node:
        return items[name].points if name in items else prediction if prediction and name != "score" else total.score

    band = plan_band(card, columns, total.score, result)
    return Plan(
        card,
        columns,
        tuple(earlier.values()),
        reach,
        tuple(items.values()),
        total.score,
        total.unscored,
        total.invalid,
        total.missing,
        total.units,
        band,
        prediction,
    )
