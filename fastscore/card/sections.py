"""The sections around a card's items: inputs, total, bands and prediction."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from fastscore.card.base import Fault, Section
from fastscore.card.fields import (
    AnyCase,
    Closed,
    Condition,
    Cuts,
    FrozenDict,
    Many,
    Name,
    Number,
    Pairs,
    Some,
    Text,
    Whole,
)
from fastscore.card.items import one_for_each_bin


class Input(Section):
    """What some columns may hold. Anything else is invalid."""

    columns: Some[Name]
    min: Number | None = Field(default=None, description="The lowest valid value.")
    max: Number | None = Field(default=None, description="The highest valid value.")
    values: Some[Text] | None = Field(default=None, description="The only valid values.")
    missing_values: Many[Text] = Field(default=(), description="Codes that mean missing.")
    labels: Pairs[Text, Number] = Field(default_factory=FrozenDict, description="The number that each text stands for.")

    @property
    def low(self) -> int | float | None:
        """`min`, or else the least of the labels."""
        return min(self._answers, default=None) if self.min is None else self.min

    @property
    def high(self) -> int | float | None:
        return max(self._answers, default=None) if self.max is None else self.max

    @property
    def _answers(self) -> list[int | float]:
        return [number for number in self.labels.values() if str(number) not in self.missing_values]

    def _faults(self) -> Iterator[Fault]:
        if self.min is not None and self.max is not None and self.min > self.max:
            yield Fault(("min",), f"min {self.min} is above max {self.max}")
        for label, number in self.labels.items():
            is_outside = (self.min is not None and number < self.min) or (self.max is not None and number > self.max)
            if is_outside and str(number) not in self.missing_values:
                yield Fault(("labels", label), f"{number} lies outside min and max; list a code in missing_values")


class Total(Section):
    """How the items' points become the score."""

    method: Annotated[Literal["sum", "mean", "prorated"], AnyCase] = "sum"
    min_items: Whole | None = Field(
        default=None, ge=1, description="The fewest answered items that give a score. Unset: all."
    )
    round: Whole | None = Field(default=None, ge=0, le=15, description="Decimals to keep; halves go away from zero.")


class CutBands(Section):
    """A label for each range of the score."""

    cuts: Cuts
    labels: Many[Text]
    closed: Closed = "left"

    def _faults(self) -> Iterator[Fault]:
        yield from one_for_each_bin("labels", self.cuts, self.labels)

    @classmethod
    def _further_faults(cls, data: Mapping[Any, Any], found: list[Fault]) -> Iterator[Fault]:
        yield from one_for_each_bin("labels", data.get("cuts"), data.get("labels"))


class BandCase(Section):
    """A label, and a condition over score, prediction, points_ITEM and columns."""

    when: Condition
    label: Text


class CaseBands(Section):
    """The label of the first case that is not false."""

    cases: Some[BandCase]
    other_label: Text | None = Field(default=None, description="The label where every case is false. Unset: null.")


Bands = CutBands | CaseBands


def to_bands(data: Any) -> Bands:
    if isinstance(data, Bands):
        return data
    by_cases = isinstance(data, Mapping) and ("cases" in data or ("other_label" in data and "cuts" not in data))
    return (CaseBands if by_cases else CutBands).model_validate(data)


class Prediction(Section):
    """Turns z = intercept + slope * score into an expected outcome."""

    link: Annotated[Literal["identity", "logit"], AnyCase] = Field(
        description="identity gives z; logit gives 1 / (1 + exp(-z))."
    )
    intercept: Number = 0
    slope: Number = 1
