"""Choosing among constants, in the way that is fastest for their number and type."""

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import cast

import polars as pl

from fastscore.plan.build import integer_type
from fastscore.plan.nodes import Type, Value

LONGEST_CHAIN = 32  # a `when` chain is fastest while short, but takes quadratic time to plan
SHORT_TABLE = 12  # up to this many comparisons beat a gather


def balanced(join: Callable[[pl.Expr, pl.Expr], pl.Expr], terms: Sequence[pl.Expr]) -> pl.Expr:
    half = len(terms) // 2
    return join(balanced(join, terms[:half]), balanced(join, terms[half:])) if half else terms[0]


def chain(branches: Iterable[tuple[pl.Expr, pl.Expr]], otherwise: pl.Expr) -> pl.Expr:
    for test, result in reversed(list(branches)):
        otherwise = pl.when(test).then(result).otherwise(otherwise)
    return otherwise


def stairs(tests: Sequence[pl.Expr], results: Sequence[Value], type: Type) -> pl.Expr:
    """The result of the first true test, where each test implies the next."""
    if not type.is_integer() or type == pl.Int64:
        literals = [pl.lit(result, type) for result in results]
        return chain(zip(tests, literals, strict=False), literals[-1])
    numbers = cast(Sequence[int], results)
    steps = [(test, high - low) for test, (high, low) in zip(tests, pairwise(numbers), strict=True)]
    return sum_of_steps(steps, numbers[-1], integer_type(max(0, *numbers) - min(0, *numbers))).cast(type)


def sum_of_steps(steps: Sequence[tuple[pl.Expr, int]], base: int, type: Type) -> pl.Expr:
    """`base` plus the step of each true test, mostly in single bytes.

    A nested `when` is slower: Polars filters the rows for a rare branch, and scatters them back.
    """
    *others, (test, last) = [(test, step) for test, step in steps if step] or steps[:1]
    sides = [*((each, step, 0) for each, step in others), (test, base + last, base)]
    return balanced(operator.add, [chain([(each, pl.lit(yes, type))], pl.lit(no, type)) for each, yes, no in sides])


def gather(results: Sequence[Value], type: Type, position: pl.Expr) -> pl.Expr:
    return pl.lit(pl.Series(results, dtype=type)).gather(position.cast(pl.UInt32, wrap_numerical=True))


def pick(results: Sequence[Value], type: Type, position: pl.Expr) -> pl.Expr:
    if len(results) > SHORT_TABLE or len(results) == 1 or not type.is_numeric():
        return gather(results, type, position)
    return stairs([position <= index for index in range(len(results) - 1)], results, type)
