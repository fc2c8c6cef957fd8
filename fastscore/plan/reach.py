"""The rows that a card applies to."""

from dataclasses import dataclass

from fastscore.card import Card
from fastscore.errors import ColumnError, DataError
from fastscore.plan.build import FALSE, any_of, is_null, negate, surely, unless
from fastscore.plan.nodes import Node
from fastscore.plan.terms import Translator
from fastscore.plan.values import Columns

NOT_APPLICABLE = "not applicable"


@dataclass(frozen=True)
class Reach:
    """The tests are never null, and at most one of the first three is true."""

    excluded: Node = FALSE
    unknown: Node = FALSE
    invalid: Node = FALSE
    aside: Node = FALSE  # any of them


def plan_reach(card: Card, columns: Columns) -> Reach:
    if card.applies is None:
        return Reach()
    translator = Translator(columns)
    try:
        test = translator.test(card.applies)
    except DataError as error:
        raise ColumnError(f"applies: {error}") from None
    invalid = translator.invalid
    excluded, unknown = (unless(each, invalid) for each in (surely(negate(test)), is_null(test)))
    return Reach(excluded, unknown, invalid, any_of(negate(surely(test)), invalid))
