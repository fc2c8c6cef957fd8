"""`--where`: which rows pass a condition. It is a card's `when`, which may also compare dates with quoted ones."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from fastscore.card import Card
from fastscore.card.syntax import Call, Literal, Name, Term
from fastscore.errors import DataError
from fastscore.plan.build import all_of, any_of, negate
from fastscore.plan.nodes import BOOLEAN, Binary, Case, Const, Node, Type
from fastscore.plan.terms import Translator
from fastscore.plan.values import Columns


class Filter(NamedTuple):
    passes: Node
    invalid: Node


def conjuncts(term: Term) -> list[Term]:
    """The conditions that must each be true."""
    return (
        [part for arg in term.args for part in conjuncts(arg)]
        if isinstance(term, Call) and term.op == "and"
        else [term]
    )


def plan_filter(card: Card, terms: Sequence[Term], schema: Mapping[str, Type]) -> Filter:
    """`card` reads the columns that the terms do."""
    translator = _WithDates(Columns(card.model_copy(update={"match": "exact"}), schema))  # so that statistics can prune
    passes = all_of(*(_prunable(translator.condition(term)) for term in terms))
    return Filter(passes, translator.invalid)


def _prunable(test: Node) -> Node:
    """True in the same rows, but with the bare column compared, as Parquet's statistics can be."""
    match test:
        case Binary(type, op, Case(_, ((missing, Const(_, None)),), value), Const() as bound):
            return all_of(Binary(type, op, value, bound), negate(missing))
    return test


class _WithDates(Translator):
    scope: Columns

    def comparison(self, left: Term, op: Any, right: Term) -> Node:
        if isinstance(left, Name) and self._is_dated(left) and isinstance(right, Literal) and right.value is not None:
            column = self.scope.column(left.column)
            return Binary(BOOLEAN, op, column, Const(column.type, _moment(left.column, column.type, right.value)))
        return super().comparison(left, op, right)

    def membership(self, subject: Term, options: Sequence[Term]) -> Node:
        if isinstance(subject, Name) and self._is_dated(subject):
            return any_of(*(self.comparison(subject, "=", option) for option in options))
        return super().membership(subject, options)

    def _is_dated(self, name: Name) -> bool:
        return self.scope.type_of(name.column) in (pl.Date, pl.Datetime)


def _moment(column: str, type: Type, text: object) -> Any:
    """A time that names no zone is in the column's."""
    try:
        if not isinstance(type, pl.Datetime):
            return date.fromisoformat(str(text))
        moment = datetime.fromisoformat(str(text))
        if type.time_zone is None and moment.tzinfo:
            raise ValueError("it names a time zone")
    except ValueError:
        example = "'2027-01-31 09:30'" if type == pl.Datetime else "'2027-01-31'"
        raise DataError(f"column {column!r} is {type}, so it cannot hold {text!r}; write it like {example}") from None
    if type.time_zone is None:
        return moment
    zone = UTC if type.time_zone == "UTC" else ZoneInfo(type.time_zone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
