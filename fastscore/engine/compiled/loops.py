"""The loops over numbers. Their types are fixed, so that a warm cache holds all that any card needs."""

from typing import Any

import numpy as np

from fastscore.jit import loop

Array = np.ndarray[Any, Any]

CUTS_AT_ONCE = 6  # they stay in registers


_NUMBERS = ("f8", "f4", "i8", "i4")


@loop(*(f"(<{type}>, <{type}>, b1, <i4>, i4, <b1>, i4, i4[::1])" for type in _NUMBERS))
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


@loop("(<i1>, <i4>, i4[::1])", "(<i4>, <i4>, i4[::1])")
def add_picked(positions: Array, results: Array, total: Array) -> None:
    last = np.uint32(len(results) - 1)
    for row in range(len(total)):
        total[row] += results[min(np.uint32(positions[row]), last)]  # a null position may hold anything


@loop(*(f"(<{type}>, f8, f8, f8, f8[::1])" for type in _NUMBERS))
def linear(values: Array, center: float, scale: float, weight: float, out: Array) -> None:
    for row in range(len(out)):
        out[row] = (np.float64(values[row]) - center) / scale * weight


@loop(*(f"(<b1>, {type}, {type}[::1])" for type in ("f8", "i8", "i4")))
def fill_where(mask: Array, value: Any, out: Array) -> None:
    """Without a branch, which is several times as fast as NumPy's `putmask`."""
    for row in range(len(out)):
        out[row] = value if mask[row] else out[row]
