"""A card and its columns' types, compiled."""

from collections.abc import Mapping
from dataclasses import dataclass

from fastscore.card import Card
from fastscore.plan.build import any_of, case, integer_type
from fastscore.plan.items import ItemPlan, plan_item
from fastscore.plan.nodes import Const, Node, Type
from fastscore.plan.reasons import plan_reasons
from fastscore.plan.total import Units, plan_total, points_limit
from fastscore.plan.values import Columns
from fastscore.plan.verdicts import plan_band, plan_prediction


@dataclass(frozen=True, eq=False)
class Plan:
    card: Card
    columns: Columns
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

    def reasons(self, count: int) -> list[Node]:
        unscored = any_of(self.invalid, self.missing)
        return plan_reasons(self.card, self.items, self.units, unscored, count) if count else []

    def outputs(self, points: bool = False, reasons: int = 0) -> dict[str, Node]:
        """The output columns, in order."""
        named = {"score": self.score, "unscored": self.unscored, "band": self.band, "prediction": self.prediction}
        if points:
            named |= {f"points_{item.name}": item.points for item in self.items}
        named |= {f"reason_{place}": node for place, node in enumerate(self.reasons(reasons), 1)}
        return {name: node for name, node in named.items() if node is not None}


def plan_card(card: Card, schema: Mapping[str, Type]) -> Plan:
    columns, limit = Columns(card, schema), points_limit(card)
    items = tuple(plan_item(card, name, columns, limit) for name in card.items)
    total = plan_total(card, items)
    band, prediction = plan_band(card, total.score, items), plan_prediction(card, total.score)
    return Plan(
        card, columns, items, total.score, total.unscored, total.invalid, total.missing, total.units, band, prediction
    )
