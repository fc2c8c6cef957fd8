"""A card's expressions as plan nodes, once the types of their columns are known."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Protocol

from fastscore.card.expressions import parse
from fastscore.card.functions import FUNCTIONS
from fastscore.card.syntax import COMPARISONS, CONDITIONS, OPERATORS, Call, Literal, Name, Term, is_calculation, results
from fastscore.errors import DataError
from fastscore.plan.build import (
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
    unless,
)
from fastscore.plan.constants import compare, held, number_of, numbers_of
from fastscore.plan.nodes import BOOLEAN, FLOAT, TEXT, Binary, Const, Fold, Node, Unary
from fastscore.plan.values import Reading

_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Scope(Protocol):
    """What the names in an expression stand for."""

    def is_text(self, name: str) -> bool: ...
    def is_usable(self, name: str) -> bool: ...
    def column(self, name: str) -> Node: ...
    def read(self, name: str, as_number: bool) -> Reading: ...


class Translator:
    """Translates one item's expressions, in which missing is null, and gathers what makes the item invalid."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.faults: list[Node] = []

    @property
    def invalid(self) -> Node:
        return any_of(*self.faults)

    def reading(self, text: str, as_number: bool) -> Reading:
        """A `value` expression, read like a column."""
        term = parse(text)
        if isinstance(term, Name):
            return self.scope.read(term.column, as_number)
        value = self.text(term) if not as_number and self.are_text([term]) else self.number(term)
        invalid = self.invalid
        return Reading(f"`{text}`", value.type, value, unless(is_null(value), invalid), invalid)

    def condition(self, term: Term) -> Node:
        match term:
            case Literal(value) if value is None or value in (0, 1):
                return Const(BOOLEAN, None if value is None else bool(value))
            case Name(column):
                reading = self.read(column, as_number=True)
                if reading.stored != BOOLEAN:
                    self.faults.append(unless(negate(reading.among(["0", "1"])), reading.missing))
                return compare(reading.nullable, "=", Fraction(1))
            case Call("and" | "or" as op, args):
                return (all_of if op == "and" else any_of)(*map(self.condition, args))
            case Call("not", (arg,)):
                return negate(self.condition(arg))
            case Call("is null", (Name(column),)) if not self.scope.is_usable(column):
                return is_null(self.scope.column(column))
            case Call("is null", (arg,)):
                return is_null(self.text(arg) if self.are_text([arg]) else self.number(arg))
            case Call("in", args):
                return self.membership(args[0], args[1:])
            case Call(op, (left, right)) if op in COMPARISONS:
                return self.comparison(left, op, right)
            case Call("coalesce" | "case"):
                return self.choice(term, self.condition)
        raise AssertionError(f"the card's checks let {term} pass for a condition")

    def number(self, term: Term) -> Node:
        """A bare column in its own type; anything else as Float64."""
        match term:
            case Name(column):
                return self.read(column, as_number=True).nullable
            case Literal(None):
                return Const(FLOAT, None)
            case Literal():
                return Const(FLOAT, held(_constant(term), FLOAT))
            case Call(op) if op in CONDITIONS:
                return cast(self.condition(term), FLOAT)
            case Call(op) if is_calculation(op):
                value = self.arithmetic(term)
                overflow = any_of(Unary(BOOLEAN, "is infinite", value), Unary(BOOLEAN, "is nan", value))
                self.faults.append(surely(overflow))
                return value
        return self.choice(term, lambda branch: cast(self.number(branch), FLOAT))

    def arithmetic(self, term: Term) -> Node:
        match term:
            case Call(function, args) if function in FUNCTIONS:
                return applied(function, *map(self.argument, args, FUNCTIONS[function].parameters.values()))
            case Call(op, (first, second)) if op in OPERATORS:
                # An overflow shows in the result, unless it is in a divisor: that is checked by itself.
                left = self.arithmetic(first)
                right = cast(self.number(second), FLOAT) if op == "/" else self.arithmetic(second)
                if op == "/" and not (isinstance(right, Const) and right.value):
                    right = null_where(Binary(BOOLEAN, "=", right, real(0)), right)
                return calculate(left, op, right)
        return cast(self.number(term), FLOAT)

    def argument(self, term: Term, kind: str) -> Node:
        if kind == "text" and not self.are_text([term]):
            raise DataError("a function is given a number where it takes text; store the column as text")
        return self.text(term) if kind == "text" else cast(self.number(term), FLOAT)

    def text(self, term: Term) -> Node:
        match term:
            case Name(column):
                return self.read(column, as_number=False).nullable
            case Literal(value):
                return Const(TEXT, value)
        return self.choice(term, self.text)

    def choice(self, term: Term, branch: Callable[[Term], Node]) -> Node:
        assert isinstance(term, Call)
        if term.op == "coalesce":
            options = tuple(map(branch, term.args))
            return Fold(options[0].type, "coalesce", options) if len(options) > 1 else options[0]
        pairs = zip(term.args[::2], term.args[1::2], strict=False)
        return case([(self.condition(test), branch(result)) for test, result in pairs], branch(term.args[-1]))

    def comparison(self, left: Term, op: Any, right: Term) -> Node:
        if isinstance(left, Literal) and not isinstance(right, Literal):
            return self.comparison(right, _MIRRORED[op], left)
        # Columns of digits would sort wrongly as text, so only a text constant makes `<` alphabetical.
        spelt = any(_is_text_constant(leaf) for side in (left, right) for leaf in results(side))
        if self.are_text([left, right]) and (spelt or op in ("=", "!=")):
            return Binary(BOOLEAN, op, self.text(left), self.text(right))
        first = self.number(left)
        if isinstance(right, Literal) and right.value is not None:
            return compare(first, op, self.constant_beside(left, right))
        second = self.number(right)
        if first.type.is_float() or second.type.is_float():
            first, second = cast(first, FLOAT), cast(second, FLOAT)
        return Binary(BOOLEAN, op, first, second)

    def membership(self, subject: Term, options: Sequence[Term]) -> Node:
        listed = [option for option in options if isinstance(option, Literal) and option.value is not None]
        if len(listed) < len(options):
            return any_of(*(self.comparison(subject, "=", option) for option in options))
        if self.are_text([subject, *options]):
            return is_in(self.text(subject), (option.value for option in listed))
        if self.are_text([subject]) and (words := [option for option in listed if _is_text_constant(option)]):
            numbers = [option for option in listed if not _is_text_constant(option)]
            return any_of(self.membership(subject, words), self.membership(subject, numbers))
        value = self.number(subject)
        keys = [held(self.constant_beside(subject, option), value.type) for option in listed]
        possible = [key for key in keys if key is not None]
        return is_in(value, possible) if possible else all_of(equals(value, 0), negate(equals(value, 0)))

    def constant_beside(self, subject: Term, constant: Literal) -> Fraction:
        if isinstance(subject, Name) and isinstance(constant.value, str):
            reading = self.scope.read(subject.column, as_number=True)
            return numbers_of([constant.value], reading.subject, reading.stored)[0]
        return _constant(constant)

    def are_text(self, terms: Sequence[Term]) -> bool:
        return all(
            self.scope.is_text(leaf.column)
            if isinstance(leaf, Name)
            else _is_text_constant(leaf) or leaf == Literal(None)
            for term in terms
            for leaf in results(term)
        )

    def read(self, column: str, as_number: bool) -> Reading:
        reading = self.scope.read(column, as_number)
        self.faults.append(reading.invalid)
        return reading


def _is_text_constant(term: Term) -> bool:
    return isinstance(term, Literal) and isinstance(term.value, str)


def _constant(literal: Literal) -> Fraction:
    if isinstance(literal.value, Decimal | bool):
        return Fraction(literal.value)
    if (number := number_of(str(literal.value))) is None:
        raise DataError(f"the text {literal.value!r} stands beside numbers; use a number, or a column of text")
    return number
