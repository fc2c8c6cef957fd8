"""P-values that allow for the search: the chance that pure noise offers some cut as good as the one found."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc

from fastscore.fitting.cuts.cells import HIGH, LOW, ROWS
from fastscore.fitting.data.outcome import Floats
from fastscore.jit import kernel

_STRETCH = 1.1  # Neighbouring cuts are taken together until the odds of lying to their left grow by this factor.
_OUTLYING, _MOST_OUTLIERS = 4.0, 50


class Shape(NamedTuple):
    """Of the rows' weighted residuals."""

    skew: float
    kurtosis: float
    outliers: Floats = np.zeros((0, 2))
    """The few furthest from 0, each with its share of the rows."""


def shape_of(residuals: Floats, frequency: Floats | None) -> Shape:
    size, second, third, fourth = _power_sums(residuals, frequency)
    far = np.flatnonzero(np.abs(residuals) > _OUTLYING * math.sqrt(second / size))
    far = far[np.argsort(-np.abs(residuals[far]), kind="stable")[:_MOST_OUTLIERS]]
    shares = (np.ones(len(far)) if frequency is None else frequency[far]) / size
    variance = second / size
    return Shape(
        third / size / variance**1.5, fourth / size / variance**2 - 3, np.column_stack([residuals[far], shares])
    )


@kernel
def _power_sums(values: Floats, frequency: Floats | None) -> tuple[float, float, float, float]:
    size = second = third = fourth = 0.0
    for row in range(len(values)):
        y, rows = values[row], 1.0 if frequency is None else frequency[row]
        size += rows
        second += rows * y * y
        third += rows * y * y * y
        fourth += rows * y * y * y * y
    return size, second, third, fourth


def plain_p(explained: float, size: float, binary: bool) -> float:
    """The p-value of one cut chosen in advance, which explains this share of the sum of squares."""
    if binary:
        return float(chdtrc(1, size * explained))
    if size <= 2:
        return 1.0
    return float(fdtrc(1, size - 2, (size - 2) * explained / (1 - explained))) if explained < 1 else 0.0


def ordered_p(
    cells: Floats, min_leaf: float, explained: float, size: float, binary: bool, shape: Shape, sd: float
) -> float:
    """The p-value of the best of all cuts along an ordered predictor, whose residuals have this `sd`."""
    plain = plain_p(explained, size, binary)
    if plain in (0, 1):
        return plain
    # For a quantity, this is the normal deviate that is as rare as its t.
    deviate = math.sqrt(size * explained if binary else -(size - 1.5) * math.log1p(-explained))
    expected = _excursions(cells, min_leaf, size, max(deviate, 1.0), shape.skew)
    if len(shape.outliers) and len(cells) > 2:
        expected += _strays(cells, min_leaf, size, math.sqrt(size * explained), shape.outliers / [sd, 1])
    return max(plain, -math.expm1(-expected))


def grouped_p(cells: Floats, explained: float, size: float, binary: bool, kurtosis: float) -> float:
    """The p-value for the levels differing at all, which no choice of groups can flatter.

    Their share of the sum of squares is referred to a chi-square scaled to its mean and variance over permutations.
    """
    levels = len(cells)
    if levels == 2:
        return plain_p(explained, size, binary)
    sparseness = float((1 / cells[:, ROWS]).sum()) - (levels * levels + 2 * levels - 2) / size
    variance = 2 * (levels - 1) * (size - levels) / (size + 1) + kurtosis * sparseness
    if size <= levels or variance <= 0:
        return 1.0
    scale = variance / (2 * (levels - 1))
    return float(chdtrc((levels - 1) / scale, (size - 1) * explained / scale))


