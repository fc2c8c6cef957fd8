"""Splitting a stream of scored rows into files, by input file and by partition, in bounded memory."""

from collections.abc import Iterator, Sequence

import polars as pl

from fastscore.batch import hive
from fastscore.batch.layout import KEY
from fastscore.batch.pieces import Part
from fastscore.batch.sinks import Sink
from fastscore.batch.units import Unit

# Polars' partitioned sink holds a row group for each key, so it is given only this much at a time.
BUFFER_BYTES = 64 << 20
_EMPTY = "__fastscore_empty__"
_VIEW_BYTES = 16  # what a text value costs beyond its bytes, which `estimated_size` leaves out


class Splitter:
    """Takes a unit's batches in order. `parts` lists those of each of its pieces, in that order."""

    def __init__(self, sink: Sink, unit: Unit, keys: Sequence[str]) -> None:
        self.parts: list[list[Part]] = [[] for _ in unit.pieces]
        self._sink, self._unit, self._keys = sink, unit, list(keys)
        self._batches: list[pl.DataFrame] = []
        self._bytes = self._flushed = 0

    def add(self, batch: pl.DataFrame) -> None:
        self._batches.append(batch)
        self._bytes += int(batch.estimated_size()) + _VIEW_BYTES * batch.height * batch.dtypes.count(pl.String())
        if self._bytes >= BUFFER_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._batches:
            return
        frame = pl.concat(self._batches)
        groups = list(self._groups(frame))
        self._batches, self._bytes, self._flushed = [], 0, self._flushed + frame.height
        parts = self._sink.write_each([rows for _, _, rows in groups])
        for (piece, group, _), part in zip(groups, parts, strict=True):
            self.parts[piece].append(group._replace(name=part.name, rows=part.rows, size=part.size))

    def _groups(self, frame: pl.DataFrame) -> Iterator[tuple[int, Part, pl.DataFrame]]:
        for piece, start, length in self._unit.runs(self._flushed, frame.height):
            rows = frame.slice(start, length)
            if not self._keys:
                yield piece, Part("", {}, 0), rows
                continue
            names = [KEY + key for key in self._keys]
            rows = rows.with_columns(pl.lit(False).alias(_EMPTY))
            if not self._sink.holds_keys:
                # Spark refuses a folder named `key=`, so empty text goes with null, as Spark and Hive write it.
                keys = pl.selectors.by_name(names).as_expr()
                rows = rows.with_columns(keys.replace("", None), pl.any_horizontal(keys.eq_missing("")).alias(_EMPTY))
            for values, group in rows.partition_by(names, as_dict=True, include_key=False).items():
                partition = dict(zip(self._keys, values, strict=True))
                hive.folder_of(partition)  # refuse a bad value now, not after all the work
                yield piece, Part("", partition, 0, empty_keys=int(group.drop_in_place(_EMPTY).sum())), group
