"""Writing staged files. Every setting of the output's encoding is here."""

import io
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import polars as pl

from fastscore.batch.pieces import Part
from fastscore.batch.workbook import write_workbook
from fastscore.saving import flush
from fastscore.sources.files import is_url
from fastscore.sources.stores import PARALLEL_REQUESTS, polars_access
from fastscore.sources.systems import system_of
from fastscore.sources.text.output import spreadsheet_safe

PARQUET: dict[str, Any] = {"compression": "snappy", "statistics": True}
_FEW_COLUMNS, _LONG_GROUP = 8, 250_000  # narrow rows are written faster in longer row groups than Polars' own
_FILE = "__fastscore_file__"


@dataclass(frozen=True)
class Sink:
    folder: str
    # Out of the repr, which Dask logs when a task fails.
    storage_options: dict[str, str] | None = field(repr=False)
    schema: pl.Schema
    file_format: str | None = None  # set when the one file written is all of OUT

    def stream(self, rows: pl.LazyFrame) -> Part:
        """Write a file, and find out how many rows it took."""
        name = _new_name()
        path = f"{self.folder}/{name}"
        if self.file_format == "csv":
            return self.finished(name, self._stream_csv(rows, path))
        if self.file_format == "xlsx":
            return self.finished(name, write_workbook(rows, path))
        metadata = _footer(*self.schema.items())
        group = _LONG_GROUP if len(self.schema) <= _FEW_COLUMNS else None
        return self.finished(name, self._sink_parquet(rows, path, metadata=metadata, row_group_size=group)[name])

    def write_each(self, frames: Sequence[pl.DataFrame]) -> list[Part]:
        """A file for each frame, from one query: a query apiece would cost more than a small file's rows."""
        if not frames:
            return []
        names = [_new_name() for _ in frames]
        numbers = pl.int_range(len(frames), dtype=pl.UInt32).repeat_by(pl.Series(list(map(len, frames))))
        target = pl.PartitionBy(
            self.folder,
            key=_FILE,
            include_key=False,
            file_path_provider=lambda file: names[file.partition_keys.item()],
            approximate_bytes_per_file=None,
        )
        numbered = pl.concat(frames, rechunk=True).with_columns(numbers.explode().alias(_FILE))
        rows = self._sink_parquet(numbered.lazy(), target, metadata=_footer(*self.schema.items()))
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            return list(pool.map(self.finished, names, [rows[name] for name in names]))

    def finished(self, name: str, rows: int) -> Part:
        """A file counts as written only once a power cut could not lose it."""
        path = f"{self.folder}/{name}"
        if not is_url(path):
            flush(path)
        entry = system_of(path, self.storage_options).file(path)
        return Part(name, {}, rows, entry.size if entry else -1)

    def scan(self, *names: str) -> pl.LazyFrame:
        paths = [f"{self.folder}/{name}" for name in names]
        return pl.scan_parquet(paths, glob=False, hive_partitioning=False, **self._access)

    def _sink_parquet(self, rows: pl.LazyFrame, target: str | pl.PartitionBy, **options: Any) -> Counter[str]:
        """The number of rows that the writer put in each file."""
        written = Counter[str]()

        def count(sunk: Any) -> None:
            written.update({file.path.rpartition("/")[2]: file.num_rows for file in sunk.paths})

        rows.sink_parquet(target, engine="streaming", sinked_paths_callback=count, **options, **PARQUET, **self._access)
        return written

    def _stream_csv(self, rows: pl.LazyFrame, path: str) -> int:
        """The rows are counted, and their formulas defused, on their way to the writer."""
        heights = []

        def counted_and_safe(batch: pl.DataFrame) -> pl.DataFrame:
            heights.append(batch.height)
            return spreadsheet_safe(batch)

        schema = spreadsheet_safe(pl.DataFrame(schema=self.schema)).schema
        safe = rows.map_batches(counted_and_safe, schema=schema, streamable=True)
        safe.sink_csv(path, engine="streaming", **self._access)
        return sum(heights)

    @property
    def _access(self) -> dict[str, Any]:
        return dict(polars_access(self.folder, self.storage_options))


@lru_cache(maxsize=8)
def _footer(*columns: tuple[str, pl.DataType]) -> dict[str, str]:
    """Parquet stores an Enum as dictionary-coded text, so this entry alone decides what type readers see."""
    empty = io.BytesIO()
    pl.DataFrame(schema=columns).write_parquet(empty)
    return pl.read_parquet_metadata(io.BytesIO(empty.getvalue()))


def _new_name() -> str:
    """Unique, so that a worker which was given up for dead cannot touch its successor's files.

    It has no suffix, so that a reader's `**/*.parquet` over OUT's parent does not find it.
    """
    return os.urandom(12).hex()
