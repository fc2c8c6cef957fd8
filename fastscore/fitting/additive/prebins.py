"""Each predictor as small integer codes, read once, so that everything after works on sums per code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.errors import UsageError
from fastscore.fitting.coding import part_of
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.sample import Sample, some_rows
from fastscore.fitting.data.signs import Sign
from fastscore.fitting.readable import Number, readable_cut
from fastscore.jit import kernel

Codes = NDArray[np.uint16]
Ints = NDArray[np.intp]

STEPS = 32
_SHARES = np.array([0.005, 0.01, *(np.arange(1, STEPS) / STEPS), 0.99, 0.995])
_ROWS_FOR_QUANTILES = 20_000
_FEWEST_ROWS_OF_A_LEVEL = 10
_MOST_LEVELS = 20_000


@dataclass(frozen=True)
class Prebins:
    """Codes below `ordinary` are ranges or levels. Then come missing, each special code, and rare levels."""

    name: str
    codes: Codes
    special: tuple[str, ...]
    cuts: tuple[Number, ...] = ()
    levels: tuple[tuple[str, ...], ...] | None = None
    """The levels behind each ordinary code; None for ranges."""
    direction: int = 0
    """The declared direction of the outcome along the ordinary codes; 0 if there is none."""
    ranked: bool = False
    """Whether the levels have an order of their own."""

    @property
    def ordinary(self) -> int:
        return len(self.cuts) + 1 if self.levels is None else len(self.levels)

    @property
    def size(self) -> int:
        return self.ordinary + len(self.special) + 2

    @property
    def ordered(self) -> bool:
        return self.levels is None or self.ranked or self.direction != 0

    @property
    def missing(self) -> int:
        return self.ordinary

    @property
    def special_codes(self) -> dict[str, int]:
        return {text: code for code, text in enumerate(self.special, self.missing + 1)}

    @property
    def other(self) -> int:
        """The code of unlisted levels. Where a sign names levels, they are the lower of two ordinary codes."""
        return 0 if self.levels and self.direction and not self.ranked else self.size - 1

    def totals(self, values: Floats) -> Floats:
        return _totals(self.codes, values, self.size)

    def at(self, rows: Ints) -> "Prebins":
        return replace(self, codes=self.codes[rows])


def prebin(sample: Sample, cuts: Mapping[str, Sequence[Number]]) -> list[Prebins]:
    """Code every usable predictor, at the given cuts if it has any."""
    return list(sample.each(coder(sample, cuts)).values())


def coder(sample: Sample, cuts: Mapping[str, Sequence[Number]]) -> Callable[[Predictor], Prebins]:
    rows = some_rows(sample.rows, _ROWS_FOR_QUANTILES)

    def code(predictor: Predictor) -> Prebins:
        name, sign = predictor.name, sample.signs.get(predictor.name)
        if sign and not sign.direction:
            raise Unusable("its sign is 0")
        if name in cuts and (not predictor.numeric or predictor.order or (sign and sign.levels)):
            raise UsageError(f"--cuts names {name!r}, which is read as levels; cuts need a column of numbers")
        if predictor.flag:
            coded = _flag(sample, predictor, sign)
        elif sign and sign.levels:
            coded = _named_levels(predictor, sign)
        elif predictor.numeric:
            borders = tuple(cuts[name]) if name in cuts else _quantile_cuts(predictor, rows, sample.weights)
            coded = _ranges(predictor, borders, sign.direction if sign else 0)
            if predictor.order:
                coded = replace(coded, cuts=(), levels=tuple(predictor.between(borders)), ranked=True)
            elif predictor.has_infinity:  # No card scores these rows, so they must not pass for missing ones.
                coded.codes[predictor.values.is_infinite().fill_null(False).to_numpy()] = coded.other
        elif sign:
            raise UsageError(f"{name!r} holds levels, which have no order; name some, like --signs {name}=LEVEL")
        else:
            coded = _levels(predictor, sample.frequency)
        for text, special in coded.special_codes.items():
            coded.codes[predictor.holds(text)] = special
        return coded

    return code


def _quantile_cuts(predictor: Predictor, rows: Ints, weights: Floats | None) -> tuple[Number, ...]:
    """A round number near each quantile, or between each two values if there are few."""
    rows = rows[~np.isnan(predictor.numbers[rows])]
    values, places = np.unique(predictor.numbers[rows], return_inverse=True)
    if len(values) <= STEPS:
        first = last = np.arange(len(values) - 1)
    else:
        counts = np.bincount(places, None if weights is None else weights[rows])
        below = np.cumsum(counts)[:-1] / counts.sum()  # The share of rows below each gap between values.
        slack = np.minimum(1 / STEPS, np.minimum(_SHARES, 1 - _SHARES)) / 4
        first, last = np.searchsorted((below[1:] + below[:-1]) / 2, [_SHARES - slack, _SHARES + slack])
    dtype = predictor.values.dtype
    gaps = set(zip(values[first].tolist(), values[last + 1].tolist(), strict=True))
    whole = (values == np.floor(values)).all() and (np.abs(values) < 2**53).all()
    cuts = (readable_cut(low, high, dtype if dtype.is_float() else pl.Float64()) for low, high in gaps)
    return tuple(sorted({ceil(cut) if whole else cut for cut in cuts}))


def _ranges(predictor: Predictor, cuts: tuple[Number, ...], direction: int) -> Prebins:
    dtype = predictor.values.dtype
    # A card compares a float column at the column's own precision.
    borders = pl.Series(list(map(float, cuts)), dtype=pl.Float64).cast(dtype if dtype.is_float() else pl.Float64)
    codes = _code_ranges(predictor.numbers, borders.cast(pl.Float64).to_numpy(writable=True))
    return Prebins(predictor.name, codes, predictor.special, cuts, direction=direction)


def _levels(predictor: Predictor, weights: Floats | None) -> Prebins:
    texts, places = predictor.coded
    rows = np.bincount(places, weights, len(texts) + 1)[:-1]
    common = np.sort(np.argsort(-rows, kind="stable")[:_MOST_LEVELS])
    common = common[rows[common] >= min(_FEWEST_ROWS_OF_A_LEVEL, max(2, rows.sum() / 20))]
    if not len(common):
        raise Unusable("every level is rare")
    code_of = np.full(len(texts) + 1, len(common) + len(predictor.special) + 1, np.uint16)
    code_of[common], code_of[-1] = np.arange(len(common)), len(common)
    return Prebins(predictor.name, code_of[places], predictor.special, levels=tuple((texts[at],) for at in common))


def _flag(sample: Sample, predictor: Predictor, sign: Sign | None) -> Prebins:
    blank = predictor.missing()
    if sign and (part_of(sample, ~blank).mean - part_of(sample, blank).mean) * sign.direction < 0:
        raise Unusable("goes against its sign")
    return Prebins(predictor.name, blank.astype(np.uint16), predictor.special, levels=((str(predictor.flag),),))


def _named_levels(predictor: Predictor, sign: Sign) -> Prebins:
    codes = predictor.missing().astype(np.uint16) * np.uint16(2)
    for level in sign.levels:
        held = predictor.holds(level)
        if not held.any():
            raise UsageError(f"--signs names the level {level!r}, which {predictor.name!r} does not hold")
        codes[held] = 1
    return Prebins(predictor.name, codes, predictor.special, levels=((), sign.levels), direction=sign.direction)


@kernel
def _code_ranges(values: Floats, cuts: Floats) -> Codes:
    codes = np.zeros(len(values), np.uint16)
    # Counting the cuts passed, a cached block at a time, vectorises; a binary search would not.
    for start in range(0, len(values), 1024):
        block, passed = values[start : start + 1024], codes[start : start + 1024]
        for cut in cuts:
            for row in range(len(block)):
                passed[row] += block[row] >= cut
        for row in range(len(block)):
            if np.isnan(block[row]):
                passed[row] = len(cuts) + 1
    return codes


@kernel
def _totals(codes: Codes, values: Floats, size: int) -> Floats:
    """`np.bincount` without its widening of the codes."""
    totals = np.zeros(size)
    for row in range(len(codes)):
        totals[codes[row]] += values[row]
    return totals
