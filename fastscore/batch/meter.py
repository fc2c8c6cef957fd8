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
from fastscore.engine import Scored, Tally

_NEARLY = 0.9


class Meter:
    """`rows` are the scored rows. Once they have all been read, `tallies` has the counts of each share."""

    def __init__(self, scored: Scored, unit: Unit, nearly_done: Callable[[], None] | None = None) -> None:
        self._scored, self._unit, self._nearly_done = scored, unit, nearly_done
        self._most_rows = _NEARLY * sum(file.rows or math.inf for file in unit.files)
        self._rows = [0] * len(unit.shares)
        self._sums: list[Counter[str]] = [Counter() for _ in unit.shares]
        self._lock = Lock()
        self.rows = scored.flagged.map_batches(self._count, streamable=True, validate_output_schema=False)

    def tallies(self) -> list[Tally]:
        return list(map(self._scored.tally, self._rows, self._sums))

    def _count(self, batch: pl.DataFrame) -> pl.DataFrame:
        raised = {flag.name: flag for flag in map(batch.get_column, self._scored.flags) if flag.any()}
        for share, start, length in self._unit.runs(batch[ROW][0] if ROW in batch and batch.height else 0, len(batch)):
            sums = {name: int(flag.slice(start, length).sum()) for name, flag in raised.items()}
            with self._lock:
                self._rows[share] += length
                self._sums[share].update(sums)
        if self._nearly_done and sum(self._rows) >= self._most_rows:
            self._nearly_done()
        return batch
