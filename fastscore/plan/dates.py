"""Dates and times as plain numbers, so that every back end counts periods alike."""

from datetime import date, datetime, time
from functools import cached_property
from typing import Literal

import polars as pl

from fastscore.plan.build import (
    FALSE,
    all_of,
    any_of,
    applied,
    calculate,
    case,
    cast,
    equals,
    is_in,
    is_null,
    negate,
    null_where,
    real,
    surely,
    truncated,
    unless,
)
from fastscore.plan.nodes import BOOLEAN, FLOAT, TEXT, Apply, Binary, Comparison, Node, Unary

Part = Literal["year", "month", "day", "days", "time"]
"""`days` count from 1970, and `time` is the microseconds since midnight."""

_EPOCH = date(1970, 1, 1)
_SECOND = 1_000_000
_SIDES: tuple[Comparison, ...] = (">", "<")


def part_of(moment: date, part: Part) -> int:
    if part == "time":
        clock = moment.time() if isinstance(moment, datetime) else time()
        return ((clock.hour * 60 + clock.minute) * 60 + clock.second) * _SECOND + clock.microsecond
    return moment.toordinal() - _EPOCH.toordinal() if part == "days" else int(getattr(moment, part))


class Stored:
    """A column of dates or timestamps. An instant is read on the clock of `zone`, or else of its own."""

    invalid: Node = FALSE

    def __init__(self, column: Node, zone: str | None) -> None:
        own = getattr(column.type, "time_zone", None)
        self._value = Apply(pl.Datetime("us"), "local", (column,), (zone or own,)) if own else column
        self._date = column if column.type == pl.Date else Apply(pl.Date(), "date", (self._value,))
        self._parts: dict[Part, Node] = {}

    def part(self, part: Part) -> Node:
        if part == "time" and self._date is self._value:
            return self._parts.setdefault(part, null_where(is_null(self._date), real(0)))
        return self._parts.setdefault(part, applied(part, self._value if part == "time" else self._date))


class Written:
    """Text such as 2027-01-31 or 2027-01-31 09:30:00, read with no engine's own parser."""

    def __init__(self, text: Node) -> None:
        text = Unary(TEXT, "trim", text)
        self._text = null_where(equals(text, ""), text)
        self._parts = {"year": self._number(1, 4), "month": self._number(6, 2), "day": self._number(9, 2)}

    def part(self, part: Part) -> Node:
        if part not in self._parts:
            self._parts[part] = self._days() if part == "days" else self._time()
        return self._parts[part]

    @cached_property
    def invalid(self) -> Node:
        year, month, day = map(self._parts.__getitem__, ("year", "month", "day"))
        leap = any_of(unless(_divides(4, year), _divides(100, year)), _divides(400, year))
        february = calculate(real(28), "+", cast(leap, FLOAT))
        longest = case([(equals(month, 2.0), february), (is_in(month, (4.0, 6.0, 9.0, 11.0)), real(30))], real(31))
        clock = all_of(_within(self._number(12, 2), 0, real(23)), _within(self._number(15, 2), 0, real(59)))
        is_zoned = any_of(*(self._like(f"____-__-___%{sign}%") for sign in "+-"))
        shape = any_of(self._like("____-__-__"), unless(all_of(self._like("____-__-_____:__%"), clock), is_zoned))
        sound = all_of(shape, _within(year, 1, real(9999)), _within(month, 1, real(12)), _within(day, 1, longest))
        return unless(negate(surely(sound)), is_null(self._text))

    def _like(self, pattern: str) -> Node:
        return Apply(BOOLEAN, "like", (self._text,), (pattern,))

    def _number(self, start: int, length: int) -> Node:
        return Unary(FLOAT, "parse", Apply(TEXT, "substr", (self._text,), (start, length)))

    def _days(self) -> Node:
        """With years that start in March, a leap day is the last."""
        early = cast(Binary(BOOLEAN, "<", self._parts["month"], real(3)), FLOAT)
        year = calculate(self._parts["year"], "-", early)
        month = _sum((1, self._parts["month"]), (12, early), start=-3)
        leaps = ((sign, _floored(year, period)) for sign, period in ((1, 4), (-1, 100), (1, 400)))
        return _sum(
            (365, year), *leaps, (1, _floored(_sum((153, month), start=2), 5)), (1, self._parts["day"]), start=-719469
        )

    def _time(self) -> Node:
        numbers = (self._number(*place) for place in ((12, 2), (15, 2), (18, 2), (20, 7)))
        fields = (case([(is_null(number), real(0))], number) for number in numbers)
        micros = _sum(*zip((3600 * _SECOND, 60 * _SECOND, _SECOND, _SECOND), fields, strict=True), start=0.5)
        return null_where(is_null(self._text), applied("floor", micros))


def place_in_calendar(year: Node, month: Node, day: Node) -> Node:
    """With months of 32 days, a difference over 32 is the months completed."""
    return _sum((12 * 32, year), (32, month), (1, day))


def periods(gap: Node, length: int, clock_gap: Node | None) -> Node:
    """The whole periods in a gap of days, of which the last counts only once its time has come."""
    if clock_gap is None:
        return gap if length == 1 else truncated(calculate(gap, "/", real(length)))
    return truncated(calculate(with_clock(gap, clock_gap), "/", real(length)))


def with_clock(gap: Node, clock_gap: Node) -> Node:
    """A gap of days, moved by half a day in the direction of the clocks' gap."""
    later, earlier = (cast(Binary(BOOLEAN, op, clock_gap, real(0)), FLOAT) for op in _SIDES)
    return calculate(gap, "+", calculate(calculate(later, "-", earlier), "*", real(0.5)))


def _sum(*terms: tuple[int, Node], start: float = 0) -> Node:
    total, *rest = (node if factor == 1 else calculate(node, "*", real(factor)) for factor, node in terms)
    for term in [*rest, *([real(start)] if start else [])]:
        total = calculate(total, "+", term)
    return total


def _floored(value: Node, divisor: int) -> Node:
    return applied("floor", calculate(value, "/", real(divisor)))


def _divides(divisor: int, value: Node) -> Node:
    return Binary(BOOLEAN, "=", calculate(_floored(value, divisor), "*", real(divisor)), value)


def _within(value: Node, low: int, high: Node) -> Node:
    is_whole = Binary(BOOLEAN, "=", applied("floor", value), value)
    return all_of(Binary(BOOLEAN, ">=", value, real(low)), Binary(BOOLEAN, "<=", value, high), is_whole)
