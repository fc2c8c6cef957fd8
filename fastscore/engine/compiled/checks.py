"""Tests as masks. Most checks hold in no row of a batch, which a column's extremes show at once."""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from fastscore.engine.compiled.arrays import Array, Batch, Mask
from fastscore.engine.polars.translate import COMPARE


def extremes(values: Array) -> tuple[float, float]:
    """Both are NaN if any value is."""
    return np.minimum.reduce(values).item(), np.maximum.reduce(values).item()


def compared(values: Array, ends: tuple[float, float], op: str, bound: Any) -> Mask:
    low, high = ends
    compare = COMPARE[op]
    may_hold = low <= bound <= high if op == "=" else compare(low, bound) or compare(high, bound)
    return compare(values, bound) if may_hold or math.isnan(low) else None


def not_finite(values: Array, ends: tuple[float, float], op: str) -> Mask:
    if all(map(math.isfinite, ends)):
        return None
    return np.isnan(values) if op == "is nan" else np.isinf(values)


def any_of(masks: Iterable[Mask]) -> Mask:
    raised = [mask for mask in masks if mask is not None]
    return reduce(np.logical_or, raised) if raised else None


def all_of(masks: Iterable[Mask]) -> Mask:
    """Those after one that is false throughout are not even computed."""
    joined = None
    for mask in masks:
        if mask is None:
            return None
        joined = mask if joined is None else joined & mask
    return joined


def negated(batch: Batch, mask: Mask) -> Mask:
    return ~batch.filled(mask)
