"""Dicts as a frame. A card's records get the same column types whatever they lack, so one plan serves them all."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import polars as pl

from fastscore.card import Card
from fastscore.card.absence import absence, roots_of
from fastscore.card.needs import needs_of
from fastscore.errors import DataError

Record = Mapping[str, Any]
_ABSENT, _EXACT = object(), 2**53
_KINDS = {"text": pl.String(), "date": pl.Date()}


def are_records(data: object) -> bool:
    return isinstance(data, list | tuple) and all(isinstance(record, Mapping) for record in data)


def as_frame(records: Sequence[Record], cards: tuple[Card, ...]) -> pl.DataFrame:
    """The cards' columns. A key that only some records lack is missing there."""
    types, columns = _usual_types(cards), []
    for name in types:
        values = [_value(record, name) for record in records]
        if all(value is _ABSENT for value in values):
            raise DataError(
                str(absence("the record", {key for record in records for key in record} - {*roots_of(name)}, [name]))
            )
        columns.append(_column(name, [None if value is _ABSENT else value for value in values], types))
    return pl.DataFrame(columns, height=len(records))


@lru_cache(maxsize=32)
def _usual_types(cards: tuple[Card, ...]) -> dict[str, pl.DataType]:
    """As the cards suggest, until a record shows otherwise."""
    return {name: _KINDS.get(need.kind, pl.Float64()) for name, need in needs_of(cards).items()}


def _value(record: Record, name: str) -> Any:
    if name in record:
        return record[name]
    for root in roots_of(name):
        if isinstance(inner := record.get(root, _ABSENT), Mapping | None):
            return None if inner is None else _value(inner, name[len(root) + 1 :])
    return _ABSENT


def _column(name: str, values: list[Any], types: dict[str, pl.DataType]) -> pl.Series:
    values = [value.item() if hasattr(value, "item") else value for value in values]  # NumPy's scalars
    values = [None if isinstance(value, float) and value != value else value for value in values]
    present = [value for value in values if value is not None]
    if not present:
        return pl.Series(name, values, types[name])
    if all(isinstance(value, Real | Decimal) for value in present):
        is_long = all(isinstance(value, Integral) for value in present) and max(map(abs, present)) > _EXACT
        column = pl.Series(name, values) if is_long else pl.Series(name, [_real(value) for value in values], pl.Float64)
    elif all(isinstance(value, datetime) for value in present) or all(type(value) is date for value in present):
        column = pl.Series(name, values)
    elif all(isinstance(value, str | Real | Decimal | date) for value in present):
        column = pl.Series(name, [_text(value) for value in values], pl.String)
    else:
        kind = type(next(value for value in present if not isinstance(value, str | Real | Decimal | date))).__name__
        raise DataError(f"{name!r} holds a {kind}, but a record has one value for each key; pass columns as a frame")
    types[name] = column.dtype
    return column


def _real(value: Any) -> float | None:
    return None if value is None else float(value)


def _text(value: Any) -> str | None:
    return None if value is None else str(int(value) if isinstance(value, bool) else value)
