"""Kernels that find the best cut among cells: rows of a table, in rising order of the predictor.

A cell is a whole bucket, or one distinct value of a bucket that has been sorted. A cut's gain is the sum of squares
between its sides. Chi-square, pooled t, Gini decrease and variance reduction all rise with it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from fastscore.fitting.data.outcome import Floats
from fastscore.jit import kernel

WEIGHT, SUM, SQUARES, ROWS, LOW, HIGH, BUCKET = range(7)

# Gains this close are a tie, which the lowest cut wins, whatever the order in which the rows were added.
_TIE = 1e-11
# Covers the rounding of running sums, so that a bound holds.
_SLACK = 1e-9


@kernel
def totals(cells: Floats) -> tuple[float, float, float]:
    """Weight, mean, and sum of squares about that mean."""
    weight = total = squares = 0.0
    for cell in range(len(cells)):
        weight += cells[cell, WEIGHT]
        total += cells[cell, SUM]
        squares += cells[cell, SQUARES]
    spread = squares - total * total / weight
    return weight, total / weight, spread if spread > squares * _SLACK else 0.0


@kernel
def best_boundary(cells: Floats, min_leaf: float) -> tuple[int, float]:
    """The first cell to the right of the best cut between cells (0 if none is allowed), and the gain."""
    weight, mean, _ = totals(cells)
    rows = cells[:, ROWS].sum()
    best, best_gain = 0, -1.0
    left = left_rows = excess = 0.0
    for cell in range(len(cells) - 1):
        left += cells[cell, WEIGHT]
        left_rows += cells[cell, ROWS]
        excess += cells[cell, SUM] - mean * cells[cell, WEIGHT]
        if left_rows >= min_leaf and rows - left_rows >= min_leaf and left < weight:
            gain = excess * excess * weight / (left * (weight - left))
            if gain > best_gain * (1 + _TIE):
                best, best_gain = cell + 1, gain
    return best, best_gain


@kernel
def contenders(cells: Floats, min_leaf: float, to_beat: float) -> NDArray[np.bool_]:
    """The cells inside which some cut might gain as much as `to_beat`.

    In whatever order a cell's rows come, their running sum strays from its straight course by at most
    sqrt(weight * sum of squares) / 2 (Cauchy-Schwarz), and the gain is convex, so it peaks at an end of that band.
    Nor can a side explain more than its own sum of squares, which clears the cells at the very ends.
    """
    weight, mean, squares = totals(cells)
    rows = cells[:, ROWS].sum()
    could_win = np.zeros(len(cells), np.bool_)
    left = left_rows = excess = left_squares = 0.0
    for cell in range(len(cells)):
        size, total = cells[cell, WEIGHT], cells[cell, SUM]
        next_left, next_excess = left + size, excess + total - mean * size
        right_squares = squares - left_squares
        left_squares += cells[cell, SQUARES] - mean * (2 * total - mean * size)
        is_allowed = left_rows + cells[cell, ROWS] >= min_leaf and rows - left_rows >= min_leaf
        left_rows += cells[cell, ROWS]
        if cells[cell, LOW] < cells[cell, HIGH] and is_allowed:
            stray = math.sqrt(max(size * cells[cell, SQUARES] * (1 + _SLACK) - total * total, 0.0)) / 2
            before = (abs(excess) + stray) ** 2 * weight - to_beat * left * (weight - left)
            after = (abs(next_excess) + stray) ** 2 * weight - to_beat * next_left * (weight - next_left)
            room = min(
                (left_squares + squares * 1e-6) * weight - to_beat * (weight - next_left),
                (right_squares + squares * 1e-6) * weight - to_beat * left,
            )
            could_win[cell] = max(before, after) >= 0 and room >= 0
        left, excess = next_left, next_excess
    return could_win


@kernel
def split_up(
    cells: Floats,
    opened: NDArray[np.bool_],
    x: Floats,
    y: Floats,
    weights: Floats,
    counts: Floats,
    order: NDArray[np.intp],
) -> Floats:
    """Replace each opened cell by a cell for each of its values. `order` sorts the rows of those cells by x."""
    finer = np.empty((len(cells) + len(x), BUCKET + 1))
    size = row = 0
    for cell in range(len(cells)):
        if not opened[cell]:
            for column in range(BUCKET + 1):
                finer[size, column] = cells[cell, column]
            size += 1
            continue
        while row < len(x) and x[order[row]] <= cells[cell, HIGH]:
            value = x[order[row]]
            weight = total = squares = rows = 0.0
            while row < len(x) and x[order[row]] == value:
                weight += weights[order[row]]
                total += weights[order[row]] * y[order[row]]
                squares += weights[order[row]] * y[order[row]] * y[order[row]]
                rows += counts[order[row]]
                row += 1
            finer[size, WEIGHT], finer[size, SUM], finer[size, SQUARES], finer[size, ROWS] = (
                weight,
                total,
                squares,
                rows,
            )
            finer[size, LOW], finer[size, HIGH], finer[size, BUCKET] = value, value, cells[cell, BUCKET]
            size += 1
    return finer[:size]
