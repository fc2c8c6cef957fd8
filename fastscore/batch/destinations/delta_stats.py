"""A file's statistics for Delta's log, from its footer. Readers skip files by them, so a doubtful one is left out."""

import json
import math
import struct
from collections.abc import Collection
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

import polars as pl

from fastscore.parquet.footer import Footer

_FIRST, _LAST = 32, 16  # columns: as many as Delta's writers describe, and the scores
_LONGEST_TEXT = 128


def statistics(footer: Footer, schema: pl.Schema, never_nan: Collection[str]) -> str:
    found: dict[str, dict[str, Any]] = {"minValues": {}, "maxValues": {}, "nullCount": {}}
    flat = [name for name, dtype in schema.items() if not dtype.is_nested()]
    for name in dict.fromkeys(flat[:_FIRST] + flat[-_LAST:]):
        leaf = footer.columns[name].leaves[0]
        groups = [(group.rows, group.chunks[leaf].metadata.statistics) for group in footer.row_groups]
        if any(stats is None or stats.nulls is None for _, stats in groups):
            continue
        found["nullCount"][name] = sum(stats.nulls for _, stats in groups)
        filled = [stats for rows, stats in groups if stats.nulls < rows]
        # Parquet's bounds leave NaN out, and to Spark it is the greatest number.
        if schema[name].is_float() and not (name in never_nan or all(stats.nans == 0 for stats in filled)):
            continue
        with suppress(ValueError, TypeError, OverflowError, struct.error):
            low = min(_value(stats.min_value, schema[name]) for stats in filled)
            high = max(_value(stats.max_value, schema[name]) for stats in filled)
            found["minValues"][name], found["maxValues"][name] = low, high
    return json.dumps({"numRecords": footer.rows, **found}, default=date.isoformat)


def _value(bound: bytes | None, dtype: pl.DataType) -> Any:
    if bound is not None and (dtype.is_signed_integer() or dtype == pl.Date):
        number = int.from_bytes(bound, "little", signed=True)
        return date(1970, 1, 1) + timedelta(number) if dtype == pl.Date else number
    if bound is not None and dtype == pl.Float64 and math.isfinite(value := struct.unpack("<d", bound)[0]):
        return value
    if bound is not None and dtype == pl.String and len(bound) <= _LONGEST_TEXT:
        return bound.decode()
    raise ValueError("no bound that every reader takes alike")