@kernel
def _excursions(cells: Floats, min_leaf: float, size: float, deviate: float, skew: float) -> float:
    """How many times noise is expected to rise past `deviate`, either way, as the cut moves through the cells.

    Against half the log odds of the left side's share, the statistic is an Ornstein-Uhlenbeck process.
    """
    least = min_leaf * (1 - 1e-9)
    expected = left = origin = start = end = cuts = 0.0
    for cell in range(len(cells)):
        weight = cells[cell, ROWS]
        # A bucket that was never sorted counts as if all its rows differed.
        mixed = cells[cell, LOW] < cells[cell, HIGH]
        lowest = max(left + 1, least) if mixed else left + weight
        left += weight
        highest = min(left, size - least) if mixed else left
        if lowest > highest or lowest < least or highest > size - least:
            continue
        cuts += highest - lowest + 1
        end = highest
        if not origin:
            origin, start, cuts = lowest, lowest, cuts - 1
        if end * (size - start) > _STRETCH * start * (size - end):
            expected += _crossings(start, end, cuts, size, deviate, skew)
            start, cuts = end, 0.0
    if end == origin:
        return 0.0  # One possible cut is no search.
    if end > start:
        expected += _crossings(start, end, cuts, size, deviate, skew)
    first = _skew_at(origin, size, skew)
    return expected + _tail(deviate, first) + _tail(deviate, -first)


@kernel
def _strays(cells: Floats, min_leaf: float, size: float, deviate: float, outliers: Floats) -> float:
    """How many outliers are expected to fall so near an end that each carries a leaf past `deviate` almost alone."""
    expected = 0.0
    for rows in (cells[:, ROWS], cells[::-1, ROWS]):
        reached, passed = 0.0, 0.0
        for cell in range(len(rows)):
            passed += rows[cell]
            if passed > size / 2:
                break
            if passed >= max(min_leaf, reached * _STRETCH):
                spread = math.sqrt(passed * (size - passed) / size)
                for outlier in range(len(outliers)):
                    residual, share = abs(outliers[outlier, 0]), outliers[outlier, 1]
                    rest = spread * math.sqrt(max(1 - residual * residual / size, 1e-6))
                    shortfall = deviate * spread - residual * (size - passed) / size
                    expected += (passed - reached) * share * math.erfc(shortfall / rest / math.sqrt(2)) / 2
                reached = passed
    return expected


@kernel
def _crossings(start: float, end: float, cuts: float, size: float, deviate: float, skew: float) -> float:
    """Expected new excursions over evenly spread cuts: Siegmund's rate, with his correction for discrete steps."""
    span = math.log(end * (size - start) / (start * (size - end))) / 2
    local = _skew_at(math.sqrt(start * end) if cuts > 1 else end, size, skew)
    expected = 0.0
    for side in (local, -local):
        density, tilt = _saddlepoint(deviate, side)
        half = math.sqrt(span / cuts * tilt * deviate / 2)
        below = math.erfc(-half / math.sqrt(2)) / 2
        discrete = (below - 0.5) / half / (half * below + math.exp(-half * half / 2) / math.sqrt(2 * math.pi))
        expected += density * deviate * span * discrete
    return expected


@kernel
def _skew_at(left: float, size: float, skew: float) -> float:
    """The skewness of the left side's sum. It is what makes small leaves of rare events look significant."""
    return skew * (size - 2 * left) / math.sqrt(size * left * (size - left))


@kernel
def _saddlepoint(deviate: float, skew: float) -> tuple[float, float]:
    """The density at `deviate` of a standardised Poisson variable with this skewness, and the tilt that centres it."""
    lean = skew * deviate
    if lean <= -1:
        return 0.0, deviate  # Beyond a count of zero.
    if abs(lean) < 1e-4:
        return math.exp(-deviate * deviate / 2) / math.sqrt(2 * math.pi), deviate
    rate = ((1 + lean) * math.log1p(lean) - lean) / (skew * skew)
    return math.exp(-rate) / math.sqrt(2 * math.pi * (1 + lean + skew * skew / 6)), math.log1p(lean) / skew


@kernel
def _tail(deviate: float, skew: float) -> float:
    density, tilt = _saddlepoint(deviate, skew)
    return density / (tilt + 1 / (deviate + 1 / deviate))
