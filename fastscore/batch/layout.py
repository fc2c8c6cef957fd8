"""The output's columns and folders, settled from all the inputs before any row is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from fastscore import sources
from fastscore.batch import hive, kept
from fastscore.batch.job import Job
from fastscore.errors import UsageError, naming_file
from fastscore.sources import SourceFile
from fastscore.sources.hive import key_root, keys_of
from fastscore.sources.outline import StoredType
from fastscore.sources.widening import widened


class Storage(Protocol):
    """What a destination can hold."""

    special_types: bool
    """Whether it takes any Parquet type."""

    def storable(self, schema: pl.Schema) -> pl.Schema:
        """The types that the columns are cast to before they are written."""


@dataclass(frozen=True)
class Layout:
    schema: pl.Schema  # of every part, so that readers given only the folder find one schema
    keys: pl.Schema  # the partition columns, which folder names hold
    copied: Mapping[str, StoredType] = field(default_factory=dict)  # the columns that are neither decoded nor encoded

    def conform(self, rows: pl.LazyFrame, found: pl.Schema, extra: Sequence[str] = ()) -> pl.LazyFrame:
        """The parts' columns that are not copied, then the `extra` ones as text. Sinks write an Enum as text."""
        coded = {
            name: dtype for name, dtype in found.items() if dtype == pl.Enum and self.schema.get(name) == pl.String
        }
        wanted = {**self.schema, **coded, **dict.fromkeys(extra, pl.String())}
        return rows.select(
            widened(name, found.get(name), dtype) for name, dtype in wanted.items() if name not in self.copied
        )


def layout_of(job: Job, files: Sequence[SourceFile], out: str, file_format: str | None, storage: Storage) -> Layout:
    """Plan the cards against each distinct schema, so that any fault is found now."""
    keys = [] if file_format else list(job.partition_by or _shared_keys(files))
    schemas = {}
    for file in {repr((file.schema or file.path, file.key_names)): file for file in _firsts(files)}.values():
        lazy = job.scan([file])
        with naming_file(file.path):
            schema = job.scored(lazy, [file], keys).schema
        for name in keys:
            if name not in schema:
                raise UsageError(f"--partition-by {name}: neither {file.path} nor the scores have that column.")
        schemas[file.path] = schema
    whole = sources.widen(schemas)
    # Columns that only later files have still come before the outputs.
    outputs = set(schema) - set(lazy.collect_schema() if job.keep is None else job.keep)
    whole.update({name: pl.String() for name in outputs if whole[name] == pl.Enum})
    columns = {name: whole[name] for name in sorted(whole, key=outputs.__contains__) if name not in keys}
    if not columns:
        raise UsageError("--partition-by leaves no column for the files. Name fewer.")
    for name in job.partition_by:
        hive.check_key(name, whole[name])
    if file_format in ("csv", "xlsx"):
        _check_flat(columns, file_format)
    named = _keys_named_by(out, keys, files)
    schema = storage.storable(pl.Schema(columns))
    copied = {}
    if file_format in (None, "parquet"):
        inputs = pl.Schema({name: dtype for name, dtype in schema.items() if name not in outputs})
        copied = {} if job.partition_by else kept.copyable(files, inputs, special_types=storage.special_types)
        kept.report_lost_types(files, pl.Schema({name: inputs[name] for name in inputs if name not in copied}))
        if file_format:
            kept.refuse_mixed_calendars(job, files, inputs)
    return Layout(schema, pl.Schema({name: whole[name] for name in keys if name not in named}), copied)


def _firsts(files: Sequence[SourceFile]) -> list[SourceFile]:
    return [run[0] for run in sources.runs(files)]


def _shared_keys(files: Sequence[SourceFile]) -> list[str]:
    """A key that only some files have becomes an ordinary column, as readers want folders of one depth."""
    shapes = {file.key_names for file in files}
    return [name for name in files[0].key_names if all(name in shape for shape in shapes)]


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
