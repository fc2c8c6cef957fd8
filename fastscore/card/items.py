"""The six kinds of item."""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Annotated, Any, ClassVar

from pydantic import Field, PlainValidator, TypeAdapter

from fastscore.card.axes import Axis, Grid, cells_of, grid_faults, to_grid
from fastscore.card.base import Fault, Section, defaults_of, suggestion
from fastscore.card.expressions import columns_of
from fastscore.card.fields import (
    Closed,
    Condition,
    Cuts,
    Expression,
    FilledPairs,
    FrozenDict,
    Many,
    Name,
    Number,
    Pairs,
    Some,
    Text,
)

OtherReason = Annotated[Name | None, Field(description="The reason for `other_points`. Unset: `reason`.")]
OtherPoints = Annotated[Number | None, Field(description="Points where nothing listed applies. Unset: invalid.")]


def columns_in(*expressions: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(column for text in expressions for column in columns_of(text)))


class BaseItem(Section):
    kind: ClassVar[str]

    weight: Number = Field(default=1, description="Multiplies whatever the item earned.")
    missing_points: Number | None = Field(default=None, description="Points for a missing value. Unset: unanswered.")
    reason: Name | None = Field(default=None, description="The item's reason code. Unset: its name.")
    missing_reason: Name | None = Field(default=None, description="The reason for a missing value. Unset: `reason`.")
    baseline: Number | None = Field(default=None, description="The points from which a shortfall is measured.")
    description: Text | None = Field(default=None, description="A note for people.")

    @classmethod
    def _stray_key(cls, key: str) -> str:
        if owners := [kind.kind for kind in KINDS if key in defaults_of(kind)]:
            return f"this key is for {' or '.join(owners)} items, and this is a {cls.kind} item"
        if cls is LinearItem and (hint := suggestion(key, [*_MARKS, *defaults_of(cls)])):
            return f"unknown key{hint}"
        return super()._stray_key(key)


class ValueItem(BaseItem):
    column: Name | None = Field(default=None, description="The column to read. Unset: the item's name.")
    value: Expression | None = Field(default=None, description="An SQL expression to read in place of a column.")
    special: Pairs[Text, Number] = Field(default_factory=FrozenDict, description="Codes with points of their own.")
    special_reasons: Pairs[Text, Name] = Field(default_factory=FrozenDict, description="Reasons of special codes.")

    def columns_read(self, name: str) -> tuple[str, ...]:
        return columns_in(self.value) if self.value else (self.column or name,)

    def _faults(self) -> Iterator[Fault]:
        if self.column and self.value:
            yield Fault(("value",), "give either 'column' or 'value', not both")
        for code in self.special_reasons:
            if code not in self.special:
                yield Fault(("special_reasons", code), "this code is not listed under 'special'")


class ConditionItem(BaseItem):
    """Points where a condition is true, and 0 where it is false."""

    kind = "condition"
    when: Condition = Field(description="An SQL condition.")
    points: Number = Field(default=1, description="Points where the condition is true.")

    def columns_read(self, name: str) -> tuple[str, ...]:
        return columns_in(self.when)


class CutsItem(ValueItem):
    """Points for the range in which a number falls."""

    kind = "cuts"
    cuts: Cuts = Field(description="The rising borders between bins.")
    points: Many[Number] | None = Field(default=None, description="Points for each bin. Unset: 0, 1, 2, ...")
    closed: Closed = "left"
    reasons: Many[Name | None] | None = Field(default=None, description="A reason for each bin; null is the item's.")

    @property
    def bin_points(self) -> tuple[int | float, ...]:
        return tuple(range(len(self.cuts) + 1)) if self.points is None else self.points

    def _faults(self) -> Iterator[Fault]:
        yield from super()._faults()
        yield from one_for_each_bin("points", self.cuts, self.bin_points)
        yield from one_for_each_bin("reasons", self.cuts, self.reasons)

    @classmethod
    def _further_faults(cls, data: Mapping[Any, Any], found: list[Fault]) -> Iterator[Fault]:
        yield from one_for_each_bin("points", data.get("cuts"), data.get("points"))


def one_for_each_bin(key: str, cuts: object, values: object) -> Iterator[Fault]:
    if isinstance(cuts, list | tuple) and isinstance(values, list | tuple) and len(values) != len(cuts) + 1:
        yield Fault((key,), f"the cuts make {len(cuts) + 1} bins, so give {len(cuts) + 1} {key}, not {len(values)}")


