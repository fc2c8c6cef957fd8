"""What a report holds, whether it is then printed or written as HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any, Literal

import polars as pl

from fastscore.report.text import cell

Mark = Literal["bars", "lines", "dots"]

NO_VALUE = "(missing)"
MOST_CHARTED = 30
"""The most categories that a chart can label."""


class _Formats(Formatter):
    """Python's formats, but "n" is a number of any size, spelled for people."""

    def format_field(self, value: Any, format_spec: str) -> str:
        return cell(value) if format_spec == "n" else format(value, format_spec)


def _fields(template: str) -> list[str]:
    return [field for _, field, _, _ in Formatter().parse(template) if field]


def fill(template: str, values: Mapping[str, Any], absent: str = "-") -> str:
    """The format string filled from `values`, or `absent` if one that it names is null."""
    if any(values[field] is None for field in _fields(template)):
        return absent
    return _Formats().vformat(template, (), values)


@dataclass(frozen=True)
class Figure:
    """A headline number."""

    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Table:
    """A frame to show. `columns` maps each heading to a format string over a row, such as "{rate:.1%}"."""

    frame: pl.DataFrame
    columns: Mapping[str, str]
    title: str = ""
    detail: bool = False
    """Left out of the terminal, where it would bury the rest."""
    merge_first: bool = False
    """Show the first column only where it changes."""

    @property
    def numeric(self) -> list[bool]:
        return [self.frame.schema[_fields(template)[0]].is_numeric() for template in self.columns.values()]

    @property
    def rows(self) -> list[list[str]]:
        rows = [[fill(text, row) for text in self.columns.values()] for row in self.frame.iter_rows(named=True)]
        if not self.merge_first:
            return rows
        return [["", *row[1:]] if place and row[0] == rows[place - 1][0] else row for place, row in enumerate(rows)]


@dataclass(frozen=True)
class Chart:
    """A picture of the columns `x` and `y`. A text column is an axis of categories, in the frame's order."""

    mark: Mark
    frame: pl.DataFrame
    x: str
    y: str
    title: str
    x_title: str = ""
    y_title: str = ""
    interval: tuple[str, str] | None = None
    """The columns that bound y, or x where y is text."""
    series: str | None = None
    """A text column that gives each of its values a colour."""
    percent: Sequence[str] = ()
    """Those of the columns x and y that hold shares."""
    x_to: str | None = None
    """For a histogram, the column of the highest x in each bar; x is then the lowest."""
    diagonal: bool = False
    rules: Sequence[float] = ()
    """Dashed reference lines at these values of y, or of x where y is text."""
    log_x: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    """How to read the section. Like the charts, it appears only in HTML."""
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Page:
    title: str
    facts: Sequence[tuple[str, str]] = ()
    """What was run on what: pairs of label and text."""
    figures: Sequence[Figure] = ()
    notes: Sequence[str] = ()
    sections: Sequence[Section] = ()
