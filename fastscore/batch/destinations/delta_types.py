"""The Polars types that a Delta table can hold."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

import polars as pl

from fastscore.errors import UsageError

if TYPE_CHECKING:
    from deltalake import DeltaTable, Schema

# Delta has no unsigned integers, no dictionary types and no null type.
_STORED_AS: dict[Any, pl.DataType] = {
    pl.UInt8: pl.Int16(),
    pl.UInt16: pl.Int32(),
    pl.UInt32: pl.Int64(),
    pl.UInt64: pl.Decimal(20, 0),
    pl.Int128: pl.Decimal(38, 0),
    pl.UInt128: pl.Decimal(38, 0),
    pl.Float16: pl.Float32(),
    pl.Categorical: pl.String(),
    pl.Enum: pl.String(),
    pl.Null: pl.String(),
}


def delta_schema(schema: pl.Schema) -> pl.Schema:
    seen: dict[str, str] = {}
    for name in schema:
        if seen.setdefault(name.lower(), name) != name:
            raise UsageError(
                f"Delta cannot tell the column {name!r} from {seen[name.lower()]!r}. Use --keep or --prefix."
            )
    return pl.Schema({name: _delta_type(name, dtype) for name, dtype in schema.items()})


def logged_schema(columns: pl.Schema, table: DeltaTable | None, *, keep_others: bool) -> Schema:
    """The schema to commit. Comments and NOT NULL stay, and with `keep_others` so do the columns that others added."""
    from deltalake import Schema

    ours = Schema.from_arrow(pl.DataFrame(schema=columns).to_arrow(compat_level=pl.CompatLevel.oldest()).schema)
    if table is None:
        return ours
    old, new = ({each["name"]: each for each in json.loads(of.to_json())["fields"]} for of in (table.schema(), ours))
    types = pl.Schema(table.schema())
    for name in new.keys() & old.keys():
        new[name] = old[name] if types[name] == columns[name] else old[name] | {"type": new[name]["type"]}
    return Schema.from_json(
        json.dumps({"type": "struct", "fields": list((old | new if keep_others else new).values())})
    )


def _delta_type(column: str, dtype: Any) -> pl.DataType:
    match dtype:
        case pl.Datetime():
            return pl.Datetime("us", dtype.time_zone and "UTC")
        case pl.List() | pl.Array():
            return pl.List(_delta_type(column, dtype.inner))
        case pl.Struct():
            return pl.Struct({field.name: _delta_type(column, field.dtype) for field in dtype.fields})
        case pl.Time() | pl.Duration() | pl.Object() | pl.BaseExtension():
            raise UsageError(f"Delta has no type for the column {column!r} ({dtype}). Leave it out with --keep.")
    return _STORED_AS.get(dtype.base_type(), dtype)
