"""Adding up batches of coded rows, by subgroup and by bin, in memory that does not grow with the rows."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from math import prod
from queue import Empty, Queue
from threading import Event
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.weights import Measure

Codes = NDArray[np.integer[Any]]

BATCH_ROWS = 200_000
_AHEAD = 2
_PACK_CELLS = 8192


def batches(lazy: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """The query runs ahead, and stops with the caller. `collect_batches` would go on, and abort an exiting Python."""
    ready, stopped = Queue[pl.DataFrame | None](_AHEAD), Event()

    def hand_over(batch: pl.DataFrame) -> bool:
        ready.put(batch)
        return stopped.is_set()

    def run() -> None:
        try:
            lazy.sink_batches(hand_over, chunk_size=BATCH_ROWS, engine="streaming")
        finally:
            ready.put(None)

    with ThreadPoolExecutor(1) as pool:
        query = pool.submit(run)
        try:
            while (batch := ready.get()) is not None:
                if batch.height:
                    yield batch
        finally:
            stopped.set()
            while not query.done():
                with suppress(Empty):
                    ready.get(timeout=0.001)  # makes room for what is still on its way
    query.result()


def floats(column: pl.Series) -> Floats:
    """Nulls become NaN."""
    return column.cast(pl.Float64).to_numpy()


def round_down(values: Floats, dropped_bits: int) -> Floats:
    """Floor onto the grid of floats whose last bits are zero. Such grids nest, and heavy tails do not collapse them."""
    bits, last = values.view(np.int64), (1 << dropped_bits) - 1
    return ((bits + ((bits >> 63) & last)) & ~last).view(np.float64)


def sums_by(keys: Codes, size: int, measures: Mapping[str, Measure]) -> dict[str, Floats]:
    """Each measure's sum for each key. Measures that are one array are added up once."""
    keys = keys.astype(np.intp, copy=False)
    distinct = {id(measure): measure for measure in measures.values()}
    sums = {key: np.bincount(keys, measure, size).astype(float, copy=False) for key, measure in distinct.items()}
    return {name: sums[id(measure)] for name, measure in measures.items()}


def add_groups(total: Floats | None, more: Floats) -> Floats:
    """Add two arrays with a row per subgroup, of which the later may have met more."""
    if total is not None:
        more[: len(total)] += total
    return more


class BinSums:
    """For each column of bin numbers and each measure, an array of sums: a row per subgroup, a column per bin."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self.sizes = sizes
        self._tables: dict[tuple[tuple[str, ...], str], Floats] = {}  # of some columns and a measure

    def add(self, batch: pl.DataFrame, group: Codes | None, groups: int, measures: Mapping[str, Measure]) -> None:
        # Several columns share one key, so one pass over the rows serves them all: each is a margin of the table.
        for pack in map(tuple, self._packs(groups)):
            shape = (groups, *(self.sizes[column] for column in pack))
            narrow = np.min_scalar_type(prod(shape))
            keys = np.zeros(batch.height, narrow) if group is None else group.astype(narrow)
            for column in pack:
                keys *= self.sizes[column]
                keys += batch[column].to_numpy().astype(narrow, copy=False)
            for name, table in sums_by(keys, prod(shape), measures).items():
                self._tables[pack, name] = add_groups(self._tables.get((pack, name)), table.reshape(shape).copy())

    @cached_property
    def sums(self) -> dict[str, dict[str, Floats]]:
        """Once every batch is in."""
        sums: dict[str, dict[str, Floats]] = {column: {} for column in self.sizes}
        for (pack, name), table in sorted(self._tables.items(), key=lambda entry: len(entry[1])):
            for axis, column in enumerate(pack, 1):
                margin = table.sum(axis=tuple(other for other in range(1, table.ndim) if other != axis))
                sums[column][name] = add_groups(sums[column].get(name), margin)
        return sums

    def _packs(self, groups: int) -> Iterator[list[str]]:
        pack: list[str] = []
        for column, size in self.sizes.items():
            if pack and groups * size * prod(self.sizes[name] for name in pack) > _PACK_CELLS:
                yield pack
                pack = []
            pack.append(column)
        yield pack
