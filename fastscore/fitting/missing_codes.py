"""The codes of `--missing` go into a fitted card, so that they are missing wherever it is used."""

import re
from collections.abc import Sequence

import polars as pl

from fastscore.card import Card
from fastscore.card.model import Input
from fastscore.fitting.data.outcome import is_text
from fastscore.plan.constants import number_of

_DECIMAL_COMMA = re.compile(r",(?!\d{3}$)")
_NO_CHECKS = Input.model_construct(columns=())


def with_missing_codes(card: Card, codes: Sequence[str], schema: pl.Schema) -> Card:
    """A column of numbers can list only numbers. Other text in it is invalid, which no run passes over."""
    if not codes:
        return card
    numerals = [text for code in codes if number_of(text := _DECIMAL_COMMA.sub(".", code)) is not None]
    groups: dict[Input, list[str]] = {}  # the columns that have the same checks
    for column in card.names:
        rule = card.input_of(column) or _NO_CHECKS
        type = schema.get(column, pl.Null())
        more = codes if is_text(type) else numerals if type.is_numeric() else ()
        listed = tuple(dict.fromkeys([*rule.missing_values, *more]))
        groups.setdefault(rule.model_copy(update={"columns": (), "missing_values": listed}), []).append(column)
    inputs = [rule.to_dict() | {"columns": columns} for rule, columns in groups.items() if len(rule.to_dict()) > 1]
    return card.model_copy(update={"inputs": inputs})
