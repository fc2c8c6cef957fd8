"""Iceberg tables in, by `iceberg://CATALOG/NAMESPACE.TABLE` or by a metadata file."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import partial
from typing import Any

import polars as pl

from fastscore.errors import DataError, FastscoreError, UsageError
from fastscore.sources.delta import typed_key
from fastscore.sources.files import Keys, SourceFile, Wanted, is_catalog_address
from fastscore.sources.frames import Opened
from fastscore.sources.options import ReadOptions
from fastscore.sources.outline import Outline, outlines
from fastscore.sources.parquet import scan_parquet
from fastscore.sources.plugin import scan_batches
from fastscore.sources.secrets import cause_of
from fastscore.sources.stores import StorageOptions, library, settings

_S3_PROPERTIES = {
    "aws_endpoint_url": "s3.endpoint",
    "aws_region": "s3.region",
    "aws_access_key_id": "s3.access-key-id",
    "aws_secret_access_key": "s3.secret-access-key",
    "aws_session_token": "s3.session-token",
}
KEY_TYPES = (pl.String, pl.Int32, pl.Int64, pl.Date, pl.Boolean)


@dataclass(frozen=True, eq=False)
class IcebergFiles:
    """The format of one table's files. Polars reads those that are just as the schema says, and pyiceberg the rest."""

    schema: pl.Schema
    version: tuple[str, int]
    metadata: Any = field(repr=False)
    io: Any = field(repr=False)
    tasks: Mapping[str, Any] = field(repr=False)  # by path: a data file, with its delete files

    def describe(self, files: Sequence[SourceFile], read: ReadOptions) -> Iterable[SourceFile]:
        plain = [file for file in files if self._may_be_plain(file)]
        found = dict(zip((file.path for file in plain), outlines(plain, read), strict=True))
        for file in files:
            task, outline = self.tasks[file.path], found.get(file.path)
            rows = None if task.delete_files else task.file.record_count
            yield replace(file, schema=self.schema, rows=rows, outline=outline if self._agrees(file, outline) else None)

    def scan(self, files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
        if files[0].outline is None:
            return scan_batches(partial(self._batches, files[0].path, read), self.schema)
        keys = files[0].key_names
        stored = pl.Schema({name: dtype for name, dtype in self.schema.items() if name not in keys})
        rows = scan_parquet(files, stored, wanted.decoded, read, extra_columns="ignore")
        return rows.with_columns(typed_key(name, self.schema[name]) for name in keys).select(
            pl.selectors.by_name(self.schema)
        )

    def _may_be_plain(self, file: SourceFile) -> bool:
        task = self.tasks[file.path]
        return not task.delete_files and task.file.file_format.name == "PARQUET"

    def _agrees(self, file: SourceFile, outline: Outline | None) -> bool:
        """Names count only in a table whose schema never changed. In any other, a column is its field id."""
        never_changed = len(self.metadata.schemas) == 1
        return outline is not None and all(
            outline.schema.get(column.name) == self.schema[column.name]
            and outline.types[column.name].field_id in (column.field_id, *([None] if never_changed else []))
            and (never_changed or column.field_type.is_primitive)
            for column in self.metadata.schema().fields
            if column.name not in file.key_names
        )

    def _batches(self, path: str, read: ReadOptions, columns: list[str]) -> Iterator[pl.DataFrame]:
        from pyiceberg.expressions import AlwaysTrue
        from pyiceberg.io.pyarrow import ArrowScan
        from pyiceberg.schema import Schema

        projected = Schema(*(column for column in self.metadata.schema().fields if column.name in columns))
        with iceberg_errors(path, "read", read.get("storage_options")):
            for batch in ArrowScan(self.metadata, self.io, projected, AlwaysTrue()).to_record_batches(
                [self.tasks[path]]
            ):
                rows = pl.DataFrame(batch)
                yield pl.DataFrame([rows[name].cast(self.schema[name]) for name in columns])


@contextmanager
def iceberg_errors(place: str, action: str, storage_options: StorageOptions) -> Iterator[None]:
    """pyiceberg's errors, and those of its catalogs, have no base class."""
    library("pyiceberg", "iceberg")
    try:
        yield
    except FastscoreError:
        raise
    except Exception as error:
        cause = cause_of(error, storage_options) or type(error).__name__
        raise DataError(f"The Iceberg table {place} cannot be {action}: {cause}.") from None


def catalog_of(address: str, storage_options: StorageOptions) -> tuple[Any, str]:
    """The catalog, as pyiceberg's own configuration has it, and the table's name there."""
    from pyiceberg.catalog import load_catalog

    catalog, _, name = address.partition("://")[2].partition("/")
    if not catalog or "." not in name:
        raise UsageError(f"{address} names no table. Write it as iceberg://CATALOG/NAMESPACE.TABLE.")
    return load_catalog(catalog, **_properties(storage_options)), name.strip("/")


def polars_schema(schema: Any) -> pl.Schema:
    return pl.Schema({column.name: _plain(column.dtype) for column in pl.DataFrame(schema.as_arrow().empty_table())})


def local_or_url(location: str) -> str:
    return "/" + location.removeprefix("file:").lstrip("/") if location.startswith("file:") else location


def key_text(value: Any, dtype: pl.DataType) -> str | None:
    """A partition value of a manifest, as a Hive key spells it."""
    if value is not None and dtype == pl.Date:
        return str(value if isinstance(value, date) else date(1970, 1, 1) + timedelta(value))
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def live_files(path: str, read: ReadOptions) -> list[SourceFile]:
    """The files of the current snapshot. A table that has none stands for itself."""
    options = read.get("storage_options")
    with iceberg_errors(path, "read", options):
        if is_catalog_address(path):
            catalog, name = catalog_of(path, options)
            table = catalog.load_table(name)
        else:
            from pyiceberg.table import StaticTable

            table = StaticTable.from_metadata(path, _properties(options))
        schema = polars_schema(table.schema())
        tasks = {local_or_url(task.file.file_path): task for task in table.scan().plan_files()}
    if not tasks:
        return [SourceFile(path, 0, "empty", Opened(pl.LazyFrame(schema=schema)), rows=0)]
    format = IcebergFiles(schema, (path, table.metadata.current_snapshot_id), table.metadata, table.io, tasks)
    files = []
    for name, task in sorted(tasks.items()):
        deletes = zlib.crc32(repr(sorted(each.file_path for each in task.delete_files)).encode())
        stamp = f"{table.schema().schema_id}-{deletes}"
        files.append(SourceFile(name, task.file.file_size_in_bytes, stamp, format, _keys(table, schema, task.file)))
    return files


def _keys(table: Any, schema: pl.Schema, file: Any) -> Keys:
    """The partition fields that are plain columns."""
    names = {column.field_id: column.name for column in table.schema().fields}
    return tuple(
        (name, key_text(file.partition[place], schema[name]))
        for place, partition in enumerate(table.specs()[file.spec_id].fields)
        if str(partition.transform) == "identity" and (name := names.get(partition.source_id))
        if schema[name] in KEY_TYPES
    )


def _plain(dtype: Any) -> Any:
    return dtype.ext_storage() if isinstance(dtype, pl.BaseExtension) else dtype


def _properties(storage_options: StorageOptions) -> dict[str, str]:
    given = settings("s3://", storage_options) if storage_options else {}
    return {ours: given[name] for name, ours in _S3_PROPERTIES.items() if name in given}
