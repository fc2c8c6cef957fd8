"""Delta tables in: the log, not the folder, says which files hold the rows, and what their columns are called."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.files import SourceFile, Wanted, is_url
from fastscore.sources.frames import Opened
from fastscore.sources.options import ReadOptions
from fastscore.sources.outline import Outline, outlines
from fastscore.sources.parquet import scan_parquet
from fastscore.sources.secrets import cause_of
from fastscore.sources.stores import StorageOptions, library, settings

if TYPE_CHECKING:
    from deltalake import DeltaTable

_READ_FEATURES = {
    "columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck",
    "variantType",
}  # fmt: skip
_PHYSICAL_NAME, _FIELD_ID = "delta.columnMapping.physicalName", "delta.columnMapping.id"
_ROW = "__fastscore_stored_row__"
# A table's schema can move on after a file was written.
_EVOLVED: dict[str, Any] = {
    "missing_columns": "insert",
    "extra_columns": "ignore",
    "cast_options": pl.ScanCastOptions(
        integer_cast="upcast",
        float_cast="upcast",
        datetime_cast=("downcast", "upcast", "convert-timezone"),
        missing_struct_fields="insert",
        categorical_to_string="allow",
    ),
}


@dataclass(frozen=True, eq=False)
class DeltaFiles:
    """The format of some files of one table. They are read in its types, those of its partition columns included."""

    schema: pl.Schema
    fields: Sequence[Mapping[str, Any]] = field(repr=False)  # as the log has them
    version: tuple[str, int]
    mapping: str  # how a file names its columns: none, name or id
    deleted: pl.Series | None = None  # the rows that a deletion vector hides, if this is the format of one such file

    def describe(self, files: Sequence[SourceFile], read: ReadOptions) -> Iterable[SourceFile]:
        hidden = 0 if self.deleted is None else len(self.deleted)
        for file, outline in zip(files, outlines(files, read), strict=True):
            names = {each["name"]: self._stored_name(each, outline) for each in self.fields}
            respelled = {
                name: stored for name, stored in names.items() if stored != name and name not in file.key_names
            }
            yield replace(file, schema=self.schema, rows=outline.rows - hidden, outline=outline, stored_names=respelled)

    def scan(self, files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
        keys, names = files[0].key_names, files[0].stored_names
        fields = {names.get(each["name"], each["name"]): each for each in self.fields if each["name"] not in keys}
        stored = pl.Schema(
            {name: self._stored_type(self.schema[each["name"]], each["type"]) for name, each in fields.items()}
        )
        decoded = None if wanted.rest else [names.get(name, name) for name in wanted.needed]
        rows = scan_parquet(files, stored, decoded, read, **_EVOLVED)
        if self.deleted is not None:
            rows = rows.with_row_index(_ROW).filter(~pl.col(_ROW).is_in(self.deleted.implode())).drop(_ROW)
        rows = rows.with_columns(
            _renamed(pl.selectors.by_name(name).as_expr(), stored[name], self.schema[each["name"]]).alias(name)
            for name, each in fields.items()
            if stored[name] != self.schema[each["name"]]
        )
        rows = rows.rename({stored: name for name, stored in names.items()})
        return rows.with_columns(typed_key(name, self.schema[name]) for name in keys)

    def _stored_name(self, logged: Mapping[str, Any], outline: Outline) -> str:
        name = self.physical_name(logged)
        if self.mapping == "id":
            number = logged["metadata"][_FIELD_ID]
            return next((stored for stored, type in outline.types.items() if type.field_id == number), name)
        if name in outline.types:
            return name
        return next((stored for stored in outline.types if stored.lower() == name.lower()), name)  # as Delta has it

    def physical_name(self, logged: Mapping[str, Any]) -> str:
        return str(logged["name"] if self.mapping == "none" else logged["metadata"][_PHYSICAL_NAME])

    def _stored_type(self, dtype: Any, logged: Any) -> Any:
        """The type with the physical names of its nested fields."""
        match dtype:
            case pl.Struct():
                pairs = zip(dtype.fields, logged["fields"], strict=True)
                return pl.Struct(
                    {self.physical_name(each): self._stored_type(own.dtype, each["type"]) for own, each in pairs}
                )
            case pl.List():
                return pl.List(self._stored_type(dtype.inner, logged["elementType"]))
        return dtype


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


def column_mapping(table: DeltaTable) -> str:
    return table.metadata().configuration.get("delta.columnMapping.mode", "none").lower()


def live_files(path: str, read: ReadOptions) -> list[SourceFile]:
    """The files of the table's latest version. A table that has none stands for itself."""
    options = read.get("storage_options")
    with delta_errors(path, "read", options):
        table = open_table(path, options)
        features = set(table.protocol().reader_features or ())
        if unknown := sorted(features - _READ_FEATURES):
            raise DataError(
                f"The Delta table {path} has the feature {unknown[0]}, which fastscore does not read. "
                "Open it with its own library, and pass the frame to fs.run."
            )
        columns, schema = table.metadata().partition_columns, pl.Schema(table.schema())
        adds = pl.DataFrame(table.get_add_actions())
        if adds.is_empty():
            return [SourceFile(path, 0, "empty", Opened(pl.LazyFrame(schema=schema)), rows=0)]
        format = DeltaFiles(
            schema, json.loads(table.schema().to_json())["fields"], (path, table.version()), column_mapping(table)
        )
        deleted = _deleted_rows(path, table) if "deletionVectors" in features else {}
    values = [adds["partition"].struct.field(name).cast(pl.String) for name in columns]
    # A new column changes every file's rows, and so does one that is dropped and added again.
    version = zlib.crc32(repr([schema, *map(format.physical_name, format.fields)]).encode())
    files = []
    for name, size, time, *keys in zip(
        adds["path"], adds["size_bytes"], adds["modification_time"], *values, strict=True
    ):
        file = SourceFile(
            _located(path, name), size, f"{time}-{version}", format, tuple(zip(columns, keys, strict=True))
        )
        if (rows := deleted.pop(file.path, None)) is not None:
            digest = zlib.crc32(rows.to_frame().write_csv().encode())
            file = replace(file, stamp=f"{file.stamp}-{len(rows)}-{digest}", format=replace(format, deleted=rows))
        files.append(file)
    for stray in deleted:
        raise DataError(f"The Delta table {path} has a deletion vector for {stray}, which is none of its files.")
    return sorted(files, key=lambda file: file.path)


