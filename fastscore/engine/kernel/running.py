"""Running a kernel over the Arrow buffers of a batch of rows."""

import ctypes
from array import array
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeAlias

import nanoarrow as na
import polars as pl

from fastscore.engine.kernel.code import ALL, Register
from fastscore.engine.kernel.driver import BLOCK, CACHE_LINE, block_bytes
from fastscore.engine.kernel.schedule import Schedule
from fastscore.engine.kernel.texts import VIEW_BITS
from fastscore.engine.kernel.translate import Translation
from fastscore.engine.program import Sums

Buffer: TypeAlias = "array[int]"  # unlike bytes, an array tells its address
Place = tuple[int, int, int, int]

_Driver = ctypes.CFUNCTYPE(None, *[ctypes.c_uint64] * 6)  # other threads run Python meanwhile
_Counter = ctypes.PYFUNCTYPE(None, *[ctypes.c_uint64] * 4)  # too short to be worth letting them


def _zeros(size: int) -> Buffer:
    return array("B", [0]) * size


def _start(buffer: Buffer) -> int:
    return buffer.buffer_info()[0]


def _end(buffer: Buffer) -> int:
    return _start(buffer) + len(buffer) * buffer.itemsize


def _constant(buffer: Buffer) -> Place:
    return _start(buffer), 0, 0, _end(buffer)


def _column(address: int, bits: int, first: int = 0, end: int = 0) -> Place:
    return address + first * bits // 8, block_bytes(bits), 1, address + (end * bits + 7) // 8


# Once it has freed a block this large, glibc keeps smaller ones for reuse, so each batch's buffers need no new pages.
bytes(1 << 24)

_KEPT = [array("B", ALL * 2), *(array("Q", [bits] * 4) for bits in range(8))]
_NO_NULLS, *_SHIFTS = map(_constant, _KEPT)


class Kernel:
    """Many threads may call it at once."""

    def __init__(self, translation: Translation) -> None:
        code, self._outputs, self._flags, schema = translation
        written = [*(each for pair in self._outputs for each in pair if each), *self._flags.values()]
        self._inputs, self._widths, self._written = len(code.inputs), code.widths, list(dict.fromkeys(written))
        self._schedule = Schedule(code, self._written)
        self._constants = [array("B", constant) for constant in self._schedule.constants]
        self._constant_places = [word for constant in self._constants for word in _constant(constant)]
        self._schema = na.c_schema(schema)
        self._drive, self._count = _Driver(self._schedule.driver), _Counter(self._schedule.counter)

    def __call__(self, batch: Any) -> tuple[pl.DataFrame, Sums]:
        """The outputs, and the flags' sums, of an Arrow batch of the inputs that has a row or more."""
        rows = len(batch)
        blocks = -(-rows // BLOCK)
        buffers = {register: _zeros(block_bytes(register.bits) * blocks) for register in self._written}
        held: list[Buffer] = []
        places = self._input_places(batch, held)
        for register, buffer in buffers.items():
            places += _column(_start(buffer), register.bits)
        self._run(places + self._constant_places, blocks)
        columns = [
            na.c_array_from_buffers(field, rows, [known and buffers[known], buffers[values]])
            for field, (values, known) in zip(self._schema.children, self._outputs, strict=True)
        ]
        made = pl.DataFrame(na.c_array_from_buffers(self._schema, rows, [None], children=columns, move=True))
        return made, partial(self._sums, {register: buffers[register] for register in self._flags.values()}, rows)

    def _input_places(self, batch: Any, held: list[Buffer]) -> list[int]:
        """They hold as long as the batch does, and the buffers that are added to `held`."""
        places: list[int] = []
        for column, bits in zip(batch.children, self._widths, strict=True):
            (known, values, *text), first = column.buffers, column.offset
            end = first + len(column)
            places += _column(values, bits, first, end)
            places += _column(known, 1, first, end) if known else _NO_NULLS
            places += _SHIFTS[first % 8]
            if bits == VIEW_BITS:
                *buffers, sizes = text
                held.append(array("Q", [len(buffers), sizes, *buffers]))
                places += _constant(held[-1])
        return places

    def _run(self, places: list[int], blocks: int) -> None:
        steps, offsets, inputs = self._schedule.words, self._schedule.scratch, 4 * self._inputs
        starts, strides, ends = (sum(places[word:inputs:4]) for word in (0, 1, 3))
        # The copies of the inputs' last blocks lie end to end, and a loop may read a whole block from the final one.
        spare = ends - starts - strides * (blocks - 1) + block_bytes(VIEW_BITS)
        memory = _zeros(CACHE_LINE + offsets[-1] + spare)
        scratch = -(-_start(memory) // CACHE_LINE) * CACHE_LINE
        table = array("Q", places + [word for offset in offsets for word in (scratch + offset, 0, 1, 0)])
        self._drive(_start(steps), _end(steps), _start(table), self._inputs, blocks - 1, scratch + offsets[-1])

    def _sums(self, masks: Mapping[Register, Buffer], rows: int, start: int, length: int) -> Mapping[str, int]:
        if not masks or not length:
            return {}
        assert 0 <= start < start + length <= rows
        cells = array("Q", map(_start, masks.values()))
        self._count(_start(cells), len(cells), start, start + length)
        ones = dict(zip(masks, cells, strict=True))
        return {name: ones[register] for name, register in self._flags.items() if ones[register]}
