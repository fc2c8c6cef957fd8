"""Delta tables in: the log, not the folder, says which files hold the rows."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.files import SourceFile, is_url
from fastscore.sources.options import ReadOptions
from fastscore.sources.parquet import scan_parquet
from fastscore.sources.secrets import cause_of
from fastscore.sources.stores import StorageOptions, library, polars_access, settings

if TYPE_CHECKING:
    from deltalake import DeltaTable

# With any other feature, such as deletion vectors, a file alone does not tell its rows.
_PLAIN_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}


def table_uri(path: str) -> str:
    return path if is_url(path) else Path(path).as_uri()


def open_table(path: str, storage_options: StorageOptions, version: int | None = None) -> DeltaTable:
    table: DeltaTable = library("deltalake", "delta").DeltaTable(
        table_uri(path), version, settings(path, storage_options)
    )
    return table


@contextmanager
def delta_errors(path: str, action: str, storage_options: StorageOptions) -> Iterator[None]:
    failure = library("deltalake.exceptions", "delta").DeltaError
    try:
        yield
    except (failure, OSError, ValueError, pl.exceptions.PolarsError) as error:
        raise DataError(f"The Delta table {path} cannot be {action}: {cause_of(error, storage_options)}.") from None


def files_stand_alone(table: DeltaTable) -> bool:
    protocol = table.protocol()
    maps_columns = protocol.min_reader_version == 2
    return not maps_columns and _PLAIN_FEATURES.issuperset(protocol.reader_features or ())


def live_files(path: str, read: ReadOptions) -> list[SourceFile]:
    """The files of the table's latest version, or the table as one unit if they cannot be read apart."""
    options = read.get("storage_options")
    with delta_errors(path, "read", options):
        table = open_table(path, options)
        columns = table.metadata().partition_columns
        adds = pl.DataFrame(table.get_add_actions())
        if adds.is_empty() or not files_stand_alone(table):
            size, stamp = int(adds["size_bytes"].sum()), f"{table.metadata().id}@{table.version()}"
            whole = SourceFile(path, size, stamp, kind="delta table")
            rows = scan_whole_table(whole, read)
            return [replace(whole, schema=rows.collect_schema(), rows=rows.select(pl.len()).collect().item())]
        schema = pl.Schema(table.schema())
    values = [adds["partition"].struct.field(name).cast(pl.String) for name in columns]
    version = zlib.crc32(str(schema).encode())  # a new column changes every file's rows
    files = [
        SourceFile(
            _located(path, name), size, f"{time}-{version}", tuple(zip(columns, keys, strict=True)), "delta", schema
        )
        for name, size, time, *keys in zip(
            adds["path"], adds["size_bytes"], adds["modification_time"], *values, strict=True
        )
    ]
    return sorted(files, key=lambda file: file.path)


def scan_live_files(files: Sequence[SourceFile], read: ReadOptions) -> pl.LazyFrame:
    """Files of one table in the table's types, those of its partition columns included."""
    table, keys = pl.Schema(files[0].schema), files[0].key_names
    stored = pl.Schema({name: dtype for name, dtype in table.items() if name not in keys})
    frame = scan_parquet([replace(file, schema=stored) for file in files], read)
    return frame.with_columns(_typed(name, table[name]) for name in keys)


def scan_whole_table(table: SourceFile, read: ReadOptions) -> pl.LazyFrame:
    options = read.get("storage_options")
    version = int(table.stamp.rpartition("@")[2])
    return pl.scan_delta(open_table(table.path, options, version), **polars_access(table.path, options))


def _located(table: str, logged: str) -> str:
    """A log's paths are URIs, and those of a shallow clone are absolute."""
    path = unquote(logged)
    return path.removeprefix("file://") if is_url(path) else f"{table}/{path}"


def _typed(name: str, dtype: pl.DataType) -> pl.Expr:
    key = pl.selectors.by_name(name).as_expr()
    match dtype:
        case pl.Boolean():
            return key == "true"
        case pl.Date():
            return key.str.to_date("%F")
        case pl.Datetime():
            return key.str.to_datetime("%F %T%.f%:z" if dtype.time_zone else "%F %T%.f").cast(dtype)
    return key.cast(dtype)
