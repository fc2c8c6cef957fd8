"""What a row stands for. Weights are relative, as in a survey; a frequency says how many real rows it is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from fastscore.engine import column
from fastscore.errors import DataError, UsageError
from fastscore.fitting.data.outcome import Floats

Measure = Floats | None
"""A number for each row. None stands for all ones, which need not be built or multiplied."""

_WEIGHT, _FREQUENCY = "fastscore:weight", "fastscore:frequency"


@dataclass(frozen=True)
class Weighting:
    """The names of the two columns."""

    weights: str | None = None
    frequency: str | None = None

    def __post_init__(self) -> None:
        if not all(isinstance(name, str | None) for name in (self.weights, self.frequency)):
            raise UsageError("--weights and --frequency each take the name of a column of the data, not its values")
        if self.weights is not None and self.weights == self.frequency:
            raise UsageError(f"{self.weights!r} is named by both --weights and --frequency; choose one")

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.weights, self.frequency) if name is not None]

    @property
    def copies(self) -> dict[str, pl.Expr]:
        """The columns under names that no output of a card has."""
        named = {_WEIGHT: self.weights, _FREQUENCY: self.frequency}
        return {alias: column(name) for alias, name in named.items() if name is not None}

    def among(self, columns: pl.Schema) -> Self:
        return type(self)(*(name if name in columns else None for name in (self.weights, self.frequency)))

    def read(self, copies: pl.DataFrame) -> tuple[Measure, Measure]:
        """Each row's frequency, and the weight of each real row in it."""
        frequency = None if self.frequency is None else _read("--frequency", self.frequency, copies[_FREQUENCY])
        if frequency is not None and (broken := frequency[frequency != np.floor(frequency)]).size:
            raise DataError(
                f"--frequency column {self.frequency!r} holds {broken[0]}, but it counts rows; "
                "give sampling weights as --weights"
            )
        return frequency, None if self.weights is None else _read("--weights", self.weights, copies[_WEIGHT])

    def read_every(self, copies: pl.DataFrame) -> tuple[Floats, Floats]:
        """The same, spelt out where they are all 1."""
        frequency, weights = (np.ones(copies.height) if each is None else each for each in self.read(copies))
        return frequency, weights


def times(left: Measure, right: Measure) -> Measure:
    if left is None or right is None:
        return right if left is None else left
    return left * right


def effective(weights: Floats, frequency: Measure, outcome: Floats | None) -> Floats:
    """Relative weights on the scale at which a difference in the outcome has its true variance.

    That is Kish's effective size, with each row counted by its squared residual. His own would take hundreds of
    events beside undersampled non-events for a few.
    """
    weights = weights / weights.max()
    total = weights if frequency is None else weights * frequency
    shares = total if outcome is None else total * (outcome - np.average(outcome, weights=total)) ** 2
    return np.asarray(total * (shares.sum() / (shares * weights).sum()))


def _read(flag: str, name: str, values: pl.Series) -> Floats:
    if not values.dtype.is_numeric():
        raise DataError(f"{flag} column {name!r} is {values.dtype}; give it a column of numbers")
    numbers = values.cast(pl.Float64).to_numpy()
    if not (sound := np.isfinite(numbers) & (numbers >= 0)).all():
        value = values[int(sound.argmin())]
        found = "a missing value" if value is None else f"{value}, which is negative" if value < 0 else value
        raise DataError(
            f"{flag} column {name!r} holds {found}, but needs a finite "
            "number of 0 or more in every row; give a row 0 to leave it out"
        )
    return numbers
