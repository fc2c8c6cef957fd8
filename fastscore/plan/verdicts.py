"""What follows from the score: its band and its prediction."""

from collections.abc import Sequence

from fastscore.card import Card
from fastscore.card.expressions import parse
from fastscore.card.model import CutBands
from fastscore.plan.build import FALSE, applied, calculate, case, cast, is_null, null_where, real
from fastscore.plan.constants import steps
from fastscore.plan.items import ItemPlan
from fastscore.plan.nodes import FLOAT, TEXT, Const, Node
from fastscore.plan.terms import Translator
from fastscore.plan.values import Reading


class _Results:
    """The names that a band's condition may use."""

    def __init__(self, score: Node, items: Sequence[ItemPlan]) -> None:
        self.score, self.items = score, {f"points_{item.name}": item for item in items}

    def is_text(self, name: str) -> bool:
        return False

    def is_usable(self, name: str) -> bool:
        return True

    def column(self, name: str) -> Node:
        return self.score if name == "score" else self.items[name].points

    def read(self, name: str, as_number: bool) -> Reading:
        value = self.column(name)
        return Reading(name, value.type, value, is_null(value), FALSE, null_where_missing=True)


def plan_band(card: Card, score: Node, items: Sequence[ItemPlan]) -> Node | None:
    bands = card.bands
    if bands is None:
        return None
    if isinstance(bands, CutBands):
        return null_where(is_null(score), steps(score, bands.cuts, bands.closed, bands.labels, TEXT))
    translator, nothing = Translator(_Results(score, items)), Const(TEXT, None)
    branches: list[tuple[Node, Node]] = []
    for band in bands.cases:
        test = translator.condition(parse(band.when))
        branches += [(test, Const(TEXT, band.label)), (is_null(test), nothing)]
    return case([(is_null(score), nothing), (translator.invalid, nothing), *branches], Const(TEXT, bands.other_label))


def plan_prediction(card: Card, score: Node) -> Node | None:
    line = card.prediction
    if line is None:
        return None
    z = calculate(real(line.intercept), "+", calculate(real(line.slope), "*", cast(score, FLOAT)))
    if line.link == "identity":
        return z
    return calculate(real(1), "/", calculate(real(1), "+", applied("exp", calculate(real(0), "-", z))))
