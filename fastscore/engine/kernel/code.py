"""A kernel's steps, each a loop over operands. Logic that is known in advance folds away."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from fastscore.engine.kernel import loops, texts
from fastscore.engine.kernel.loops import BITS, LANES, MASK_LANES
from fastscore.engine.kernel.texts import VIEW_BITS
from fastscore.plan.nodes import BOOLEAN, TEXT, Type, Value


@dataclass(frozen=True, eq=False, slots=True)
class Register:
    """A value of so many bits for each row."""

    bits: int
    is_input: bool = False


Operand = Register | bytes  # bytes are a constant: the same for every turn of a loop

ALL, NONE = b"\xff" * (MASK_LANES // 8), bytes(MASK_LANES // 8)

_SHORT_TABLE = 12  # up to this many comparisons beat a gather


class Rows(NamedTuple):
    """A node's values, and the mask of those that are not null. A Boolean is never true where it is null."""

    values: Operand
    known: Operand


def packed(value: Value, type: Type) -> bytes:
    code = {32: "f", 64: "d"}[BITS[type]] if type.is_float() else {8: "b", 16: "h", 32: "i", 64: "q"}[BITS[type]]
    return struct.pack(code.upper() if type.is_unsigned_integer() else code, value)


def constant(value: Value, type: Type) -> Rows:
    if type == BOOLEAN:
        return Rows(ALL if value else NONE, NONE if value is None else ALL)
    return Rows(packed(0, type) * LANES, NONE) if value is None else Rows(packed(value, type) * LANES, ALL)


def _table(cells: Sequence[bytes]) -> bytes:
    return b"".join(cell.ljust(8, b"\0") for cell in cells)


class Code:
    """`steps` are in order. One that is asked for twice is taken once."""

    def __init__(self) -> None:
        self.steps: dict[tuple[str, tuple[Operand, ...]], Register] = {}
        self.inputs: list[Register] = []
        self.widths: list[int] = []  # of each column's values, in bits
        self._buffers: dict[Operand, Register] = {}

    def read(self, type: Type, nullable: bool) -> Rows:
        """A column, as inputs: its values, its mask, the bit at which a sliced mask starts, and any text's buffers."""
        width = VIEW_BITS if type == TEXT else BITS[type]
        values, known, shift, buffers = (Register(bits, is_input=True) for bits in (width, 1, 1, 1))
        self.widths.append(width)
        self.inputs += values, known, shift
        mask = self.take(loops.realigned(), BOOLEAN, known, shift) if nullable else ALL
        if type == TEXT:
            self.inputs.append(buffers)
            self._buffers[values] = buffers
        if type == BOOLEAN:
            return Rows(self.both(self.take(loops.realigned(), type, values, shift), mask), mask)
        return Rows(values, mask)

    def write(self, rows: Rows, type: Type) -> tuple[Register, Register | None]:
        """The results that hold an output's values and, if it can be null, its mask."""

        def result(operand: Operand, type: Type) -> Register:
            if isinstance(operand, Register) and not operand.is_input:
                return operand
            if type == BOOLEAN:
                return self.take(loops.logic("or"), type, operand, NONE)
            return self.take(loops.conversion(type, type), type, operand)

        return result(rows.values, type), None if rows.known is ALL else result(rows.known, BOOLEAN)

    def take(self, loop: str, type: Type, *operands: Operand) -> Register:
        return self.steps.setdefault((loop, operands), Register(BITS[type]))

    def both(self, one: Operand, other: Operand) -> Operand:
        return self._join("and", one, other, neutral=ALL, decisive=NONE)

    def either(self, one: Operand, other: Operand) -> Operand:
        return self._join("or", one, other, neutral=NONE, decisive=ALL)

    def opposite(self, mask: Operand) -> Operand:
        return NONE if mask is ALL else ALL if mask is NONE else self.take(loops.logic("xor"), BOOLEAN, mask, ALL)

    def choose(self, mask: Operand, yes: Rows, no: Rows, type: Type) -> Rows:
        if mask is ALL or mask is NONE:
            return yes if mask is ALL else no
        known = self._blend(mask, yes.known, no.known)
        if type == BOOLEAN:
            return Rows(self._blend(mask, yes.values, no.values), known)
        if yes.known is NONE or no.known is NONE:  # any value will do under a null
            return Rows(no.values if yes.known is NONE else yes.values, known)
        return Rows(self.take(loops.choice(type), type, mask, yes.values, no.values), known)

    def search(
        self, subject: Operand, key: Type, op: str, keys: Sequence[Value], results: Sequence[Value], type: Type
    ) -> Operand:
        """The result beside the first key for which `subject op key` holds, else the last result."""
        if key == TEXT:
            numbers = cast(Sequence[int], results)
            constants = texts.tables(dict(zip(map(str, keys), numbers, strict=False)), numbers[-1])
            return self.take(texts.lookup(BITS[type]), type, subject, self._buffers[subject], *constants)
        cells = [struct.pack("q", len(keys)), packed(results[-1], type)]
        for each, result in reversed(list(zip(keys, results, strict=False))):
            cells += [packed(each, key), packed(result, type)]
        return self.take(loops.search(op, key, type), type, subject, _table(cells)) if keys else cells[1] * LANES

    def pick(self, position: Operand, key: Type, results: Sequence[Value], type: Type) -> Operand:
        if len(results) <= _SHORT_TABLE:
            return self.search(position, key, "=", range(len(results) - 1), results, type)
        cells = [struct.pack("q", len(results) - 1), *(packed(result, type) for result in results)]
        return self.take(loops.gather(key, type), type, position, _table(cells))

    def _blend(self, mask: Operand, yes: Operand, no: Operand) -> Operand:
        if yes is no:
            return yes
        return self.either(self.both(mask, yes), no if yes is ALL else self.both(self.opposite(mask), no))

    def _join(self, op: str, one: Operand, other: Operand, neutral: bytes, decisive: bytes) -> Operand:
        if one is decisive or one is other or other is neutral:
            return one
        return other if other is decisive or one is neutral else self.take(loops.logic(op), BOOLEAN, one, other)
