"""The parts of a table item: its axes, and its grid of points."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator, Field

from fastscore.card.base import Fault, KeyPath, Section
from fastscore.card.fields import Closed, Cuts, Expression, Some, Text, first_repeat, to_number

Grid: TypeAlias = Any  # a number, or a tuple of grids
_Group = Annotated[
    Some[Text],
    BeforeValidator(
        lambda levels: levels if isinstance(levels, list | tuple) else [levels],
        json_schema_input_type=Text | list[Text],
    ),
]


class Axis(Section):
    """The bins of one column of a table."""

    cuts: Cuts | None = Field(default=None, description="The rising borders between bins.")
    closed: Closed = "left"
    levels: Some[_Group] | None = Field(default=None, description="A level, or a list of levels, for each bin.")
    missing: bool = Field(default=False, description="Whether missing values have a last bin of their own.")
    value: Expression | None = Field(default=None, description="An SQL expression to read in place of the column.")

    @property
    def size(self) -> int:
        return len(self.levels or ()) + (0 if self.cuts is None else len(self.cuts) + 1) + self.missing

    def _faults(self) -> Iterator[Fault]:
        if (self.cuts is None) == (self.levels is None):
            yield Fault((), "give either 'cuts' or 'levels'")
        if (twice := first_repeat(level for group in self.levels or () for level in group)) is not None:
            yield Fault(("levels",), f"the level {twice!r} is listed twice")

    def to_dict(self) -> dict[str, Any]:
        short = [group[0] if len(group) == 1 else list(group) for group in self.levels or ()]
        return super().to_dict() | ({"levels": short} if short else {})


def to_grid(points: Any) -> Grid:
    return tuple(map(to_grid, points)) if isinstance(points, list | tuple) else to_number(points)


def cells_of(grid: Grid) -> Iterator[int | float]:
    if isinstance(grid, tuple):
        for part in grid:
            yield from cells_of(part)
    else:
        yield grid


def grid_faults(grid: Grid, axes: Sequence[tuple[str, Axis]], place: KeyPath) -> Iterator[Fault]:
    if not axes:
        if isinstance(grid, tuple):
            yield Fault(place, "expected a number, found a list; the lists are nested once for each column")
        return
    (name, axis), *inner = axes
    if not isinstance(grid, tuple) or len(grid) != axis.size:
        found = f"{len(grid)} entries" if isinstance(grid, tuple) else "a number"
        yield Fault(place, f"{name!r} has {axis.size} bins, so give a list of {axis.size} here, not {found}")
        return
    for index, part in enumerate(grid):
        yield from grid_faults(part, inner, (*place, index))
