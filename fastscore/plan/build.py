"""Shorthand for making nodes. Tests that are known in advance fold away, so a card pays only for checks it needs."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from fastscore.plan.nodes import (
    BOOLEAN,
    FLOAT,
    Apply,
    Binary,
    Case,
    Cast,
    Const,
    Fold,
    In,
    Node,
    Pick,
    Type,
    Unary,
    Value,
)

TRUE, FALSE = Const(BOOLEAN, True), Const(BOOLEAN, False)


def real(value: Any) -> Const:
    return Const(FLOAT, float(value))


def integer_type(bound: int) -> Type:
    """The narrowest type that holds -bound to bound: narrow columns add and select fastest."""
    return next(type() for type, bits in _WIDTHS if bound < 2 ** (bits - 1))


_WIDTHS = ((pl.Int8, 8), (pl.Int16, 16), (pl.Int32, 32), (pl.Int64, 64))


def cast(node: Node, type: Type) -> Node:
    return node if node.type == type else Cast(type, node)


def is_null(node: Node) -> Node:
    match node:
        case In(of=of) | Unary(op="not", of=of):  # asking the operand spares the work of the test
            return is_null(of)
    return Unary(BOOLEAN, "is null", node)


def is_in(node: Node, values: Iterable[Value]) -> Node:
    distinct = tuple(dict.fromkeys(values))
    return In(BOOLEAN, node, distinct) if distinct else FALSE


def equals(node: Node, value: Value) -> Node:
    return Binary(BOOLEAN, "=", node, Const(node.type, value))


def negate(test: Node) -> Node:
    return FALSE if test is TRUE else TRUE if test is FALSE else Unary(BOOLEAN, "not", test)


def surely(test: Node) -> Node:
    """The test, with unknown as false."""
    return test if test is TRUE or test is FALSE else Fold(BOOLEAN, "coalesce", (test, FALSE))


def any_of(*tests: Node) -> Node:
    return _join("or", tests, neutral=FALSE, decisive=TRUE)


def all_of(*tests: Node) -> Node:
    return _join("and", tests, neutral=TRUE, decisive=FALSE)


def unless(test: Node, exception: Node) -> Node:
    return all_of(test, negate(exception))


def _join(op: Any, tests: Sequence[Node], neutral: Node, decisive: Node) -> Node:
    terms = tuple(dict.fromkeys(test for test in tests if test is not neutral))
    if decisive in terms:
        return decisive
    return Fold(BOOLEAN, op, terms) if len(terms) > 1 else terms[0] if terms else neutral


def case(branches: Iterable[tuple[Node, Node]], otherwise: Node) -> Node:
    live: dict[Node, Node] = {}
    for test, result in branches:
        if test is not FALSE:
            live.setdefault(test, result)  # items that read one column share their checks
    return Case(otherwise.type, tuple(live.items()), otherwise) if live else otherwise


def pick(position: Node, results: Sequence[Value], type: Type) -> Node:
    return cast(position, type) if isinstance(results, range) else Pick(type, position, tuple(results))


def null_where(test: Node, node: Node) -> Node:
    return case([(test, Const(node.type, None))], node)


def calculate(left: Node, op: Any, right: Node) -> Node:
    match left, right:
        case Const(_, float(a)), Const(_, float(b)) if op in "+*" and math.isfinite(
            value := a + b if op == "+" else a * b
        ):
            return real(value)
    return Binary(left.type, op, left, right)


def applied(function: str, *terms: Node) -> Node:
    return Apply(FLOAT, function, terms)


def truncated(value: Node) -> Node:
    """Toward zero."""
    size = applied("floor", applied("abs", value))
    return case([(Binary(BOOLEAN, "<", value, real(0)), calculate(real(0), "-", size))], size)


def add_up(terms: Sequence[Node]) -> Node:
    """A balanced tree of `+`: its order, and so its rounding, is fixed, and thousands of terms stay shallow."""
    if len(terms) == 1:
        return terms[0]
    half = (len(terms) + 1) // 2
    return calculate(add_up(terms[:half]), "+", add_up(terms[half:]))
