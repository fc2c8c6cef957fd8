"""The dates in an expression: their parts, their order, and the periods between them."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import reduce
from typing import TYPE_CHECKING

import polars as pl

from fastscore.card.numbers import date_of
from fastscore.card.syntax import EXTREMES, Call, Literal, Name, Term, date_leaves
from fastscore.errors import DataError
from fastscore.plan.build import calculate, real
from fastscore.plan.dates import Part, part_of, periods, place_in_calendar, with_clock
from fastscore.plan.nodes import FLOAT, Const, Node

if TYPE_CHECKING:
    from fastscore.plan.terms import Translator

_LENGTHS = {"days_between": 1, "months_between": 32, "years_between": 12 * 32}
_CALENDAR: tuple[Part, ...] = ("year", "month", "day")


class Periods:
    def __init__(self, translator: "Translator") -> None:
        self._translator, self._scope = translator, translator.scope

    def are_dates(self, terms: Sequence[Term]) -> bool:
        return any(
            self._scope.is_date(leaf.column) if isinstance(leaf, Name) else isinstance(getattr(leaf, "value", 0), date)
            for term in terms
            for leaf in date_leaves(term)
        )

    def function(self, name: str, args: Sequence[Term]) -> Node:
        if name not in _LENGTHS:
            return self.part(args[0], "year" if name == "year" else "month")
        zone = self._zone(args)
        start, end = (
            self.part(arg, "days", zone) if name == "days_between" else self._place(arg, zone) for arg in args
        )
        return periods(calculate(end, "-", start), _LENGTHS[name], self._clock_gap(args, zone))

    def gap(self, start: Term, end: Term) -> Node:
        """Above 0 where the end is the later."""
        zone = self._zone([start, end])
        days = calculate(self.part(end, "days", zone), "-", self.part(start, "days", zone))
        clock = self._clock_gap([start, end], zone)
        return days if clock is None else with_clock(days, clock)

    def part(self, term: Term, part: Part, zone: str | None = None) -> Node:
        match term:
            case Name(column):
                value, invalid = self._scope.date_part(column, part, zone)
                self._translator.faults.append(invalid)
                return value
            case Literal(None):
                return Const(FLOAT, None)
            case Literal(value) if moment := _moment(value):
                return real(part_of(moment, part))
            case Call("case" | "coalesce"):
                return self._translator.choice(term, lambda branch: self.part(branch, part, zone))
            case Call(op, args) if op in EXTREMES:
                return self.part(reduce(lambda first, second: _extreme(op, first, second), args), part, zone)
        found = repr(str(term.value)) if isinstance(term, Literal) else "a number"
        raise DataError(f"{found} stands where a date is needed; write one like date '2027-01-31'")

    def _place(self, term: Term, zone: str | None) -> Node:
        return place_in_calendar(*(self.part(term, part, zone) for part in _CALENDAR))

    def _clock_gap(self, ends: Sequence[Term], zone: str | None) -> Node | None:
        """None where neither end can have a time."""
        if all(map(self._is_whole_day, (leaf for end in ends for leaf in date_leaves(end)))):
            return None
        return calculate(self.part(ends[1], "time", zone), "-", self.part(ends[0], "time", zone))

    def _is_whole_day(self, leaf: Term) -> bool:
        if isinstance(leaf, Name):
            return self._scope.column(leaf.column).type == pl.Date
        return not (isinstance(leaf, Literal) and isinstance(_moment(leaf.value), datetime))

    def _zone(self, terms: Sequence[Term]) -> str | None:
        """Instants that meet are read on one clock: that of the first zone in the alphabet, whatever their order."""
        names = (leaf.column for term in terms for leaf in date_leaves(term) if isinstance(leaf, Name))
        return min(
            filter(None, (getattr(self._scope.column(name).type, "time_zone", None) for name in names)), default=None
        )


def _moment(value: object) -> date | None:
    return value if isinstance(value, date) else date_of(value) if isinstance(value, str) else None


def _extreme(op: str, first: Term, second: Term) -> Term:
    wins = Call("<" if op == "least" else ">", (first, second))
    return Call("case", (wins, first, Call("not", (wins,)), second, Literal(None)))