class LevelGroup(Section):
    """Levels that share a bin."""

    values: Some[Text]
    points: Number
    reason: Name | None = None


_ShortLevels = FilledPairs[Text, Number]
_LongLevels = Some[LevelGroup]


@cache
def _levels_form(short: bool) -> TypeAdapter[Any]:
    return TypeAdapter(_ShortLevels if short else _LongLevels)


def _to_levels(data: Any) -> Any:
    return _levels_form(not isinstance(data, list | tuple)).validate_python(data)


class LevelsItem(ValueItem):
    """Points for each level of a category."""

    kind = "levels"
    levels: Annotated[
        dict[str, int | float] | tuple[LevelGroup, ...],
        PlainValidator(_to_levels, json_schema_input_type=_ShortLevels | _LongLevels),
    ] = Field(description="'level: points' pairs, or a list of groups with 'values' and 'points'.")
    other_points: OtherPoints = None
    other_reason: OtherReason = None

    @cached_property
    def groups(self) -> tuple[LevelGroup, ...]:
        if isinstance(self.levels, tuple):
            return self.levels
        return tuple(LevelGroup.model_construct(values=(level,), points=n) for level, n in self.levels.items())

    def _faults(self) -> Iterator[Fault]:
        yield from super()._faults()
        seen = set()
        for index, group in enumerate(self.levels if isinstance(self.levels, tuple) else ()):
            for position, level in enumerate(group.values):
                if level in seen:
                    yield Fault(("levels", index, "values", position), f"the level {level!r} is listed twice")
                seen.add(level)


class Case(Section):
    """One branch of a cases item."""

    when: Condition
    points: Number
    reason: Name | None = None


class CasesItem(BaseItem):
    """Points from the first case that is not false."""

    kind = "cases"
    cases: Some[Case] = Field(description="Conditions with their points, tried in order.")
    other_points: OtherPoints = None
    other_reason: OtherReason = None

    def columns_read(self, name: str) -> tuple[str, ...]:
        return columns_in(*(case.when for case in self.cases))


class LinearItem(ValueItem):
    """The value itself, centred and scaled."""

    kind = "linear"
    center: Number = Field(default=0, description="Subtracted from the value.")
    scale: Number = Field(default=1, description="Divides the centred value.")
    reverse: bool = Field(default=False, description="First map x to min + max - x, with the range from 'inputs'.")

    def _faults(self) -> Iterator[Fault]:
        yield from super()._faults()
        if self.scale == 0:
            yield Fault(("scale",), "must not be 0, as the value is divided by it")
        if self.reverse and self.value:
            yield Fault(("reverse",), "needs a 'column' with a range, not a 'value'; reverse it in the expression")


class TableItem(BaseItem):
    """Points for each combination of several columns' bins."""

    kind = "table"
    table: FilledPairs[Name, Axis] = Field(description="Each column with its cuts or levels.")
    points: Annotated[Grid, PlainValidator(to_grid, json_schema_input_type=list)] = Field(
        description="Nested lists: the first column's bins outermost."
    )
    other_points: OtherPoints = None
    other_reason: OtherReason = None

    def columns_read(self, name: str) -> tuple[str, ...]:
        read = (columns_in(axis.value) if axis.value else (column,) for column, axis in self.table.items())
        return tuple(dict.fromkeys(column for columns in read for column in columns))

    @cached_property
    def cells(self) -> list[int | float]:
        """The points, with the last column's bins running fastest."""
        return list(cells_of(self.points))

    def _faults(self) -> Iterator[Fault]:
        return grid_faults(self.points, list(self.table.items()), ("points",))


Item = ConditionItem | CutsItem | LevelsItem | CasesItem | LinearItem | TableItem
_MARKS: dict[str, type[Item]] = {
    "when": ConditionItem,
    "cuts": CutsItem,
    "levels": LevelsItem,
    "cases": CasesItem,
    "table": TableItem,
}
KINDS = (*_MARKS.values(), LinearItem)


def to_item(data: Any) -> Item:
    if isinstance(data, Item):
        return data
    if data is None:
        raise ValueError("an item needs keys, indented below its name; write {} for a value as it stands")
    marks = [_MARKS[key] for key in data if key in _MARKS] if isinstance(data, Mapping) else []
    return (marks[0] if marks else LinearItem).model_validate(data)
