"""Writing staged files. Every setting of the output's encoding is here."""

import io
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import polars as pl

from fastscore.batch.pieces import Part
from fastscore.batch.workbook import write_workbook
from fastscore.parquet.key_values import ARROW_SCHEMA, Calendar
from fastscore.saving import flush, start_flush, steady_writer
from fastscore.sources.files import is_url
from fastscore.sources.stores import PARALLEL_REQUESTS, polars_access, uploading
from fastscore.sources.systems import system_of
from fastscore.sources.text.output import as_csv, quoted, spreadsheet_safe

PARQUET: dict[str, Any] = {"compression": "snappy", "statistics": True}
_FEW_COLUMNS, _LONG_GROUP = 8, 250_000  # narrow rows are written faster in longer row groups than Polars' own
_GROUP_BYTES = 48 << 20  # decoded; the writer holds several row groups at a time
_USUAL_GROUP = 122_880
LINES = "__fastscore_lines__"  # a column of ready lines of CSV, which stands for the input's own columns
_FILE = "__fastscore_file__"


@dataclass(frozen=True)
class Sink:
    folder: str
    # Out of the repr, which Dask logs when a task fails.
    storage_options: dict[str, str] | None = field(repr=False)
    schema: pl.Schema
    file_format: str | None = None  # set when the one file written is all of OUT
    holds_keys: bool = False  # whether the files hold their partition columns
    calendar: Calendar = ()  # of the rows' dates
    row_bytes: float = 0  # decoded, if rows are wide

    @property
    def arrow_schema(self) -> bytes:
        return _arrow_schema(*self.schema.items()).encode()

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    @contextmanager
    def create(self) -> Iterator[tuple[str, Callable[[bytes], object]]]:
        """A new file's name, and what writes its bytes."""
        path = self.path(name := _new_name())
        with uploading(path, self.storage_options) if is_url(path) else steady_writer(path) as write:
            yield name, write

    def stream(self, rows: pl.LazyFrame) -> Part:
        """Write a file, and find out how many rows it took."""
        path = self.path(name := _new_name())
        if self.file_format == "csv":
            return self.finished(name, self._stream_csv(rows, path))
        if self.file_format == "xlsx":
            return self.finished(name, write_workbook(rows, path))
        return self.finished(name, self._sink_parquet(rows, path)[name])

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
        rows = self._sink_parquet(numbered.lazy(), target)
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            return list(pool.map(self.finished, names, [rows[name] for name in names]))

    def finished(self, name: str, rows: int) -> Part:
        """A file counts as written only once a power cut could not lose it."""
        path = self.path(name)
        if not is_url(path):
            flush(path)
        entry = system_of(path, self.storage_options).file(path)
        return Part(name, {}, rows, entry.size if entry else -1)

    def scan(self, *names: str) -> pl.LazyFrame:
        return pl.scan_parquet(list(map(self.path, names)), glob=False, hive_partitioning=False, **self._access)

    def _sink_parquet(self, rows: pl.LazyFrame, target: str | pl.PartitionBy) -> Counter[str]:
        """The number of rows that the writer put in each file."""
        written = Counter[str]()

        def count(sunk: Any) -> None:
            written.update({PurePath(file.path).name: file.num_rows for file in sunk.paths})

        group = _LONG_GROUP if len(self.schema) <= _FEW_COLUMNS else _USUAL_GROUP
        rows.sink_parquet(
            target,
            engine="streaming",
            row_group_size=max(1, min(group, int(_GROUP_BYTES / max(self.row_bytes, 1)))),
            metadata={key: value.decode() for key, value in (*self.calendar, (ARROW_SCHEMA, self.arrow_schema))},
            sinked_paths_callback=count,
            **PARQUET,
            **self._access,
        )
        return written

    def _stream_csv(self, rows: pl.LazyFrame, path: str) -> int:
        """The rows are counted, and their formulas defused, on their way to the writer."""
        heights, has_lines = [], LINES in rows.collect_schema()
        # The lines hold the first columns, and so does their one name.
        names = as_csv(pl.DataFrame({"name": self.schema.names()})).to_list()
        cut = len(names) - len(rows.collect_schema()) + 1
        header = [",".join(names[:cut]), *names[cut:]]

        def counted_and_safe(batch: pl.DataFrame) -> pl.DataFrame:
            heights.append(batch.height)
            if not is_url(path):
                start_flush(path)
            if not has_lines:
                return spreadsheet_safe(batch)
            columns = [batch[LINES], *quoted(spreadsheet_safe(batch.drop(LINES)))]
            return pl.DataFrame([column.alias(name) for column, name in zip(columns, header, strict=True)])

        schema = counted_and_safe(pl.DataFrame(schema=rows.collect_schema())).schema
        safe = rows.map_batches(counted_and_safe, schema=schema, streamable=True)
        safe.sink_csv(path, engine="streaming", quote_style="never" if has_lines else "necessary", **self._access)
        return sum(heights)

    @property
    def _access(self) -> dict[str, Any]:
        return dict(polars_access(self.folder, self.storage_options))


def encoded(rows: pl.DataFrame) -> bytes:
    """A Parquet file of one row group."""
    file = io.BytesIO()
    rows.write_parquet(file, row_group_size=max(rows.height, 1), **PARQUET)
    return file.getvalue()


@lru_cache(maxsize=8)
def _arrow_schema(*columns: tuple[str, pl.DataType]) -> str:
    """Parquet stores an Enum as dictionary-coded text, so this entry alone decides what type readers see."""
    return pl.read_parquet_metadata(io.BytesIO(encoded(pl.DataFrame(schema=columns))))[ARROW_SCHEMA]


def _new_name() -> str:
    """Unique, so that a worker which was given up for dead cannot touch its successor's files.

    It has no suffix, so that a reader's `**/*.parquet` over OUT's parent does not find it.
    """
    return os.urandom(12).hex()
