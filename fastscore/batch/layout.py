"""The output's columns and folders, settled from all the inputs before any row is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

import polars as pl

from fastscore import sources
from fastscore.batch import hive, kept
from fastscore.batch.job import Job
from fastscore.batch.shape import Shape, key_type, shared_keys
from fastscore.engine import column
from fastscore.errors import UsageError, naming_file
from fastscore.sources import SourceFile
from fastscore.sources.files import is_catalog_address
from fastscore.sources.hive import key_root, keys_of
from fastscore.sources.outline import StoredType
from fastscore.sources.widening import fitted, widened

KEY = "__fastscore_key__"  # starts the name of a column that holds a partition key as text


_WRITTEN = ("parquet", "csv", "xlsx")


def format_of_out(out: str) -> str | None:
    """The format of an OUT that is one file, or None for a directory or a table."""
    if is_catalog_address(out):
        return None
    return "csv" if out == "-" else next((name for name in _WRITTEN if out.lower().endswith(f".{name}")), None)


class Storage(Protocol):
    """What a destination can hold."""

    special_types: bool
    """Whether it takes any Parquet type."""
    key_style: Literal["folder", "log", "column"]
    """Where a key's value lies: as text in a folder's name, typed in a log, or in the files as well."""

    def storable(self, schema: pl.Schema) -> pl.Schema:
        """The types that the columns are cast to before they are written."""


@dataclass(frozen=True)
class Layout:
    schema: pl.Schema  # of every part, so that readers given only the folder find one schema
    keys: pl.Schema  # the partition columns
    copied: Mapping[str, StoredType] = field(default_factory=dict)  # the columns that are neither decoded nor encoded
    shape: Shape | None = None  # of the table that the rows must fit
    computed: frozenset[str] = frozenset()  # the cards' columns

    def conform(self, rows: pl.LazyFrame, found: pl.Schema, *, with_keys: bool) -> pl.LazyFrame:
        """The parts' columns that are not copied, then the keys as text. Sinks write an Enum as text."""

        def cast(name: str, dtype: pl.DataType) -> pl.Expr:
            own = found.get(name)
            if own == pl.Enum and dtype == pl.String:
                return column(name)
            if self.shape or own == pl.String:  # a key that is given a type
                return fitted(name, own, dtype)
            return widened(name, own, dtype)

        derived = self.shape.derived if self.shape else {}
        keys = {name: dtype for name, dtype in self.keys.items() if with_keys and name not in derived}
        rows = rows.select(
            *(cast(name, dtype) for name, dtype in self.schema.items() if name not in self.copied),
            *(cast(name, dtype).cast(pl.String).alias(KEY + name) for name, dtype in keys.items()),
        )
        return rows.with_columns(key.cast(pl.String).alias(KEY + name) for name, (_, key) in derived.items())

    def partition_of(self, file: SourceFile) -> dict[str, str | None]:
        values = dict(file.keys)
        return {
            name: str(int(value)) if (value := values[name]) and dtype.is_integer() else value
            for name, dtype in self.keys.items()
        }


def layout_of(
    job: Job, files: Sequence[SourceFile], out: str, storage: Storage, shape: Shape | None, *, must_fit: bool
) -> Layout:
    """Plan the cards against each distinct schema, so that any fault is found now.

    Unless the rows `must_fit` the `shape` of the table at OUT, it only keeps the types of its keys.
    """
    file_format, table = format_of_out(out), shape if must_fit else None
    keys = [] if file_format else list(job.partition_by or shared_keys(files))
    named = _keys_named_by(out, keys, files)
    keys = [name for name in keys if name not in named] if table is None else list(table.keys)
    whole, outputs = _columns(job, files, [*named, *(job.partition_by or keys)])
    for name in job.partition_by if storage.key_style != "column" else ():
        hive.check_key(name, whole[name])
    if storage.key_style != "folder":
        for name in (name for name in keys if name in shared_keys(files) and whole[name] == pl.String):
            whole[name] = key_type(name, files, shape.schema.get(name) if shape else None, must=table is not None)
    if table:
        table.check({name: dtype for name, dtype in whole.items() if name not in named}, outputs)
        whole = {**table.schema, **{name: pl.Int32() for name in table.derived}}
    unstored = {*named, *(table.derived if table else ())} | set(keys if storage.key_style != "column" else ())
    columns = {name: dtype for name, dtype in whole.items() if name not in unstored}
    if not columns:
        raise UsageError("--partition-by leaves no column for the files. Name fewer.")
    if file_format in ("csv", "xlsx"):
        _check_flat(columns, file_format)
    schema, copied = storage.storable(pl.Schema(columns)), {}
    if file_format in (None, "parquet"):
        inputs = pl.Schema({name: schema[name] for name in schema if job.keeps(name) and name not in outputs})
        if not (job.partition_by or job.only):
            copied = kept.copyable(files, inputs, special_types=storage.special_types)
        kept.report_lost_types(files, pl.Schema({name: inputs[name] for name in inputs if name not in copied}))
        if file_format:
            kept.refuse_mixed_calendars(job, files, inputs)
    return Layout(schema, pl.Schema({name: whole[name] for name in keys}), copied, table, frozenset(outputs))


def _columns(job: Job, files: Sequence[SourceFile], keys: Sequence[str]) -> tuple[dict[str, pl.DataType], set[str]]:
    """The type of each column, with the keys, and which are the cards' outputs."""
    schemas = {}
    for file in {repr((file.schema or file.path, file.key_names)): file for file in _firsts(files)}.values():
        lazy = job.scan([file])
        with naming_file(file.path):
            schema = job.scored(lazy, [file], keys).schema
        for name in keys:
            if name not in schema:
                raise UsageError(
                    f"OUT is to be partitioned by {name}, but neither {file.path} nor the scores have that column."
                )
        schemas[file.path] = schema
    whole = sources.widen(schemas)
    outputs = set(schema) - set(
        lazy.collect_schema() if job.keep is None else [*job.keep, *(set(keys) & set(lazy.collect_schema()))]
    )
    whole.update({name: pl.String() for name in outputs if whole[name] == pl.Enum})
    # Columns that only later files have still come before the outputs.
    return {name: whole[name] for name in sorted(whole, key=outputs.__contains__)}, outputs


def _firsts(files: Sequence[SourceFile]) -> list[SourceFile]:
    return [run[0] for run in sources.runs(files)]


def _keys_named_by(out: str, keys: Sequence[str], files: Sequence[SourceFile]) -> list[str]:
    """The keys that OUT's own name spells, as in `run lake/day=1 -o scores/day=1`."""
    folder = "/" + out.rstrip("/")
    named = [key for key in keys_of(folder, key_root(folder)) if key[0] in keys]
    for name, value in named:
        if any((name, value) not in file.keys for file in files):
            raise UsageError(
                f"OUT says {name}={value}, but not every input lies in that partition. Choose another OUT."
            )
    return [name for name, _ in named]


def _check_flat(columns: dict[str, pl.DataType], file_format: str) -> None:
    for name, dtype in columns.items():
        if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object):
            raise UsageError(
                f"{file_format.upper()} cannot hold the column {name!r} ({dtype}). "
                "Leave it out with --keep, or write Parquet."
            )
