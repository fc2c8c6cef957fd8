"""Parquet through pyarrow: for files that Polars cannot open, and row groups too large to decode at once."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, cast

import polars as pl

from fastscore.errors import DataError
from fastscore.parquet.footer import Footer, Stored, footer_bytes
from fastscore.parquet.structs import FOOTER_WITH_SIZES, MalformedError

VALUE_BYTES = 16  # the most that a value takes in memory, beyond its bytes in a page
_BATCH_BYTES = 12 << 20
_COLUMN_BYTES = 16 << 10  # in a shorter batch, the time would go to handing each column over
_BATCH_ROWS = 100_000


def group_sizes(stored: Stored, columns: Collection[str] | None) -> list[tuple[int, int]]:
    """The rows of each row group, and roughly the bytes of these columns (default: all) once decoded."""
    footer = Footer(footer_bytes(stored), FOOTER_WITH_SIZES)

    def size(chunk: Any) -> int:
        spelt_out = chunk.size_statistics and chunk.size_statistics.unencoded_bytes
        return int(max(chunk.uncompressed_size, spelt_out or 0, VALUE_BYTES // 2 * chunk.values))

    return [(group.rows, sum(size(chunk) for _, chunk in footer.chunks(group, columns))) for group in footer.row_groups]


def schema_of(stored: Stored) -> pl.Schema:
    with _opened(stored, "us") as file:
        return _frame(file.schema_arrow.empty_table()).schema


def batches(stored: Stored, columns: Sequence[str], unit: str) -> Iterator[pl.DataFrame]:
    """A few megabytes at a time. `unit` is that of INT96 timestamps."""
    widest = max((size / rows for rows, size in group_sizes(stored, columns)), default=0)
    rows = max(1, min(_BATCH_ROWS, int(max(_BATCH_BYTES, _COLUMN_BYTES * len(columns)) / max(widest, 1))))
    with _opened(stored, unit, len(columns)) as file:
        for group in range(file.num_row_groups):
            # A name with a dot also brings any nested field of that path.
            yield from (_frame(batch)[list(columns)] for batch in file.iter_batches(rows, [group], columns))


def timestamp_unit(path: str, stored: Stored, columns: Sequence[str]) -> Literal["us", "ns"]:
    """The unit that holds every value of these INT96 columns."""
    has_nanoseconds = is_far = False
    for micro, nano in zip(batches(stored, columns, "us"), batches(stored, columns, "ns"), strict=True):
        for coarse, fine in zip(_instants(micro), _instants(nano), strict=True):
            has_nanoseconds |= (coarse * 1000 != fine).any()  # far dates wrap alike on both sides
            is_far |= (coarse.abs() > 2**63 // 1000).any()
    if has_nanoseconds and is_far:
        raise DataError(
            f"{path}: its INT96 timestamps ({', '.join(columns)}) have both nanoseconds and years outside 1677 to "
            "2262, and no type holds both. Write them in microseconds."
        )
    return "ns" if has_nanoseconds else "us"


def _instants(frame: pl.DataFrame) -> Iterator[pl.Series]:
    for column in frame:
        if column.dtype == pl.Datetime:
            yield column.to_physical()
        elif column.dtype == pl.Struct:
            yield from _instants(column.struct.unnest())
        elif column.dtype.is_nested():
            yield from _instants((column.map.entries() if column.dtype == pl.Map else column).explode().to_frame())


def _frame(table: Any) -> pl.DataFrame:
    return cast(pl.DataFrame, pl.from_arrow(table))


@contextmanager
def _opened(stored: Stored, unit: str, columns: int = 1) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffer = min(max(8 * stored.block // columns, 1 << 14), 1 << 20)  # each column has its own
    options = {"buffer_size": buffer, "pre_buffer": False, "arrow_extensions_enabled": False}
    try:
        with pq.ParquetFile(_Seekable(stored), coerce_int96_timestamp_unit=unit, **options) as file:
            yield file
    except pa.ArrowException as error:
        raise MalformedError(str(error)) from None


class _Seekable(io.RawIOBase):
    def __init__(self, stored: Stored) -> None:
        self._stored, self._place = stored, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._stored.size)[whence]
        return self._place

    def read(self, size: int = -1) -> bytes:
        data = self._stored.read(self._place, min(size, self._stored.size - self._place))
        self._place += len(data)
        return data
