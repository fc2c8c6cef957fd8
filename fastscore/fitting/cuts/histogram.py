"""A numeric predictor summed into cells, which are made finer only where a search needs them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.fitting.cuts import buckets
from fastscore.fitting.cuts.cells import BUCKET, LOW, WEIGHT, best_boundary, contenders, split_up
from fastscore.fitting.data.outcome import Floats, Outcome
from fastscore.fitting.readable import Number, readable_cut

SORT_ALL_BELOW = 4096
_GLIMPSE = np.arange(2048) * 0.6180339887498949 % 1  # places spread so that no period in the rows can hide
_WHOLE_RANGE = 4096
_EXACT_FLOATS = 2.0**53
_READ_IN_PLACE: dict[type, Any] = {
    pl.Float64: np.float64,
    pl.Float32: np.float32,
    pl.Int64: np.int64,
    pl.Int32: np.int32,
}

Chunk = tuple[NDArray[np.number], NDArray[np.uint8] | None, int, Floats, float, Floats | None, Floats | None]


class Histogram:
    """The finite values of one column against the outcome less its mean. Searches of any range share one pass."""

    def __init__(
        self, column: pl.Series, outcome: Outcome, weights: Floats | None, counts: Floats | None = None
    ) -> None:
        self._dtype, self._outcome, self._weights, self._counts = column.dtype, outcome, weights, counts
        self._distinct: pl.Series | None = None
        if column.dtype.is_decimal():
            self._count_ranks(column)
            return
        self._count(column)
        if (
            column.dtype.is_integer()
            and len(self.cells)
            and np.abs(self.cells[[0, -1], LOW:BUCKET]).max() >= _EXACT_FLOATS
        ):
            self._count_ranks(column)

    def between(self, low: float, high: float) -> Floats:
        return self.cells[self._span(low, high)]

    def best(self, low: float, high: float, min_leaf: float) -> tuple[Floats, int, float]:
        """The cells from `low` to `high`, the first of them to the right of the exact best cut, and its gain."""
        span = self._span(low, high)
        cells = self.cells[span]
        boundary, gain = best_boundary(cells, min_leaf)
        if len(self._outcome.values) < SORT_ALL_BELOW:
            return cells, boundary, gain
        opened = np.zeros(len(self.cells), np.bool_)
        opened[span] = contenders(cells, min_leaf, gain)
        if opened.any():
            wanted = np.zeros(2**16, np.uint8)
            wanted[self.cells[opened, BUCKET].astype(np.intp)] = 1
            found = [
                buckets.rows_in(values, outcome, center, weights, counts, self._places[part], wanted)
                for part, (values, _, _, outcome, center, weights, counts) in self._chunks
            ]
            self._sort(opened, *map(np.concatenate, zip(*found, strict=True)))
            cells = self.between(low, high)
            boundary, gain = best_boundary(cells, min_leaf)
        return cells, boundary, gain

    def cut(self, below: float, above: float) -> Number:
        """A readable cut between two neighbouring cells."""
        if self._distinct is None:
            return readable_cut(below, above, self._dtype)
        return readable_cut(self._distinct[int(below) - 1], self._distinct[int(above) - 1], self._dtype)

    def _span(self, low: float, high: float) -> slice:
        lows = self.cells[:, LOW]
        return slice(lows.searchsorted(low), lows.searchsorted(high, side="right"))

    def _count_ranks(self, column: pl.Series) -> None:
        """Floats would merge neighbouring decimals or huge integers; their ranks keep them apart."""
        self._distinct = column.drop_nulls().unique().sort()
        self._count(column.rank("dense"))

    def _count(self, column: pl.Series) -> None:
        if len(column) >= SORT_ALL_BELOW:
            self._fill_buckets(column if column.dtype.base_type() in _READ_IN_PLACE else column.cast(pl.Float64))
            return
        x = _floats(column)
        finite = np.isfinite(x)
        weights = np.ones(len(x)) if self._weights is None else self._weights
        self.cells = np.array([[0, 0, 0, 0, -np.inf, np.inf, 0]])
        counts, y = weights if self._counts is None else self._counts, self._outcome.values - self._outcome.mean
        self._sort(np.ones(1, np.bool_), x[finite], y[finite], weights[finite], counts[finite])

    def _fill_buckets(self, column: pl.Series) -> None:
        rows, self._chunks = len(column), list(self._chunks_of(column))
        glimpse = _floats_at(column, (_GLIMPSE * rows).astype(np.int64))
        if self._count_whole(glimpse[np.isfinite(glimpse)]):
            return
        # Rows to sort grow as the square of a bucket's size, so this keeps their share steady. It also fits the cache.
        layout, count = buckets.lay_out(glimpse, min(10 * math.isqrt(rows), 2**15))
        sums, extremes = _aligned_sums(count), np.empty((count, 2))
        extremes[:, 0], extremes[:, 1] = np.inf, -np.inf
        self._places = np.empty(rows, np.uint16)
        for part, chunk in self._chunks:
            buckets.add_rows(*chunk, layout, sums, extremes, self._places[part])
        self.cells = buckets.filled_cells(sums, extremes)

    def _count_whole(self, glimpse: Floats) -> bool:
        """A cell for each value, if all are whole numbers of a narrow range."""
        if not len(glimpse) or (glimpse != glimpse.round()).any() or np.abs(glimpse).max() > _WHOLE_RANGE / 2:
            return False
        sums = _aligned_sums(2 * _WHOLE_RANGE)
        if not all(buckets.add_whole_rows(*chunk, float(-_WHOLE_RANGE), sums) for _, chunk in self._chunks):
            return False
        filled = np.flatnonzero(sums[:, WEIGHT] > 0)
        self.cells = np.column_stack([sums[filled, :LOW], filled - _WHOLE_RANGE, filled - _WHOLE_RANGE, filled])
        return True

    def _chunks_of(self, column: pl.Series) -> Iterator[tuple[slice, Chunk]]:
        start = 0
        for chunk in column.get_chunks():
            part = slice(start, start + len(chunk))
            weights, counts = (None if each is None else each[part] for each in (self._weights, self._counts))
            yield part, (*_buffers(chunk), self._outcome.values[part], self._outcome.mean, weights, counts)
            start = part.stop

    def _sort(self, opened: NDArray[np.bool_], x: Floats, y: Floats, weights: Floats, counts: Floats) -> None:
        self.cells = split_up(self.cells, opened, x, y, weights, counts, np.argsort(x))


def _aligned_sums(count: int) -> Floats:
    """Zeroed rows of four, none of which straddles two cache lines."""
    room = np.zeros(4 * count + 4)
    return room[-room.ctypes.data % 32 // 8 :][: 4 * count].reshape(count, 4)


def _floats(column: pl.Series) -> Floats:
    return column.cast(pl.Float64).to_numpy()


def _floats_at(column: pl.Series, rows: NDArray[np.int64]) -> Floats:
    is_plain = column.dtype.base_type() in _READ_IN_PLACE and column.n_chunks() == 1 and not column.has_nulls()
    return column.to_numpy().take(rows).astype(np.float64) if is_plain else _floats(column.gather(rows)).copy()


def _buffers(chunk: pl.Series) -> tuple[NDArray[np.number], NDArray[np.uint8] | None, int]:
    """A chunk's own memory: its values, its bitmap if it has nulls, and the bitmap's first bit."""
    if not chunk.has_nulls():
        return chunk.to_numpy(), None, 0
    array = chunk.to_arrow()
    bitmap, data = array.buffers()
    values = np.frombuffer(data, _READ_IN_PLACE[chunk.dtype.base_type()], array.offset + len(array))
    return values[array.offset :], np.frombuffer(bitmap, np.uint8), array.offset
