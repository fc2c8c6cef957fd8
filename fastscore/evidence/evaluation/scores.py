"""Sums at each distinct score. Nearly every figure of an evaluation follows from them."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.evidence.metrics import index_scores
from fastscore.fitting.counting.streaming import Codes, floats, round_down, sums_by
from fastscore.fitting.data.weights import Measure

MOST_SCORES = 1_000_000


class ScoreSums:
    """A row for each subgroup and score. To bound memory, scores past MOST_SCORES distinct ones are rounded down."""

    def __init__(self) -> None:
        self.parts: list[pl.DataFrame] = []
        self.dropped_bits = 0

    def add(
        self, scores: NDArray[np.number], group: Codes | None, groups: int, measures: Mapping[str, Measure]
    ) -> None:
        levels, places = index_scores(
            round_down(scores.astype(float), self.dropped_bits) if self.dropped_bits else scores
        )
        codes = np.zeros(len(levels), np.int64)
        if group is not None:
            cells, places = index_scores(places * groups + group)
            level, codes = np.divmod(cells.astype(np.int64), groups)
            levels = levels[level]
        part = pl.DataFrame({"group": codes, "score": levels + 0, **sums_by(places, len(levels), measures)})
        self.parts.append(part.filter(pl.col("rows") > 0))
        if sum(part.height for part in self.parts[1:]) > MOST_SCORES // 2:
            self._merge()

    @cached_property
    def table(self) -> pl.DataFrame:
        """The sums, once every batch is in."""
        self._merge()
        return self.parts[0]

    def _merge(self) -> None:
        table = total_by(pl.concat(self.parts, how="vertical_relaxed"), "group", "score")
        if table.height > MOST_SCORES:
            table = total_by(table.with_columns(score=self._coarser(table)), "group", "score")
        self.parts = [table]

    def _coarser(self, table: pl.DataFrame) -> pl.Series:
        scores, new_group = floats(table["score"]), np.diff(table["group"].to_numpy()) != 0
        while True:
            self.dropped_bits += 1
            rounded = round_down(scores, self.dropped_bits)
            if np.count_nonzero(new_group | (np.diff(rounded) != 0)) < MOST_SCORES:
                return pl.Series(rounded)


def total_by(table: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Add up the rows that share their keys, in a fixed order so that a rerun gives the same bits."""
    table = table.sort(keys, maintain_order=True)
    first = table.select(pl.any_horizontal(pl.col(key).ne_missing(pl.col(key).shift()) for key in keys)).to_series()
    if first.all():
        return table.select(*keys, pl.exclude(keys))
    starts = first.arg_true().to_numpy()
    sums = {column.name: np.add.reduceat(column.to_numpy(), starts) for column in table.drop(keys)}
    return table.select(keys).filter(first).with_columns(**sums)
