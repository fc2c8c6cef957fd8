"""A card's expressions as plan nodes, once the types of their columns are known."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, Protocol

import polars as pl

from fastscore.card.expressions import quote_name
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
    truncated,
    unless,
)
from fastscore.plan.constants import compare, held, number_of, numbers_of
from fastscore.plan.dates import Part
from fastscore.plan.nodes import BOOLEAN, FLOAT, INTEGER, TEXT, Apply, Binary, Const, Fold, Node, Unary
from fastscore.plan.periods import Periods
from fastscore.plan.spelling import Spellings
from fastscore.plan.values import Reading

_ZERO, _EXACT = Fraction(0), 2**53
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Scope(Protocol):
    """What the names in an expression stand for."""

    def term(self, expression: str) -> Term: ...
    def is_date(self, name: str) -> bool: ...
    def date_part(self, name: str, part: Part, zone: str | None) -> tuple[Node, Node]: ...
    def spellings(self, term: Term) -> Spellings: ...
    def has_codes(self, name: str) -> bool: ...
    def is_text(self, name: str) -> bool: ...
    def is_usable(self, name: str) -> bool: ...
    def column(self, name: str) -> Node: ...
    def read(self, name: str, as_number: bool) -> Reading: ...


class Translator:
    """Translates one item's expressions, in which missing is null, and gathers what makes the item invalid."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.faults: list[Node] = []
        self.periods = Periods(self)

    @property
    def invalid(self) -> Node:
        return any_of(*self.faults)

    def test(self, expression: str) -> Node:
        return self.condition(self.scope.term(expression))

    def reading(self, column: str, expression: str | None, as_number: bool) -> Reading:
        """A column, or a `value` expression that is read like one."""
        text = expression or quote_name(column)
        term = self.scope.term(text)
        if isinstance(term, Name):
            return self.scope.read(term.column, as_number)
        value = self.text(term) if not as_number and self.are_text([term]) else self.number(term)
        invalid, spellings = self.invalid, self.scope.spellings(term)
        return Reading(f"`{text}`", value.type, value, unless(is_null(value), invalid), invalid, spellings=spellings)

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
            case Call("is null", (Name(column),)) if not self.scope.is_usable(column) and not self.scope.has_codes(
                column
            ):
                return is_null(self.scope.column(column))
            case Call("is null", (arg,)) if self.periods.are_dates([arg]):
                return is_null(self.periods.part(arg, "days"))
            case Call("like", (subject, Literal(str(pattern)))):
                return Apply(BOOLEAN, "like", (self.argument(subject, "text"),), (pattern,))
            case Call("is null", (arg,)):
                return is_null(self.text(arg) if self.are_text([arg]) else self.number(arg))
            case Call("in", args):
                return self.membership(args[0], args[1:])
            case Call(op, (left, right)) if op in COMPARISONS:
                return self.comparison(left, op, right)
            case Call("coalesce" | "case"):
                return self.choice(term, self.condition)
        raise DataError("a constant that is neither true nor false stands for a condition; compare it with something")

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
            case Call(op, args) if op in FUNCTIONS and "date" in FUNCTIONS[op].parameters.values():
                return self.periods.function(op, args)
            case Call(op) if op in FUNCTIONS and not is_calculation(op):
                raise DataError(f"`{op}` gives text, but a number is needed; list its values as levels")
            case Call(op) if is_calculation(op):
                value = self.arithmetic(term)
                overflow = any_of(Unary(BOOLEAN, "is infinite", value), Unary(BOOLEAN, "is nan", value))
                self.faults.append(surely(overflow))
                return value
        return self.choice(term, lambda branch: cast(self.number(branch), FLOAT))

    def arithmetic(self, term: Term) -> Node:
        match term:
            case Call("sqrt" | "ln" as function, (arg,)):  # missing where it is undefined, as a division is
                value = self.argument(arg, "number")
                return applied(function, null_where(compare(value, "<" if function == "sqrt" else "<=", _ZERO), value))
            case Call("least" | "greatest" as function, args):
                values = tuple(self.argument(arg, "number") for arg in args)
                gaps = any_of(
                    *(is_null(value) for value in values if not isinstance(value, Const) or value.value is None)
                )
                return null_where(gaps, Fold(FLOAT, function, values))
            case Call(function, args) if is_calculation(function) and function in FUNCTIONS:
                kinds = FUNCTIONS[function].kinds(len(args))
                if "date" not in kinds:
                    return applied(function, *map(self.argument, args, kinds))
            case Call("%", (first, second)):
                return self.remainder(self.number(first), cast(self.number(second), FLOAT))
            case Call(op, (first, second)) if op in OPERATORS:
                # An overflow shows in the result, unless it is in a divisor: that is checked by itself.
                left = self.arithmetic(first)
                right = cast(self.number(second), FLOAT) if op == "/" else self.arithmetic(second)
                if op == "/" and not (isinstance(right, Const) and right.value):
                    right = null_where(Binary(BOOLEAN, "=", right, real(0)), right)
                return calculate(left, op, right)
        return cast(self.number(term), FLOAT)

    def remainder(self, value: Node, divisor: Node) -> Node:
        """With the sign of the value, as in SQL. That of an integer by a whole constant is exact, however long."""
        size = abs(float(divisor.value or 0)) if isinstance(divisor, Const) else 0.0
        if (
            value.type.is_integer()
            and value.type not in (pl.UInt64, pl.Int128)
            and size.is_integer()
            and 0 < size < _EXACT
        ):
            whole, base = cast(value, INTEGER), Const(INTEGER, int(size))
            above = calculate(calculate(calculate(whole, "%", base), "+", base), "%", base)
            is_below = all_of(compare(whole, "<", _ZERO), negate(equals(above, 0)))
            return cast(case([(is_below, calculate(above, "-", base))], above), FLOAT)
        value = cast(value, FLOAT)
        self.faults.append(surely(compare(applied("abs", value), ">=", Fraction(_EXACT))))  # its last digits are lost
        divisor = divisor if size else null_where(equals(divisor, 0.0), divisor)
        return calculate(value, "-", calculate(divisor, "*", truncated(calculate(value, "/", divisor))))

    def argument(self, term: Term, kind: str) -> Node:
        if kind == "text" and not self.are_text([term]):
            raise DataError("a function is given a number where it takes text; store the column as text")
        return self.text(term) if kind == "text" else cast(self.number(term), FLOAT)

    def text(self, term: Term) -> Node:
        match term:
            case Name(column):
                return self.read(column, as_number=False).nullable
            case Literal(str() | None as value):
                return Const(TEXT, value)
            case Call(function, (subject, *counts)) if function in FUNCTIONS:
                settings = tuple(int(_constant(count)) for count in counts if isinstance(count, Literal))
                return Apply(TEXT, function, (self.argument(subject, "text"),), settings)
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
        if self.periods.are_dates([left, right]):
            return Binary(BOOLEAN, op, self.periods.gap(right, left), real(0))
        if op in ("=", "!=") and _is_text_constant(right) and self.are_text([left]):
            return self.membership(left, [right]) if op == "=" else negate(self.membership(left, [right]))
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
        if len(listed) < len(options) or self.periods.are_dates([subject, *options]):
            return any_of(*(self.comparison(subject, "=", option) for option in options))
        if self.are_text([subject, *options]):
            return self.scope.spellings(subject).among(self.text(subject), (str(option.value) for option in listed))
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
            return numbers_of([reading.unlabelled(constant.value)], reading.subject, reading.stored)[0]
        return _constant(constant)

    def are_text(self, terms: Sequence[Term]) -> bool:
        return all(
            self.scope.is_text(leaf.column)
            if isinstance(leaf, Name)
            else _is_text_constant(leaf) or leaf == Literal(None) or _gives_text(leaf)
            for term in terms
            for leaf in results(term)
        )

    def read(self, column: str, as_number: bool) -> Reading:
        reading = self.scope.read(column, as_number)
        self.faults.append(reading.invalid)
        return reading


def _is_text_constant(term: Term) -> bool:
    return isinstance(term, Literal) and isinstance(term.value, str)


def _gives_text(term: Term) -> bool:
    return isinstance(term, Call) and term.op in FUNCTIONS and FUNCTIONS[term.op].gives == "text"


def _constant(literal: Literal) -> Fraction:
    if isinstance(literal.value, Decimal | bool):
        return Fraction(literal.value)
    if (number := number_of(str(literal.value))) is None:
        raise DataError(f"the text {literal.value!r} stands beside numbers; use a number, or a column of text")
    return number
