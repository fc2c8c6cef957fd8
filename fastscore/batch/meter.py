"""Counting rows as they stream by.

A second query for the counts would share the scan, but Polars lets it race ahead and keeps every row that the slower
sink has yet to take, so memory would grow with the input.
"""

import math
from collections import Counter
from collections.abc import Callable
from threading import Lock

import polars as pl

from fastscore.batch.units import ROW, Unit
from fastscore.engine import Sums

_NEARLY = 0.9


class Meter:
    """Once it has been shown every batch of the unit, it has the `rows` and the flags' `sums` of each piece."""

    def __init__(self, unit: Unit, nearly_done: Callable[[], None] | None = None) -> None:
        self.rows = [0] * len(unit.pieces)
        self.sums: list[Counter[str]] = [Counter() for _ in unit.pieces]
        self._unit, self._nearly_done = unit, nearly_done
        self._most_rows = _NEARLY * sum(file.rows or math.inf for file in unit.files)
        self._lock = Lock()
        self.left_out = 0

    def written(self, is_written: pl.Expr, batch: pl.DataFrame) -> pl.DataFrame:
        rows = batch.filter(is_written)
        with self._lock:
            self.left_out += batch.height - rows.height
        return rows

    def count(self, batch: pl.DataFrame, sums: Sums) -> None:
        first = 0 if self._unit.one_piece or batch.is_empty() else batch[ROW][0]
        for piece, start, length in self._unit.runs(first, batch.height):
            found = sums(start, length)
            with self._lock:
                self.rows[piece] += length
                self.sums[piece].update(found)
        if self._nearly_done and sum(self.rows) >= self._most_rows:
            self._nearly_done()
