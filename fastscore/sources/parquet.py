"""Parquet files of one schema, with their Hive keys as text."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, ClassVar

import polars as pl

from fastscore.parquet import checksums
from fastscore.sources import arrow_parquet
from fastscore.sources.failures import READ_ERRORS, unreadable
from fastscore.sources.files import SourceFile, Wanted
from fastscore.sources.hive import polars_reads_keys, with_keys
from fastscore.sources.options import ReadOptions
from fastscore.sources.outline import outlines
from fastscore.sources.plugin import scan_batches
from fastscore.sources.stores import polars_access
from fastscore.sources.systems import open_stored

# Polars works through each file by itself, and below about this many rows its cost per step outweighs the work.
_SMALL_FILE_ROWS = 20_000
_FEW_FILES = 16
_BATCH_ROWS = 100_000
_WIDE_ROW = 1000  # decoded bytes
LARGEST_GROUP = 256 << 20  # decoded bytes; Polars holds dozens of batches at a time, however wide their rows
_LONGEST_GROUP = 1 << 30  # of one row group of narrow rows, which pyarrow takes several times as long to read


@dataclass(frozen=True)
class Parquet:
    version: ClassVar[None] = None

    def describe(self, files: Sequence[SourceFile], read: ReadOptions) -> Iterable[SourceFile]:
        for file, outline in zip(files, outlines(files, read), strict=True):
            yield replace(file, schema=outline.schema, rows=outline.rows, outline=outline)

    def scan(self, files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
        return scan_parquet(files, pl.Schema(files[0].schema), wanted.decoded, read)


def scan_parquet(
    files: Sequence[SourceFile], schema: pl.Schema, decoded: Collection[str] | None, read: ReadOptions, **casts: Any
) -> pl.LazyFrame:
    """No expression touches a stored column here, so text reaches the engine still dictionary-coded."""
    keys = files[0].key_names
    if any(_needs_arrow(file, decoded, read) for file in files):
        return scan_batches(partial(_arrow_batches, files, schema, read), schema | dict.fromkeys(keys, pl.String()))
    scan = partial(pl.scan_parquet, glob=False, schema=schema, **casts)
    scan = partial(scan, **polars_access(files[0].path, read.get("storage_options")))
    if keys and not any(name in schema for name in keys) and all(map(polars_reads_keys, files)):
        rows = scan([file.path for file in files], hive_partitioning=True, hive_schema=dict.fromkeys(keys, pl.String))
    else:
        rows = pl.concat(
            with_keys(scan([file.path for file in group], hive_partitioning=False), partition)
            for partition, group in groupby(files, key=lambda file: file.keys)
        )
    are_small = len(files) > _FEW_FILES and sum(file.rows or 0 for file in files) < _SMALL_FILE_ROWS * len(files)
    return scan_batches(partial(_large_batches, rows), rows.collect_schema()) if are_small else rows


def verify_checksums(file: SourceFile, columns: Collection[str] | None, read: ReadOptions) -> None:
    try:
        with open_stored(file.path, file.size, read.get("storage_options")) as stored:
            checksums.verify(stored, columns)
    except READ_ERRORS as error:
        raise unreadable(file, error, read) from None


def wide_groups(file: SourceFile, decoded: Collection[str] | None, read: ReadOptions) -> list[tuple[int, int]]:
    """The rows of each row group, and the decoded bytes of these columns in it. None unless the file may be wide."""
    outline = file.outline
    if outline is None or outline.largest_group <= min(LARGEST_GROUP, _WIDE_ROW * max(outline.group_rows, default=0)):
        return []
    with open_stored(file.path, file.size, read.get("storage_options")) as stored:
        return arrow_parquet.group_sizes(stored, decoded)


def _needs_arrow(file: SourceFile, decoded: Collection[str] | None, read: ReadOptions) -> bool:
    assert file.outline
    if file.outline.by_arrow or file.outline.largest_group * len(file.outline.group_rows) <= LARGEST_GROUP:
        return file.outline.by_arrow
    groups = wide_groups(file, decoded, read)
    wide_bytes = sum(size for rows, size in groups if size > _WIDE_ROW * rows)
    return wide_bytes > LARGEST_GROUP or any(size > _LONGEST_GROUP for _, size in groups)


def _large_batches(rows: pl.LazyFrame, columns: list[str]) -> Iterator[pl.DataFrame]:
    wanted = rows.select(pl.selectors.by_name(columns))
    return (batch.rechunk() for batch in wanted.collect_batches(chunk_size=_BATCH_ROWS))


def _arrow_batches(
    files: Sequence[SourceFile], schema: pl.Schema, read: ReadOptions, columns: list[str]
) -> Iterator[pl.DataFrame]:
    for file in files:
        assert file.outline
        own, keys = file.outline.schema, dict(file.keys)
        present = [name for name in columns if name in own and name not in keys]
        constants = [
            pl.lit(keys.get(name), pl.String if name in keys else schema[name]).alias(name)
            for name in columns
            if name not in present
        ]
        try:
            with open_stored(file.path, file.size, read.get("storage_options")) as stored:
                for batch in arrow_parquet.batches(stored, present or own.names()[:1], file.outline.int96_unit):
                    typed = (batch[name].cast(schema[name]) for name in present)
                    yield batch.with_columns(*typed, *constants)[columns]
        except READ_ERRORS as error:
            raise unreadable(file, error, read) from None
