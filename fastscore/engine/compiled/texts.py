"""Looking text up in a hash table, straight from Arrow's string views.

A view is two words. The head holds the text's length and first four bytes. The tail holds the rest of a short text or,
for a long one, the number of its buffer and its start there.
"""

from typing import Any

import numpy as np
import polars as pl

from fastscore.engine.compiled import loops
from fastscore.engine.compiled.arrays import Array, Batch
from fastscore.engine.polars.lookups import looked_up
from fastscore.engine.polars.texts import folded_lookup, loose_results
from fastscore.jit import kernel, loop
from fastscore.plan.nodes import Lookup, Value

_SHORT = 12  # bytes
_FREE = np.uint64(2**64 - 1)  # the head of a slot that holds no key
_MIX, _HALF, _LOW = np.uint64(0x9E3779B97F4A7C15), np.uint64(32), np.uint64(2**32 - 1)
_NO_BUFFER = np.uint64(2**32)
_LEAST_BITS = 12  # in a roomy table no two keys meet, and the processor guesses every branch
_MOST_PASSES = 8  # one for each buffer that a batch's long texts lie in
_NEW, _MOST_LEARNT = -1, 2000


class TextTable:
    """Where texts may match loosely, each new one is judged once, and then kept among the keys."""

    def __init__(self, node: Lookup) -> None:
        self._node, self._loose = node, loose_results(node)[0]
        self._slots = _Slots({key: result for key, result in node.table.items() if isinstance(key, str)}, self._unknown)

    @property
    def _unknown(self) -> Value:
        return _NEW if self._loose else self._node.default

    def __call__(self, batch: Batch) -> Array:
        node, slots, out = self._node, self._slots, np.empty(batch.height, np.int32)
        if not slots.find(*batch.texts(node.of), out):
            by_polars = looked_up(pl.first(), node.of.type, {**slots.table}, self._unknown, pl.Int32(), np.inf)
            out = batch.column(node.of).to_frame().select(by_polars).to_series().to_numpy(writable=True)
        if (nulls := batch.nulls(node.of)) is not None:
            loops.fill_where(nulls, node.table.get(None, node.default), out)
        if self._loose and out.min() == _NEW:
            rows = np.flatnonzero(out == _NEW)
            out[rows] = self._judged(batch.column(node.of).gather(rows), slots)
        return out

    def _judged(self, texts: pl.Series, slots: "_Slots") -> Array:
        default, distinct = self._node.default, texts.unique()
        judge = folded_lookup(pl.first(), self._loose, default, pl.Int32())
        if len(slots.table) + len(distinct) > len(self._node.table) + _MOST_LEARNT:
            return texts.to_frame().select(judge).to_series().to_numpy()
        results = distinct.to_frame().select(judge).to_series()
        self._slots = _Slots(slots.table | dict(zip(distinct, results, strict=True)), _NEW)
        return texts.replace_strict(distinct, results).to_numpy()


class _Slots:
    """Each slot has a key's view and its result. A key lies in the first free slot from where its hash points."""

    def __init__(self, table: dict[Any, Value], default: Value) -> None:
        self.table, keys = table, [key.encode() for key in table]
        starts = np.cumsum([0, *map(len, keys)]).tolist()
        views = np.frombuffer(b"".join(map(_view, keys, starts)), np.uint64)
        bits = max(_LEAST_BITS, (4 * len(keys)).bit_length())
        heads, tails = np.full((2, 2**bits + len(keys)), _FREE)
        self._slots = 64 - bits, heads, tails, np.full(len(heads), default, np.int32)
        self._keys = np.frombuffer(b"".join(keys), np.uint8)
        self._has_long = any(len(key) > _SHORT for key in keys)
        _place(views, self._keys, np.array(list(table.values()), np.int32), *self._slots)

    def find(self, views: Array, buffers: list[Any], out: Array) -> bool:
        """False if long texts lie in too many buffers."""
        _find_short(views, *self._slots, out)
        number = passes = 0
        while self._has_long and number < len(buffers) and passes < _MOST_PASSES:
            data, passes = np.frombuffer(buffers[number], np.uint8), passes + 1
            number = _find_long(views, data, number, self._keys, *self._slots, out)
        return not self._has_long or number >= len(buffers)


def _view(text: bytes, start: int) -> bytes:
    rest = text.ljust(_SHORT, b"\0") if len(text) <= _SHORT else text[:4] + (start << 32).to_bytes(8, "little")
    return len(text).to_bytes(4, "little") + rest


@kernel
def _hash(code: Any, word: Any) -> Any:
    return (code * _MIX ^ word) * _MIX


@kernel
def _word(data: Array, start: Any) -> Any:
    word = np.uint64(0)
    for byte in range(8):  # becomes one load
        word |= np.uint64(data[np.uint64(start) + np.uint64(byte)]) << np.uint64(8 * byte)
    return word


@kernel
def _long_hash(head: Any, tail: Any, data: Array) -> Any:
    start, last = np.int64(tail >> _HALF), np.int64(tail >> _HALF) + np.int64(head & _LOW) - 8
    for at in range(start, last, 8):
        head = _hash(head, _word(data, at))
    return _hash(head ^ head >> _HALF, _word(data, last))


@loop("(<u8>, <u1>, <i4>, u8, u8[::1], u8[::1], i4[::1])")
def _place(views: Array, data: Array, values: Array, shift: Any, heads: Array, tails: Array, results: Array) -> None:
    for key in range(len(values)):
        head, tail = views[2 * key], views[2 * key + 1]
        slot = (_hash(head, tail) if head & _LOW <= _SHORT else _long_hash(head, tail, data)) >> shift
        while heads[slot] != _FREE:
            slot += np.uint64(1)
        heads[slot], tails[slot], results[slot] = head, tail, values[key]


@loop("(<u8>, u8, <u8>, <u8>, <i4>, i4[::1])")
def _find_short(views: Array, shift: Any, heads: Array, tails: Array, results: Array, out: Array) -> None:
    for row in range(len(out)):
        head, tail = views[2 * row], views[2 * row + 1]
        slot = _hash(head, tail) >> shift
        while (heads[slot] ^ head) | (tails[slot] ^ tail) and heads[slot] != _FREE:
            slot += np.uint64(1)
        out[row] = results[slot]


@loop("(<u8>, <u1>, u8, <u1>, u8, <u8>, <u8>, <i4>, i4[::1])")
def _find_long(
    views: Array,
    data: Array,
    buffer: Any,
    keys: Array,
    shift: Any,
    heads: Array,
    tails: Array,
    results: Array,
    out: Array,
) -> Any:
    """Look up the long texts that lie in `data`, the buffer of that number. Returns the next that holds any."""
    following = _NO_BUFFER
    for row in range(len(out)):
        head, tail = views[2 * row], views[2 * row + 1]
        start, length = np.int64(tail >> _HALF), np.int64(head & _LOW)
        if length > _SHORT and tail & _LOW > buffer:
            following = min(following, tail & _LOW)
        elif length > _SHORT and tail & _LOW == buffer and start + length <= len(data):
            slot = _long_hash(head, tail, data) >> shift
            while heads[slot] != _FREE:
                difference, key = heads[slot] ^ head, np.int64(tails[slot] >> _HALF)
                for at in range(0, 0 if difference else length, 8):
                    within = at if at + 8 <= length else length - 8
                    difference |= _word(data, start + within) ^ _word(keys, key + within)
                if not difference:
                    break
                slot += np.uint64(1)
            out[row] = results[slot]
    return following
