"""One column as the methods see it, and the reasons for which a column is no predictor."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.engine.polars.program import inline
from fastscore.errors import UsageError
from fastscore.fitting.data.outcome import Floats
from fastscore.plan.constants import compare, exact, number_of
from fastscore.plan.nodes import Column, Comparison

BLANK = ""
"""The level that a flag's missing values count as."""


class Unusable(Exception):
    """Raised with the reason for which a column is left out of the card."""


@dataclass(frozen=True)
class Predictor:
    """A column in its own type if it is numeric or Boolean, else as String."""

    name: str
    values: pl.Series
    """The rows that are fitted: those with an outcome and a weight."""
    whole: pl.Series
    """Every row, since the card must score them all."""
    special: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    """If levels have an order, the values are their ranks from 1, followed by those of the special codes."""
    flag: str | None = None
    """The one level of a column that is either that or blank."""

    @property
    def numeric(self) -> bool:
        return self.values.dtype != pl.String

    @cached_property
    def has_missing(self) -> bool:
        return self.whole.has_nulls() or (self.whole.dtype.is_float() and bool(self.whole.is_nan().any()))

    @cached_property
    def ends(self) -> tuple[Any, ...]:
        """The least and the greatest of all numbers."""
        return (self.whole.min(), self.whole.max()) if self.whole.dtype.is_numeric() else ()

    @property
    def has_infinity(self) -> bool:
        return math.inf in self.ends or -math.inf in self.ends

    @cached_property
    def ordinary(self) -> pl.Series:
        """The values, with special codes and infinities as null. NaN is still NaN."""
        values = self.values if self.flag is None else self.values.fill_null(BLANK)
        if values.dtype.is_float() and self.has_infinity:
            values = values.set(values.is_infinite().fill_null(False), None)
        for code in self.special:
            values = values.set(pl.Series(self.holds(code)), None)
        return values

    @cached_property
    def numbers(self) -> Floats:
        """The ordinary values of a numeric column, NaN elsewhere."""
        return self.ordinary.cast(pl.Float64).to_numpy()

    @cached_property
    def coded(self) -> tuple[list[str], NDArray[np.intp]]:
        """A text column's ordinary levels in order, and each row's place among them, or else one past the last."""
        own = pl.Categorical(pl.Categories.random())  # one pass, where `unique` and a cast to Enum take two
        values = self.ordinary.cast(own)
        found = values.drop_nulls().unique()
        levels, codes = found.cast(pl.String), found.to_physical().to_numpy()
        order = levels.arg_sort().to_numpy()
        absent = int(codes.max(initial=0)) + 1
        place_of = np.full(absent + 1, len(levels))
        place_of[codes[order]] = np.arange(len(levels))
        return levels.gather(order).to_list(), place_of.take(values.to_physical().fill_null(absent).to_numpy())

    def at(self, rows: NDArray[np.intp]) -> "Predictor":
        """Some rows. Of the rest, only the ends are kept."""
        values = self.values.gather(rows)
        return replace(self, values=values, whole=pl.Series(self.ends, dtype=values.dtype) if self.ends else values)

    def between(self, cuts: Sequence[int | float]) -> list[tuple[str, ...]]:
        """The ordered levels in each range of ranks."""
        borders = [0, *(math.ceil(cut) - 1 for cut in cuts), len(self.order)]
        return [self.order[start:end] for start, end in pairwise(borders)]

    def among(self, levels: Collection[str]) -> NDArray[np.bool_]:
        """True in the rows that hold one of these ordinary levels."""
        known, places = self.coded
        wanted = set(levels)
        return np.array([*(level in wanted for level in known), False]).take(places)

    def missing(self) -> NDArray[np.bool_]:
        gaps = self.values.is_nan().fill_null(True) if self.values.dtype.is_float() else self.values.is_null()
        return gaps.to_numpy()

    def holds(self, code: str) -> NDArray[np.bool_]:
        """True in the rows that hold this level or code."""
        if self.order:
            return self.values.eq_missing(1 + (*self.order, *self.special).index(code)).to_numpy()
        if not self.numeric:
            return self.values.eq_missing(code).to_numpy()
        number = number_of(code)
        if number is None:
            raise UsageError(f"column {self.name!r} holds numbers, so {code!r} cannot be one of its values")
        return _passes(self.values, "=", number)

    def where(self, op: Comparison, number: int | float) -> NDArray[np.bool_]:
        """True in the rows whose ordinary value passes the comparison."""
        return _passes(self.ordinary, op, exact(number))


def _passes(values: pl.Series, op: Comparison, number: Fraction) -> NDArray[np.bool_]:
    """Compare as the scorer will, in the column's own type."""
    values = values.cast(pl.Int8) if values.dtype == pl.Boolean else values
    test = inline(compare(Column(values.dtype, values.name), op, number))
    if values.dtype.is_float():
        test &= pl.first().is_not_nan()
    return values.to_frame().select(test.fill_null(False)).to_series().to_numpy()
