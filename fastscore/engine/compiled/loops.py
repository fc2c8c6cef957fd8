"""The loops. Importing this module compiles them all, or loads them from numba's cache."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastscore.jit import kernel

Array = np.ndarray[Any, Any]

CUTS_AT_ONCE = 6  # they stay in registers
INLINE = 12  # Arrow keeps a text of up to so many bytes within its view
NO_BUFFER = 2**32
_MIX = np.uint64(0x9E3779B97F4A7C15)


def _loop(*signatures: str) -> Callable[[Any], Any]:
    """Fixed types, so that a warm cache holds all that any card needs. `<T>` is an array that is only read."""

    def compiled(function: Any) -> Any:
        loop = kernel(function)
        for signature in signatures:
            loop.compile(signature.replace("<", "Array(").replace(">", ", 1, 'C', True)"))
        loop.disable_compile()
        return loop

    return compiled


_NUMBERS = ("f8", "f4", "i8", "i4")


@_loop(*(f"(<{type}>, <{type}>, b1, <i4>, i4, <b1>, i4, i4[::1])" for type in _NUMBERS))
def add_steps(
    values: Array, cuts: Array, closed_left: bool, steps: Array, base: Any, apart: Array, instead: int, total: Array
) -> None:
    """Add `base` and the step of each cut that a value has passed, or `instead` in the rows that are `apart`."""
    own_cuts = cuts[0], cuts[1], cuts[2], cuts[3], cuts[4], cuts[5]  # or each write might have changed them
    own_steps = steps[0], steps[1], steps[2], steps[3], steps[4], steps[5]
    for row in range(len(total)):
        value, points = values[row], base
        for k in range(CUTS_AT_ONCE):
            has_passed = value >= own_cuts[k] if closed_left else value > own_cuts[k]
            points = np.int32(points + (own_steps[k] if has_passed else np.int32(0)))
        total[row] += instead if apart[row] else points


@_loop("(<i1>, <i4>, i4[::1])", "(<i4>, <i4>, i4[::1])")
def add_picked(positions: Array, results: Array, total: Array) -> None:
    last = np.uint32(len(results) - 1)
    for row in range(len(total)):
        total[row] += results[min(np.uint32(positions[row]), last)]  # a null position may hold anything


@_loop(*(f"(<{type}>, f8, f8, f8, f8[::1])" for type in _NUMBERS))
def linear(values: Array, center: float, scale: float, weight: float, out: Array) -> None:
    for row in range(len(out)):
        out[row] = (np.float64(values[row]) - center) / scale * weight


@_loop(*(f"(<b1>, {type}, {type}[::1])" for type in ("f8", "i8", "i4")))
def fill_where(mask: Array, value: float, out: Array) -> None:
    """Without a branch, which is several times as fast as NumPy's `putmask`."""
    for row in range(len(out)):
        out[row] = value if mask[row] else out[row]


# A text's view is two words. The head holds its length and first four bytes. The tail holds the rest or, for a long
# text, the number of its buffer and its start there.


@kernel
def _halves(word: Any) -> tuple[Any, Any]:
    return np.int64(word & np.uint64(0xFFFFFFFF)), np.int64(word >> np.uint64(32))


@kernel
def _word(data: Array, start: Any) -> Any:
    word = np.uint64(0)
    for byte in range(8):  # becomes one load
        word |= np.uint64(data[np.uint64(start + byte)]) << np.uint64(8 * byte)
    return word


@kernel
def _mixed(code: Any, word: Any) -> Any:
    return (code ^ (code >> np.uint64(32)) ^ word) * _MIX


@kernel
def _first_slot(head: Any, tail: Any, data: Array, slots: int) -> Any:
    length, code = _halves(head)[0], head * _MIX
    if length <= INLINE:
        code = _mixed(code, tail)
    else:
        for at in range(0, length, 8):
            code = _mixed(code, _word(data, _halves(tail)[1] + min(at, length - 8)))
    return np.uint64(_halves(code)[1] * slots >> 32)


@_loop("(<u8>, <u1>, i4[::1])")
def place_keys(keys: Array, data: Array, owners: Array) -> None:
    """Put each key's number in the first free slot from its own. `owners` has room at its end for them all."""
    for key in range(len(keys) // 2):
        slot = _first_slot(keys[2 * key], keys[2 * key + 1], data, len(owners) - len(keys) // 2)
        while owners[slot] >= 0:
            slot += np.uint64(1)
        owners[slot] = key


@_loop("(<u8>, <u1>, i8, <u8>, <u1>, <i4>, <i4>, i4[::1])")
def find_texts(
    views: Array, data: Array, buffer: int, keys: Array, key_data: Array, owners: Array, results: Array, out: Array
) -> int:
    """Give a row its key's result, if its text is inline or in `data`, which is the column's buffer of that number.

    Returns the next buffer that holds a text, or NO_BUFFER.
    """
    following = NO_BUFFER
    for row in range(len(out)):
        head, tail = views[2 * row], views[2 * row + 1]
        length = _halves(head)[0]
        own_buffer, start = _halves(tail)
        if length > INLINE and (own_buffer != buffer or start + length > len(data)):
            if buffer < own_buffer < following:
                following = own_buffer
            continue
        slot = _first_slot(head, tail, data, len(owners) - len(results))
        while owners[slot] >= 0:
            key = np.uint32(owners[slot])
            key_tail, difference = keys[2 * key + 1], head ^ keys[2 * key]
            if length <= INLINE:
                difference |= tail ^ key_tail
            elif difference == 0:
                for at in range(0, length, 8):
                    within = min(at, length - 8)
                    difference |= _word(data, start + within) ^ _word(key_data, _halves(key_tail)[1] + within)
            if difference == 0:
                out[row] = results[key]
                break
            slot += np.uint64(1)
    return following