def _deleted_rows(path: str, table: DeltaTable) -> dict[str, pl.Series]:
    vectors = pl.DataFrame(table.deletion_vectors())
    return {
        _located(path, uri.removeprefix(table.table_uri).lstrip("/")): (~kept).arg_true()
        for uri, kept in zip(vectors["filepath"], vectors["selection_vector"], strict=True)
    }


def _located(table: str, logged: str) -> str:
    """A log's paths are URIs, and those of a shallow clone are absolute."""
    path = unquote(logged)
    if path.startswith("file:/"):
        return "/" + path.removeprefix("file:").lstrip("/")
    return path if is_url(path) else f"{table}/{path}"


def _renamed(column: pl.Expr, stored: Any, logical: Any) -> pl.Expr:
    if stored == logical:
        return column
    if isinstance(logical, pl.List):
        return column.list.eval(_renamed(pl.element(), stored.inner, logical.inner))
    pairs = enumerate(zip(stored.fields, logical.fields, strict=True))
    fields = (_renamed(column.struct[place], old.dtype, new.dtype).alias(new.name) for place, (old, new) in pairs)
    return pl.when(column.is_not_null()).then(pl.struct(fields))


def typed_key(name: str, dtype: pl.DataType) -> pl.Expr:
    key = pl.selectors.by_name(name).as_expr()
    match dtype:
        case pl.Boolean():
            return key == "true"
        case pl.Date():
            return key.str.to_date("%F")
        case pl.Datetime():
            return key.str.to_datetime("%F %T%.f%:z" if dtype.time_zone else "%F %T%.f").cast(dtype)
    return key.cast(dtype)
