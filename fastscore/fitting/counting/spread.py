"""Bins for a number that the card does not bin itself: the score, or the points of a linear item."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.engine.polars.choices import sum_of_steps
from fastscore.fitting.counting.streaming import round_down
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.weights import Measure

Spread = Mapping[str, Any]
"""`rows` for each of a few `values` and then for any other value, or for each range [a, b) between `cuts`."""

_MOST_VALUES = 20
_RANGES = 10
_MOST_CELLS = 4096


class ValueCounts:
    """Rows at each value. Past some thousands of values they are rounded down, which keeps counts at a cut exact."""

    def __init__(self) -> None:
        self.values, self.rows, self.dropped_bits = np.empty(0), np.empty(0), 0
        self._sum = 0.0

    @property
    def mean(self) -> float | None:
        return self._sum / float(self.rows.sum()) if len(self.rows) else None

    def add(self, values: Floats, weights: Measure = None) -> None:
        self._sum += float((values if weights is None else values * weights).sum())
        values = round_down(values + 0.0, self.dropped_bits)
        rows: NDArray[Any]
        if weights is None:
            distinct, rows = np.unique(values, return_counts=True)
        else:
            distinct, rows = values[weights > 0], weights[weights > 0]
        distinct, rows = np.concatenate([self.values, distinct]), np.concatenate([self.rows, rows])
        order = distinct.argsort(kind="stable")
        distinct, rows = distinct[order], rows[order]
        while True:
            cells = round_down(distinct, self.dropped_bits)
            starts = np.flatnonzero(cells != np.concatenate([[np.nan], cells[:-1]]))
            if len(starts) <= _MOST_CELLS:
                break
            self.dropped_bits += 1
        self.values, self.rows = cells[starts], np.add.reduceat(rows, starts)

    def spread(self) -> dict[str, Any]:
        rows = self.rows
        if len(rows) <= _MOST_VALUES:
            return {"values": self.values.tolist(), "rows": [*rows.tolist(), 0]}
        after_deciles = np.searchsorted(rows.cumsum() * _RANGES, rows.sum() * np.arange(1, _RANGES)) + 1
        # A value that fills a decile gets a range to itself, or a move away from it could go unseen.
        heavy = np.flatnonzero(rows * _RANGES >= rows.sum())
        starts = np.union1d(after_deciles[after_deciles < len(rows)], heavy)
        below = np.concatenate([[0], rows.cumsum()])[[0, *starts, len(rows)]]
        return {"cuts": self.values[starts].tolist(), "rows": np.diff(below).tolist()}


def place_in(spread: Spread, value: pl.Expr) -> pl.Expr:
    """The index of each value's bin in the spread's `rows`."""
    number = value.cast(pl.Float64)
    if "cuts" in spread:
        return sum_of_steps([(number >= cut, 1) for cut in spread["cuts"]], 0, pl.Int16())
    other = len(spread["values"])
    steps = [(number == known, place - other) for place, known in enumerate(spread["values"])]
    return sum_of_steps(steps, other, pl.Int16()) if steps else pl.lit(0, pl.Int16)


def spread_labels(spread: Spread) -> list[str]:
    if "values" in spread:
        return [*spell_apart(spread["values"]), "other values"]
    cuts = spell_apart(spread["cuts"])
    return [f"< {cuts[0]}", *(f"[{low}, {high})" for low, high in pairwise(cuts)), f">= {cuts[-1]}"]


def spell_apart(numbers: list[float]) -> list[str]:
    """Numbers with four significant digits, or as many more as it takes to tell them apart."""
    for digits in range(4, 18):
        spelled = [f"{x:.0f}" if 10**digits <= abs(x) < 1e17 else f"{x:.{digits}g}" for x in numbers]
        if len(set(spelled)) == len(set(numbers)):
            break
    return spelled
