"""The types of a card's columns in the target: as given, or else as the card suggests."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from fastscore.card import Card
from fastscore.card.needs import needs_of
from fastscore.errors import UsageError

TYPE_NAMES: dict[str, pl.DataType] = {
    "double": pl.Float64(),
    "float32": pl.Float32(),
    "integer": pl.Int64(),
    "boolean": pl.Boolean(),
    "text": pl.String(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us"),
}
_EITHER = pl.Categorical()  # which a plan casts to text


def named_types(types: Mapping[str, str], cards: Sequence[Card]) -> dict[str, pl.DataType]:
    for column, name in types.items():
        if not any(column in card.columns for card in cards):
            raise UsageError(f"--types names {column!r}, which card {cards[-1].name!r} does not read")
        if name not in TYPE_NAMES:
            raise UsageError(f"--types {column}={name}: choose from {', '.join(TYPE_NAMES)}")
    return {column: TYPE_NAMES[name] for column, name in types.items()}


def as_schema(schema: Any) -> pl.Schema:
    try:
        return pl.Schema(schema)
    except (TypeError, ValueError) as error:
        raise UsageError(f"schema must map names to Polars types, as frame.collect_schema() does: {error}") from None


def assumed_types(cards: Sequence[Card], *, casts: bool) -> dict[str, pl.DataType]:
    """As the cards use each column, and else Float64. Where the target `casts`, labelled answers may be either."""
    kinds = {"number": pl.Float64(), "boolean": pl.Boolean(), "text": pl.String(), "date": pl.Date()}
    return {column: _EITHER if need.labels and casts else kinds[need.kind] for column, need in needs_of(cards).items()}


def assumptions(types: Mapping[str, pl.DataType]) -> list[str]:
    """Lines that state what was assumed."""
    lines = [
        f"  {name}: {', '.join(columns)}"
        for name, type in (TYPE_NAMES | {"text or numbers": _EITHER}).items()
        if (columns := [column for column in types if types[column] == type])
    ]
    return (
        ["Assumed column types (state others with --types or --data, or in Python a schema):", *lines] if lines else []
    )
