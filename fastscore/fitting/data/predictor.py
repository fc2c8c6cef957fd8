"""One column as the methods see it, and the reasons for which a column is no predictor."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.engine.polars.program import inline
from fastscore.errors import UsageError
from fastscore.fitting.data.outcome import Floats, is_text
from fastscore.plan.constants import compare, exact, number_of
from fastscore.plan.nodes import Column, Comparison

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|index|no)$|^id[\W_])|[a-z](Id|ID)$")
_FEWEST_IDS = 20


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

    @property
    def numeric(self) -> bool:
        return self.values.dtype != pl.String

    @cached_property
    def has_missing(self) -> bool:
        return self.whole.has_nulls() or (self.whole.dtype.is_float() and bool(self.whole.is_nan().any()))

    @cached_property
    def ordinary(self) -> pl.Series:
        """The values, with special codes as null. NaN is still NaN."""
        values = self.values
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


def usable_type(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype == pl.Boolean or is_text(dtype)


def screen(predictor: Predictor, *, chosen: bool) -> None:
    """Raise Unusable for a column that can tell nothing. A column `chosen` by name is no identifier."""
    values = predictor.values
    if not predictor.name.strip():
        raise Unusable("has no name")
    if not usable_type(values.dtype) and values.dtype != pl.Null:
        raise Unusable(f"its type, {values.dtype}, is not one that a card reads")
    # Nearly every column clears itself within its first rows, which saves passes over the rest.
    head = _present(values.head(1000))
    distinct = head.n_unique()
    if distinct < 2:
        present = _present(values)
        if present.is_empty():
            raise Unusable("all values are missing")
        if present.n_unique() == 1:
            raise Unusable("constant")
    if predictor.whole.dtype.is_float() and predictor.whole.is_infinite().any():
        raise Unusable("holds infinite values, which no card scores; replace them with nulls")
    if not chosen and not values.dtype.is_float() and 2 * distinct > len(head) and _identifies(predictor):
        raise Unusable("looks like an identifier; name it in --columns to use it")


def _present(values: pl.Series) -> pl.Series:
    return values.drop_nulls().drop_nans() if values.dtype.is_float() else values.drop_nulls()


def _identifies(predictor: Predictor) -> bool:
    values = predictor.whole.drop_nulls()
    named = _ID_NAME.search(predictor.name) is not None
    if not predictor.numeric:
        distinct = values.n_unique()
        return distinct == len(values) > 5 or (distinct >= _FEWEST_IDS and 2 * distinct > len(values))
    if not values.dtype.is_integer():
        return False
    if named:
        return 2 * values.n_unique() > len(values) > 5
    span = int(values.max()) - int(values.min()) + 1  # type: ignore[arg-type]
    return _FEWEST_IDS <= len(values) <= span <= 2 * len(values) and values.n_unique() == len(values)
