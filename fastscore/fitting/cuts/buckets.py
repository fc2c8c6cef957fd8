"""Kernels that sum a column into buckets of rising value, in one pass and without sorting it."""

import numpy as np
from numpy.typing import NDArray

from fastscore.fitting.cuts.cells import BUCKET, HIGH, LOW, WEIGHT
from fastscore.fitting.cuts.lanes import add_at
from fastscore.fitting.data.outcome import Floats
from fastscore.jit import kernel

# A binade holds the floats of one sign and exponent: their 12 leading bits. These two hold infinities and NaN.
_BINADES = 4096
_NOT_FINITE = (2047, 4095)
_BLOCK = 1024  # Rows that stay in the first-level cache.
_MARGIN = 1e-6
_U1, _U2, _U3, _U4, _U7 = map(np.uint64, (1, 2, 3, 4, 7))


@kernel
def _binade(x: float) -> np.uint64:
    return np.float64(x).view(np.uint64) >> np.uint64(52)


@kernel
def _bit(bitmap: NDArray[np.uint8], at: np.uint64) -> np.uint64:
    return np.uint64(bitmap[at >> _U3] >> (at & _U7)) & _U1


@kernel
def lay_out(glimpse: Floats, buckets: int) -> tuple[Floats, int]:
    """Share out buckets among the binades as a glimpse of the column does its rows.

    Equal widths would put a heavy-tailed column in a few buckets; widths that are equal within a binade do not.
    Returns each binade's (origin, buckets per unit, first bucket, last bucket), and the number of buckets.
    Bucket 0 takes what is not finite. A misleading glimpse costs time, never exactness.
    """
    seen, low, high = np.zeros(_BINADES), np.zeros(_BINADES), np.zeros(_BINADES)
    for value in glimpse:
        x = value + 0.0  # -0.0 becomes 0.0
        binade = _binade(x)
        low[binade] = min(low[binade], x) if seen[binade] else x
        high[binade] = max(high[binade], x) if seen[binade] else x
        seen[binade] += 1
    finite = max(len(glimpse) - seen[_NOT_FINITE[0]] - seen[_NOT_FINITE[1]], 1.0)

    layout = np.zeros((_BINADES, 4))
    spare = 1  # A run of binades that the glimpse never saw shares one bucket.
    for rank in range(1, _BINADES - 1):
        rising = _BINADES - 1 - rank if rank < _BINADES // 2 else rank - _BINADES // 2
        first = last = spare
        if seen[rising]:
            width = high[rising] - low[rising]
            share = 2 + int(buckets * seen[rising] / finite) if width else 0
            first, last, spare = spare + 1, spare + 1 + share, spare + 2 + share
            layout[rising, 0] = low[rising]
            layout[rising, 1] = (share - 1 + 2 * _MARGIN) / width if width else 0.0
        # The margins give the lowest and highest value a bucket each, as floors and caps pile rows up there.
        layout[rising, 2], layout[rising, 3] = first + 1 - _MARGIN, last
    return layout, spare + 1


@kernel
def add_rows(
    values: NDArray[np.number],
    valid: NDArray[np.uint8] | None,
    offset: int,
    outcome: Floats,
    center: float,
    weights: Floats | None,
    counts: Floats | None,
    layout: Floats,
    sums: Floats,
    extremes: Floats,
    places: NDArray[np.uint16],
) -> None:
    """Add rows to their buckets' (weight, sum, squares, rows) and (low, high), and note each row's bucket in `places`.

    `valid` is Arrow's bitmap, from bit `offset`, so that a column with nulls is read where it lies.
    Indices are unsigned and tables flat, which spares a test for negative indices and a multiplication.
    """
    table, flat_sums, flat_extremes = layout.ravel(), sums.ravel(), extremes.ravel()
    for start in range(0, len(values), _BLOCK):
        block = range(np.uint64(start), np.uint64(min(start + _BLOCK, len(values))))
        # Two short loops overlap better than one long one, and the second knows its addresses early.
        for row in block:
            x = np.float64(values[row]) + 0.0
            at = _binade(x) * _U4
            first, last = table[at + _U2], table[at + _U3]
            position = (x - table[at]) * table[at + _U1] + first
            position = position if position > first else first  # NaN fails the test too.
            bucket = np.uint64(np.int64(position if position < last else last))
            if valid is not None:
                bucket *= _bit(valid, row + np.uint64(offset))
            places[row] = bucket
        for row in block:
            x, at = np.float64(values[row]), places[row] * _U2
            low, high = flat_extremes[at], flat_extremes[at + _U1]
            flat_extremes[at], flat_extremes[at + _U1] = low if low < x else x, high if high > x else x
    # A pass of its own, as the two tables together would not stay in the cache.
    for row in range(np.uint64(len(values))):
        y, weight = outcome[row] - center, 1.0 if weights is None else weights[row]
        add_at(
            flat_sums,
            places[row] * _U4,
            (weight, weight * y, weight * y * y, weight if counts is None else counts[row]),
        )


@kernel
def add_whole_rows(
    values: NDArray[np.number],
    valid: NDArray[np.uint8] | None,
    offset: int,
    outcome: Floats,
    center: float,
    weights: Floats | None,
    counts: Floats | None,
    first: float,
    sums: Floats,
) -> bool:
    """Add rows to the (weight, sum, squares, rows) of the values `first`, `first + 1`, ...; false at any other value.

    Counts, ages and answers need neither a layout nor, as each bucket is one value, any sorting.
    """
    flat, size = sums.ravel(), np.float64(len(sums))
    for row in range(np.uint64(len(values))):
        if valid is not None and not _bit(valid, row + np.uint64(offset)):
            continue
        x = np.float64(values[row])
        if first <= x < first + size and x == np.floor(x):
            y, weight = outcome[row] - center, 1.0 if weights is None else weights[row]
            add_at(
                flat,
                np.int64(x - first) * 4,
                (weight, weight * y, weight * y * y, weight if counts is None else counts[row]),
            )
        elif np.isfinite(x):
            return False
    return True


@kernel
def rows_in(
    values: NDArray[np.number],
    outcome: Floats,
    center: float,
    weights: Floats | None,
    counts: Floats | None,
    places: NDArray[np.uint16],
    wanted: NDArray[np.uint8],
) -> tuple[Floats, Floats, Floats, Floats]:
    """The value, the outcome less `center`, the weight and the count of each row that lies in a wanted bucket."""
    rows = np.empty(len(places) + 1, np.uint32)  # Only the pages that are written cost memory.
    found = np.uint64(0)
    for row in range(np.uint64(len(places))):  # With no branch to mispredict.
        rows[found] = row
        found += wanted[places[row]]
    x, y, weight = np.empty(found), np.empty(found), np.ones(found)
    for at in range(found):
        x[at], y[at] = values[rows[at]], outcome[rows[at]] - center
        if weights is not None:
            weight[at] = weights[rows[at]]
    return x, y, weight, weight if counts is None else counts[rows[:found]]


@kernel
def filled_cells(sums: Floats, extremes: Floats) -> Floats:
    """A cell for each bucket that holds finite values."""
    cells = np.empty((len(sums), BUCKET + 1))
    size = 0
    for bucket in range(1, len(sums)):
        for column in range(LOW):
            cells[size, column] = sums[bucket, column]
        cells[size, LOW], cells[size, HIGH], cells[size, BUCKET] = extremes[bucket, 0], extremes[bucket, 1], bucket
        size += sums[bucket, WEIGHT] > 0
    return cells[:size]
