"""The target column as numbers: 1 for the event and 0 otherwise, or the quantity itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.errors import DataError, UsageError

Floats = NDArray[np.float64]
Event = str | int | float | bool


@dataclass(frozen=True)
class Outcome:
    """The known outcomes. `event` is None for a quantity."""

    name: str
    values: Floats
    event: str | None

    @property
    def binary(self) -> bool:
        return self.event is not None

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean())


def as_text(value: object) -> str:
    """Spell a level or code as a card does."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def nameless(column: pl.Series) -> pl.Series:
    """Many methods of a Series would take a name like `*` or `^a$` for a pattern."""
    return column.alias("values")


def as_levels(column: pl.Series) -> pl.Series:
    """Values as a card spells them."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def ranks_of(name: str, column: pl.Series, order: Sequence[str]) -> pl.Series:
    """Each level's place in the order, from 1."""
    levels = as_levels(nameless(column))
    ranks = levels.cast(pl.Enum(order), strict=False).to_physical().cast(pl.Int32) + 1
    for stray in levels.filter(ranks.is_null() & (levels != "")).head(1):
        raise UsageError(f"{name!r} holds {stray!r}, which is not in its order; add it to --ordered {name}=...")
    return ranks


def as_ranks(values: Floats, weights: Floats) -> Floats:
    """A quantity as the share of rows below it."""
    places = np.unique(values, return_inverse=True)[1]
    rows = np.bincount(places, weights)
    return np.asarray(((np.cumsum(rows) - rows / 2) / rows.sum())[places])


def ranked_outcome(target: pl.Series, order: Sequence[str]) -> Outcome:
    ranks = ranks_of(target.name, target, order)
    read_outcome(ranks.alias(target.name), directed=False)  # refuses an outcome that never varies
    return Outcome(target.name, ranks.cast(pl.Float64).to_numpy(), None)


def known(target: pl.Series) -> pl.Series:
    """True where the outcome is neither null, NaN nor empty text."""
    target = nameless(target)
    if is_text(target.dtype):
        return (target.cast(pl.String) != "").fill_null(False)
    return target.is_not_nan() & target.is_not_null() if target.dtype.is_float() else target.is_not_null()


def read_outcome(target: pl.Series, event: Event | None = None, *, directed: bool = True) -> Outcome:
    """Code known outcomes. Unless `directed`, either of two values may serve as the event."""
    name, target = target.name, nameless(target)
    if target.is_empty():
        raise DataError(f"target {name!r} has no known value; fitting needs rows whose outcome is known")
    if is_text(target.dtype):
        return _from_classes(name, target.cast(pl.String), event, directed)
    if not (target.dtype.is_numeric() or target.dtype == pl.Boolean):
        raise DataError(f"target {name!r} is {target.dtype}; it must hold numbers, Booleans or text")
    if event is not None:
        return _from_classes(name, target, event, directed)
    values = target.cast(pl.Float64).to_numpy()
    if target.dtype.is_integer() and (target.min(), target.max()) == (0, 1):  # the usual case, in the fewest passes
        return Outcome(name, values, "1")
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise DataError(f"target {name!r} holds infinite values; replace them with nulls")
    if low == high:
        raise _one_class(name, target[0])
    if not 1e-60 < high - low < 1e60:  # Its fourth powers must fit a float.
        raise DataError(f"target {name!r} runs from {low:g} to {high:g}; rescale it to a less extreme range")
    # The first rows of a quantity nearly always show a third value, which saves a pass.
    if not all(((part == low) | (part == high)).all() for part in (values[:100], values)):
        return Outcome(name, values, None)
    if (low, high) == (0, 1):
        return Outcome(name, values, "true" if target.dtype == pl.Boolean else "1")
    return _from_classes(name, target, None, directed)


def _from_classes(name: str, target: pl.Series, event: Event | None, directed: bool) -> Outcome:
    classes = target.unique().sort().to_list()
    if len(classes) == 1:
        raise _one_class(name, classes[0])
    listed = ", ".join(repr(as_text(value)) for value in classes[:8]) + (", ..." if len(classes) > 8 else "")
    if event is not None:
        matches = [value for value in classes if names(as_text(event), value)]
        if not matches:
            raise UsageError(f"--event {as_text(event)!r} is not a value of {name!r}, which holds {listed}")
    elif len(classes) == 2 and (not directed or [as_text(value).lower() for value in classes] in _OBVIOUS):
        matches = classes[1:]
    else:
        raise UsageError(f"target {name!r} holds {listed}; say which is the event with --event VALUE")
    return Outcome(name, (target == matches[0]).cast(pl.Float64).to_numpy(), as_text(matches[0]))


_OBVIOUS = (["0", "1"], ["false", "true"])


def names(text: str, value: object) -> bool:
    """Text matches text exactly, and anything else by value."""
    if isinstance(value, str):
        return text == value
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text)) == float(value)  # type: ignore[arg-type]
    except ValueError:
        return False


def _one_class(name: str, value: object) -> DataError:
    return DataError(f"target {name!r} has one class only, {as_text(value)!r}; fitting needs at least two outcomes")
