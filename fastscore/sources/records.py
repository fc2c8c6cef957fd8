"""Dicts as a frame. A card's records get the same column types whatever they lack, so one plan serves them all."""

import sys
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import polars as pl

from fastscore.card import Card
from fastscore.card.absence import absence, roots_of
from fastscore.card.needs import Need, needs_of
from fastscore.card.numbers import NUMBER
from fastscore.errors import DataError

Record = Mapping[str, Any]
_ABSENT, _EXACT, _LONGEST = object(), 2**53, 2**127
_KINDS = {"text": pl.String(), "date": pl.Date()}


def are_records(data: object) -> bool:
    return isinstance(data, list | tuple) and all(isinstance(record, Mapping) for record in data)


def as_frame(records: Sequence[Record], cards: tuple[Card, ...]) -> pl.DataFrame:
    """The cards' columns. A key that only some records lack is missing there."""
    columns = []
    for name, need in _needs(cards).items():
        values = [_value(record, name) for record in records]
        if all(value is _ABSENT for value in values):
            raise DataError(
                str(absence("the record", {key for record in records for key in record} - {*roots_of(name)}, [name]))
            )
        columns.append(_column(name, [None if value is _ABSENT else value for value in values], need))
    return pl.DataFrame(columns, height=len(records))


@lru_cache(maxsize=32)
def _needs(cards: tuple[Card, ...]) -> dict[str, Need]:
    return needs_of(cards)


def _value(record: Record, name: str) -> Any:
    if name in record:
        return record[name]
    for root in roots_of(name):
        if isinstance(inner := record.get(root, _ABSENT), Mapping | None):
            return None if inner is None else _value(inner, name[len(root) + 1 :])
    return _ABSENT


def _column(name: str, values: list[Any], need: Need) -> pl.Series:
    values = list(map(_plain, values))
    present = [value for value in values if value is not None]
    if not present:
        return pl.Series(name, values, _KINDS.get(need.kind, pl.Float64()))
    if all(isinstance(value, Real | Decimal) for value in present) and not _needs_words(need):
        is_long = all(isinstance(value, Integral) for value in present) and _EXACT < max(map(abs, present)) < _LONGEST
        return pl.Series(name, values, pl.Int128) if is_long else pl.Series(name, list(map(_real, values)), pl.Float64)
    if all(isinstance(value, datetime) for value in present) or all(type(value) is date for value in present):
        return pl.Series(name, values)
    for value in (value for value in present if not isinstance(value, str | Real | Decimal | date)):
        kind = type(value).__name__
        raise DataError(f"{name!r} holds a {kind}, but a record has one value for each key; pass columns as a frame")
    return pl.Series(name, [_text(value, need) for value in values], pl.String)


def _needs_words(need: Need) -> bool:
    """Then a number is one more text, which may well be invalid, and no reason to refuse the call."""
    return need.kind == "text" and (need.spelt or not all(map(NUMBER.fullmatch, need.levels | need.quoted)))


def _plain(value: Any) -> Any:
    """NumPy's scalars as Python's, and each kind of gap as None."""
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    pandas = sys.modules.get("pandas")
    is_gap = pandas and (value is pandas.NA or value is pandas.NaT)
    return None if is_gap or (isinstance(value, float) and value != value) else value


def _real(value: Any) -> float | None:
    return None if value is None else float(value)


def _text(value: Any, need: Need) -> str | None:
    if isinstance(value, bool) and {"true", "false"} & {text.lower() for text in need.texts}:
        return str(value).lower()
    is_whole = isinstance(value, bool) or (isinstance(value, float) and value.is_integer())
    return None if value is None else str(int(value) if is_whole else value)
