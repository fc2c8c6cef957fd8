"""What a Parquet file's footer tells before any work: that the file is whole, its columns, and how to read it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from fastscore.errors import DataError
from fastscore.parquet.checksums import has_checksums
from fastscore.parquet.footer import INT96, NEW_TYPE, Footer, Stored, footer_bytes
from fastscore.parquet.key_values import ARROW_SCHEMA, GEO, SPARK_SCHEMA, Calendar, calendar_of
from fastscore.parquet.splicing import can_donate
from fastscore.parquet.structs import FOOTER, FOOTER_WITHOUT_CHUNKS, Struct
from fastscore.sources import arrow_parquet
from fastscore.sources.failures import READ_ERRORS, unreadable
from fastscore.sources.files import SourceFile
from fastscore.sources.options import ReadOptions
from fastscore.sources.stores import polars_access
from fastscore.sources.systems import for_each, open_stored

_CLOSED_TO_POLARS = {"INTERVAL", "VARIANT", "GEOMETRY", "GEOGRAPHY", NEW_TYPE}  # it cannot open a file that has one


class StoredType(NamedTuple):
    encoded: bytes  # equal in two files only if their chunks can stand in one column
    special: frozenset[str]  # the names of the types in it that Polars would write as others
    field_id: int | None


@dataclass(frozen=True)
class Outline:
    schema: pl.Schema
    types: Mapping[str, StoredType]
    calendar: Calendar
    by_arrow: bool  # Polars cannot be trusted to read it
    int96_unit: str = "us"
    rows: int = 0
    group_rows: tuple[int, ...] = ()
    largest_group: int = 0  # an upper bound on its bytes once decoded
    checksummed: bool = False
    can_donate: bool = False  # whether its column chunks can be copied


def outlines(files: Sequence[SourceFile], read: ReadOptions) -> list[Outline]:
    return for_each(partial(_outline, {}, read), files)


def _outline(known: dict[object, Outline], read: ReadOptions, file: SourceFile) -> Outline:
    """`known` holds what files of one schema share, so that Polars is asked about only the first."""
    if file.size == 0:
        raise DataError(f"{file.path} is empty (0 bytes): its writer may have failed. Write it again or remove it.")
    try:
        with open_stored(file.path, file.size, read.get("storage_options")) as stored:
            footer = Footer(footer_bytes(stored), FOOTER_WITHOUT_CHUNKS)
            typing = (footer.key_values.get(ARROW_SCHEMA), footer.key_values.get(GEO), calendar_of(footer.key_values))
            key = FOOTER.write(Struct(schema=footer.fields.schema)), typing
            if key not in known:
                known[key] = _shared_outline(file.path, stored, footer, read)
            shared, leaves = known[key], len(footer.fields.schema)
            sizes = (
                group.uncompressed_size + arrow_parquet.VALUE_BYTES * leaves * group.rows for group in footer.row_groups
            )
            return replace(
                _with_timestamps(shared, file.path, stored, footer),
                by_arrow=shared.by_arrow or footer.rows != footer.fields.rows,
                rows=footer.rows,
                group_rows=tuple(group.rows for group in footer.row_groups),
                largest_group=max(sizes, default=0),
                checksummed=bool(footer.rows) and has_checksums(stored),
                can_donate=can_donate(footer),
            )
    except READ_ERRORS as error:
        raise unreadable(file, error, read) from None


def _shared_outline(path: str, stored: Stored, footer: Footer, read: ReadOptions) -> Outline:
    geometries = json.loads(footer.key_values.get(GEO, "{}")).get("columns", ())
    types = {
        name: StoredType(
            FOOTER.write(Struct(schema=list(column.elements))),
            frozenset(["GEOMETRY"]) if name in geometries else column.special_types,
            column.elements[0].field_id,
        )
        for name, column in footer.columns.items()
    }
    outline = partial(Outline, types=types, calendar=calendar_of(footer.key_values))
    if not any(type.special & _CLOSED_TO_POLARS for type in types.values()):
        try:
            access = polars_access(path, read.get("storage_options"))
            schema = pl.scan_parquet(path, glob=False, hive_partitioning=False, **access).collect_schema()
            return outline(schema, by_arrow=False)
        except pl.exceptions.PolarsError:
            pass
    return outline(arrow_parquet.schema_of(stored), by_arrow=True)


def _with_timestamps(shared: Outline, path: str, stored: Stored, footer: Footer) -> Outline:
    """INT96 holds instants of any year to the nanosecond, and no 64 bits do. Spark uses just the microseconds."""
    names = [name for name, type in shared.types.items() if "INT96" in type.special]
    if not names:
        return shared
    unit = "us" if SPARK_SCHEMA in footer.key_values else arrow_parquet.timestamp_unit(path, stored, names)
    schema = pl.Schema(shared.schema)
    for name in names:
        leaves = (element for element in footer.columns[name].elements if not element.children)
        schema[name] = _retyped(schema[name], leaves, unit)
    return replace(shared, schema=schema, int96_unit=unit)


def _retyped(dtype: Any, leaves: Iterator[Struct], unit: Any) -> pl.DataType:
    match dtype:
        case pl.Struct():
            return pl.Struct({field.name: _retyped(field.dtype, leaves, unit) for field in dtype.fields})
        case pl.Map():
            return pl.Map(_retyped(dtype.key, leaves, unit), _retyped(dtype.value, leaves, unit))
        case pl.List():
            return pl.List(_retyped(dtype.inner, leaves, unit))
        case pl.Array():
            return pl.Array(_retyped(dtype.inner, leaves, unit), dtype.size)
    return pl.Datetime(unit, dtype.time_zone or "UTC") if next(leaves).type == INT96 else dtype
