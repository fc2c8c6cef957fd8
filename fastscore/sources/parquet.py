"""Scanning Parquet files of one schema, with their Hive keys as text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from fastscore.sources.files import Keys, SourceFile
from fastscore.sources.hive import polars_reads_keys
from fastscore.sources.options import ReadOptions
from fastscore.sources.stores import polars_access

# A table's schema can move on after a file was written.
_EVOLVED: dict[str, Any] = {
    "missing_columns": "insert",
    "extra_columns": "ignore",
    "cast_options": pl.ScanCastOptions(
        integer_cast="upcast",
        float_cast="upcast",
        datetime_cast=("nanosecond-downcast", "convert-timezone"),
        missing_struct_fields="insert",
        categorical_to_string="allow",
    ),
}


# Polars works through each file by itself, and below about this many rows its cost per step outweighs the work.
_SMALL_FILE_ROWS = 20_000
_FEW_FILES = 16
_BATCH_ROWS = 100_000


def scan_parquet(files: Sequence[SourceFile], read: ReadOptions) -> pl.LazyFrame:
    rows = _scan_with_keys(files, read)
    return _in_large_batches(rows) if _are_small(files) else rows


def _are_small(files: Sequence[SourceFile]) -> bool:
    return len(files) > _FEW_FILES and sum(file.rows or 0 for file in files) < _SMALL_FILE_ROWS * len(files)


def _in_large_batches(rows: pl.LazyFrame) -> pl.LazyFrame:
    def source(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        wanted = rows if limit is None else rows.head(limit)
        wanted = wanted if predicate is None else wanted.filter(predicate)
        wanted = wanted.select(pl.selectors.by_name(columns)) if columns else wanted
        return (batch.rechunk() for batch in wanted.collect_batches(chunk_size=_BATCH_ROWS))

    return register_io_source(source, schema=rows.collect_schema(), is_pure=True)


def _scan_with_keys(files: Sequence[SourceFile], read: ReadOptions) -> pl.LazyFrame:
    """No expression touches a stored column here, so text reaches the engine still dictionary-coded."""
    first = files[0]
    stored = first.schema or pl.Schema()
    if first.keys and not any(name in stored for name in first.key_names) and all(map(polars_reads_keys, files)):
        return scan_stored(files, read, first.key_names)
    partitions = groupby(files, key=lambda file: file.keys)
    return pl.concat([with_keys(scan_stored(list(group), read), keys) for keys, group in partitions])


def scan_stored(files: Sequence[SourceFile], read: ReadOptions, keys: Sequence[str] = ()) -> pl.LazyFrame:
    return pl.scan_parquet(
        [file.path for file in files],
        glob=False,
        schema=files[0].schema,
        hive_partitioning=bool(keys),
        hive_schema=dict.fromkeys(keys, pl.String) or None,
        **polars_access(files[0].path, read.get("storage_options")),
        **(_EVOLVED if files[0].kind == "delta" else {}),
    )


def with_keys(frame: pl.LazyFrame, keys: Keys) -> pl.LazyFrame:
    """The folder's spelling replaces a stored column of the same name, as in Spark."""
    return frame.with_columns(pl.lit(value, pl.String).alias(name) for name, value in keys) if keys else frame
