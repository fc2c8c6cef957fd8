"""The outcome, read and checked batch by batch."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fastscore.errors import DataError, UsageError
from fastscore.fitting.counting.streaming import floats
from fastscore.fitting.data.outcome import Floats, as_text, is_text, known, names, ranks_of

_MOST_CLASSES = 1000
_OBVIOUS = {"0": 0.0, "false": 0.0, "1": 1.0, "true": 1.0}


class Target:
    """Reads the outcome as fitting does: 0/1 and Booleans as they stand, other classes by `event`, or a quantity."""

    def __init__(self, name: str, event: str | None, order: Sequence[str] = ()) -> None:
        self.name, self.event, self.order = name, event, order
        self.classes: dict[str, float] = {}
        """The values met, with what each counts as. Of a quantity, only the first few."""
        self.origin: float | None = None
        """Taken off the outcome, so that its squares keep their digits. It is 0 for a binary outcome."""

    @property
    def binary(self) -> bool:
        return set(self.classes.values()) <= {0, 1} and (self.event is not None or len(self.order) < 3)

    def read(self, column: pl.Series) -> Floats:
        """The outcome less `origin`, and NaN where it is unknown."""
        if column.dtype == pl.Null:
            return floats(column)
        order = self.order or (column.dtype.categories.to_list() if isinstance(column.dtype, pl.Enum) else ())
        if self.event is None and len(order) > 2:
            column, self.order = ranks_of(self.name, column, order), order
        if not (is_text(column.dtype) or column.dtype.is_numeric() or column.dtype == pl.Boolean):
            raise DataError(f"Target {self.name!r} is {column.dtype}. It must hold numbers, Booleans or text.")
        values = self._events(column) if is_text(column.dtype) or self.event is not None else self._numbers(column)
        if self.origin is None and self.classes:
            self.origin = 0.0 if self.binary else float(np.nanmean(values))
        return values - self.origin if self.origin else values

    def check(self) -> None:
        """Judge what only the whole column can show."""
        if not self.classes:
            raise DataError(f"Target {self.name!r} has no known value. Leave out --target to evaluate without one.")
        if self.event is None and len(self.classes) == 2 and not self.binary and not self.order:
            raise self._needs_event()
        if self.event is not None and len(self.classes) > 1 and not any(self.classes.values()):
            raise UsageError(f"--event {self.event!r} is not a value of {self.name!r}, which holds {self._listed()}.")

    def _numbers(self, column: pl.Series) -> Floats:
        values = floats(column)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if np.isinf([low, high]).any():
            raise DataError(f"Target {self.name!r} holds infinite values or text. Replace them with nulls.")
        if not np.isnan(low) and (self.binary or len(self.classes) < 3):
            between = [] if column.dtype.is_integer() and high - low < 2 else values[(values > low) & (values < high)]
            self.classes |= {as_text(float(value)): value for value in (low, high, *between[:1])}
        return values

    def _events(self, column: pl.Series) -> Floats:
        column = column.cast(pl.String) if is_text(column.dtype) else column
        distinct = column.filter(known(column)).unique().sort().head(_MOST_CLASSES + 1)
        if self.event is None:
            counted = [_OBVIOUS.get(value.lower(), np.nan) for value in distinct]
        else:
            counted = [float(names(self.event, value)) for value in distinct]
        self.classes |= zip(map(as_text, distinct), counted, strict=True)
        if np.isnan(counted).any():
            raise self._needs_event()
        if len(self.classes) > _MOST_CLASSES:
            raise UsageError(f"Target {self.name!r} has over {_MOST_CLASSES:,} values. For a quantity, drop --event.")
        if not counted:
            return np.full(len(column), np.nan)
        return floats(column.replace_strict(distinct, counted, default=None, return_dtype=pl.Float64))

    def _needs_event(self) -> UsageError:
        return UsageError(f"Target {self.name!r} holds {self._listed()}. Say which is the event with --event VALUE.")

    def _listed(self) -> str:
        return ", ".join(map(repr, sorted(self.classes)[:8])) + (", ..." if len(self.classes) > 8 else "")
