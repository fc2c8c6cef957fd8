"""The record of how a card was fitted. It feeds reports and drift, never a score."""

from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from fastscore.card.base import Section
from fastscore.card.fields import FrozenDict, Many, Pairs, Text, Whole, shown, to_text
from fastscore.card.limits import MAX_DEPTH


def _to_plain(value: Any, depth: int = 5) -> Any:
    """Only what a file can give back, so that a saved card loads equal. An undefined statistic becomes null."""
    if depth > MAX_DEPTH:
        raise ValueError(f"nested more than {MAX_DEPTH} deep")
    if isinstance(value, Mapping):
        return FrozenDict({to_text(key): _to_plain(member, depth + 1) for key, member in value.items()})
    if isinstance(value, list | tuple):
        return [_to_plain(member, depth + 1) for member in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return to_text(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        return float(value) if abs(float(value)) < float("inf") else None
    raise ValueError(f"expected numbers, text, lists or mappings, found {shown(value)}")


Plain = Annotated[Any, PlainValidator(lambda value: _to_plain(value))]


class Fit(Section):
    """How the card was fitted."""

    method: Text
    target: Text | None = None
    event: Text | None = Field(default=None, description="The outcome's value that counts as the event.")
    rows: Whole | None = Field(default=None, description="Rows of training data.")
    notes: Many[Text] = Field(default=(), description="Doubts that a reader should know of.")
    settings: Pairs[Text, Plain] = Field(default_factory=FrozenDict)
    items: Pairs[Text, Pairs[Text, Plain]] = Field(default_factory=FrozenDict, description="Statistics of each item.")
    left_out: Pairs[Text, Text] = Field(default_factory=FrozenDict, description="Why each unused column was left out.")
    counts: Pairs[Text, Plain] | None = Field(default=None, description="The training distribution, for drift.")
    rules_hash: Text | None = Field(
        default=None, description="The hash of the scoring rules as fitted; an edit changes it."
    )
