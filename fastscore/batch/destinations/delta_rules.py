"""What a Delta table demands of its writers. Adding finished files would otherwise go round it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import polars as pl

from fastscore.errors import DataError

if TYPE_CHECKING:
    from deltalake import DeltaTable, Schema

_CONSTRAINT = "delta.constraints."


def enforce(out: str, table: DeltaTable, schema: Schema, rows: Callable[[], pl.LazyFrame]) -> None:
    """Refuse new rows that break a constraint. As in Delta, a condition that is unknown is broken."""
    for rule, condition in _rules(table, schema):
        try:
            broken = in_schema(rows(), schema).filter(~pl.sql_expr(condition).fill_null(False)).select(pl.len())
            count = broken.collect(engine="streaming").item()
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise DataError(
                f"{out} has {rule}, which cannot be checked: {cause}. Drop it, or choose another OUT."
            ) from None
        if count:
            raise DataError(
                f"{count:,} of the new rows break {rule} of {out}. Nothing was published. Mend the data, or drop it."
            )


def in_schema(rows: pl.LazyFrame, schema: Schema) -> pl.LazyFrame:
    """Columns that others have added are null."""
    own = rows.collect_schema()
    return rows.select(
        pl.selectors.by_name(name) if name in own else pl.lit(None, dtype).alias(name)
        for name, dtype in pl.Schema(schema).items()
    )


def allow_types(table: DeltaTable, schema: Schema) -> None:
    """A timestamp without a zone needs a feature. deltalake would commit without it, and leave the table unreadable."""
    from deltalake import CommitProperties, TableFeatures

    if '"timestamp_ntz"' in schema.to_json() and "timestampNtz" not in (table.protocol().reader_features or ()):
        feature = TableFeatures.TimestampWithoutTimezone
        table.alter.add_feature(feature, True, commit_properties=CommitProperties(max_commit_retries=0))


def _rules(table: DeltaTable, schema: Schema) -> Iterator[tuple[str, str]]:
    """Each rule in words, and as a condition in SQL."""
    for key, condition in table.metadata().configuration.items():
        if key.startswith(_CONSTRAINT):
            yield f"the constraint {key.removeprefix(_CONSTRAINT)} ({condition})", condition
    for field in schema.fields:
        column = '"' + field.name.replace('"', '""') + '"'
        if not field.nullable:
            yield f"NOT NULL on the column {field.name!r}", f"{column} IS NOT NULL"
        if invariant := field.metadata.get("delta.invariants"):
            condition = json.loads(invariant)["expression"]["expression"]
            yield f"the invariant {condition}", condition
        if formula := field.metadata.get("delta.generationExpression"):
            yield f"the formula of the column {field.name!r}", f"{column} IS NOT DISTINCT FROM ({formula})"
