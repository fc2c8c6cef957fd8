"""Looking text up in a hash table, straight from Arrow's string views."""

import numpy as np
import polars as pl

from fastscore.engine.compiled import loops
from fastscore.engine.compiled.arrays import Array, Batch
from fastscore.engine.polars.lookups import looked_up
from fastscore.plan.nodes import Lookup

_MOST_PASSES = 8  # one for each buffer that a batch's long texts lie in
_ROOMY = 4096  # slots; where no two keys meet, the processor guesses every branch


class TextTable:
    def __init__(self, node: Lookup) -> None:
        self._node = node
        table = {key.encode(): result for key, result in node.table.items() if isinstance(key, str)}
        starts = np.cumsum([0, *map(len, table)]).tolist()
        self._keys = np.frombuffer(b"".join(map(_view, table, starts)), np.uint64)
        self._data = np.frombuffer(b"".join(table), np.uint8)
        self._results = np.array(list(table.values()), np.int32)
        self._owners = np.full(max(_ROOMY, 4 * len(table)) + len(table), -1, np.int32)
        loops.place_keys(self._keys, self._data, self._owners)

    def __call__(self, batch: Batch) -> Array:
        node = self._node
        (views, buffers), buffer = batch.texts(node.of), 0
        out = np.full(batch.height, node.default, np.int32)
        for _ in range(_MOST_PASSES):
            data = np.frombuffer(buffers[buffer] if buffer < len(buffers) else b"", np.uint8)
            buffer = loops.find_texts(views, data, buffer, self._keys, self._data, self._owners, self._results, out)
            if buffer == loops.NO_BUFFER:
                if (nulls := batch.nulls(node.of)) is not None:
                    loops.fill_where(nulls, node.table.get(None, node.default), out)
                return out
        by_polars = looked_up(pl.first(), node.of.type, node.table, node.default, pl.Int32(), np.inf)
        return batch.column(node.of).to_frame().select(by_polars).to_series().to_numpy(writable=True)


def _view(text: bytes, start: int) -> bytes:
    rest = (
        text.ljust(loops.INLINE, b"\0") if len(text) <= loops.INLINE else text[:4] + (start << 32).to_bytes(8, "little")
    )
    return len(text).to_bytes(4, "little") + rest
