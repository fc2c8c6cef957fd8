"""Plan nodes as Polars expressions."""

import math
import operator
import re
from collections.abc import Callable, Collection
from functools import reduce
from typing import Any, assert_never

import polars as pl

from fastscore.card.functions import translation
from fastscore.engine.origin import Origin
from fastscore.engine.polars.choices import LONGEST_CHAIN, balanced, chain, gather, pick, stairs
from fastscore.engine.polars.lookups import among, is_category, is_null, looked_up
from fastscore.engine.polars.texts import like, loosely
from fastscore.plan.build import calculate, real
from fastscore.plan.nodes import (
    FLOAT,
    Apply,
    Binary,
    Case,
    Cast,
    Column,
    Const,
    Fold,
    In,
    Lookup,
    Node,
    Pick,
    Steps,
    Unary,
)

Translate = Callable[[Node], pl.Expr]

_FUNCTIONS: dict[str, Callable[..., pl.Expr]] = {
    "abs": pl.Expr.abs,
    "floor": pl.Expr.floor,
    "exp": pl.Expr.exp,
    "sqrt": pl.Expr.sqrt,
    "ln": pl.Expr.log,
    "length": lambda text: text.str.len_chars().cast(FLOAT),
    "substr": lambda text, start, length=None: text.str.slice(start - 1, length),
    "like": like,
    "local": lambda instant, zone: instant.dt.convert_time_zone(zone).dt.replace_time_zone(None),
    "date": lambda moment: moment.dt.date(),
    "time": lambda moment: (moment.dt.time().cast(pl.Int64) // 1000).cast(FLOAT),
    "days": lambda day: day.cast(pl.Int32).cast(FLOAT),
    "year": lambda day: day.dt.year().cast(FLOAT),
    "month": lambda day: day.dt.month().cast(FLOAT),
    "day": lambda day: day.dt.day().cast(FLOAT),
}
_UNARY: dict[str, Callable[[pl.Expr], pl.Expr]] = {
    "not": pl.Expr.not_,
    "is nan": lambda value: value > math.inf,  # Polars orders NaN above everything
    "is infinite": lambda value: (value == math.inf) | (value == -math.inf),  # vectorised, unlike is_infinite
    "trim": lambda value: value.str.strip_chars(),
    "parse": lambda value: value.cast(pl.Float64, strict=False),
}
COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_BINARY: dict[str, Callable[[Any, Any], pl.Expr]] = {
    **COMPARE,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "%": operator.mod,
    # Polars multiplies by the reciprocal of a constant divisor, which rounds twice. This makes the divisor a column.
    "/": lambda top, bottom: top / (top * 0.0 + bottom),
}


def column(name: str) -> pl.Expr:
    """The column of exactly this name, where `pl.col` would see a pattern."""
    is_pattern = name == "*" or re.fullmatch(r"\^.*\$", name, re.DOTALL)
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def unsigned_zero(output: Node) -> Node:
    """Polars' short cuts make the sign of a zero depend on the batch, so no output keeps it."""
    return calculate(output, "+", real(0)) if output.type == FLOAT else output


def translate(node: Node, of: Translate, origin: Origin = Origin.UNKNOWN, known: Collection[str] = ()) -> pl.Expr:
    """One node; `of` gives its operands, and `known` the texts that are likely in the first."""
    match node:
        case Column(type, name, fields):
            held = reduce(lambda struct, field: struct.struct.field(field), fields, column(name))
            return held.ext.storage() if isinstance(type, pl.BaseExtension) else held
        case Const(type, value):
            return pl.lit(value, type)
        case Cast(type, value):
            return of(value).cast(type, strict=False)  # an unscored row may hold anything
        case Unary(_, "is null", value):
            return is_null(of(stored := as_stored(value)), stored.type)
        case Unary(_, op, value):
            return _UNARY[op](of(value))
        case Binary():
            return _binary(node, of)
        case Apply(_, function, terms, settings):
            return translation(_FUNCTIONS, function, "Polars")(*map(of, terms), *settings)
        case Fold():
            return _fold(node, of)
        case In(loose=(_, *_)) | Lookup(loose=(_, *_)):
            return loosely(node, as_stored(node.of), of, origin, known)
        case In(_, value, keys):
            return among(of(stored := as_stored(value)), stored.type, keys)
        case Case():
            return _case(node, of)
        case Steps():
            return _steps(node, of(node.of))
        case Lookup(type, value, table, default):
            return looked_up(of(stored := as_stored(value)), stored.type, table, default, type, origin.hash_from)
        case Pick(type, position, results):
            return pick(results, type, of(position))
    assert_never(node)


def as_stored(node: Node) -> Node:
    """A category, in place of its text."""
    return node.of if isinstance(node, Cast) and is_category(node.of.type) else node


def _binary(node: Binary, of: Translate) -> pl.Expr:
    match node:
        case Binary(type, "%", left, Const(_, int(base))) if base.bit_count() == 1:
            return of(left) & pl.lit(base - 1, type)
        case Binary(pl.Float64(), "+", value, Const(_, 0)):
            return of(value).replace(-0.0, 0.0)  # Polars would skip the addition, and keep the sign of a zero
        case Binary(pl.Boolean(), op, Case(_, ((missing, Const(_, None)),), value), Const() as bound):
            # Blanking the answer writes a bit for each row, where blanking the number would write 64.
            return pl.when(of(missing)).then(None).otherwise(_BINARY[op](of(value), of(bound)))
        case Binary(_, "=" | "!=" as op, Cast(_, category), Const(_, str(text))) if is_category(category.type):
            equal = among(of(category), category.type, [text])
            return equal if op == "=" else ~equal
        case Binary(_, op, left, right) if (
            left.type != right.type and left.type.is_integer() and right.type.is_integer()
        ):
            return _BINARY[op](of(left).cast(pl.Int128), of(right).cast(pl.Int128))
    return _BINARY[node.op](of(node.left), of(node.right))


def _fold(node: Fold, of: Translate) -> pl.Expr:
    terms = [of(term) for term in node.terms]
    if node.op == "coalesce":
        return terms[0].fill_null(terms[1]) if len(terms) == 2 else pl.coalesce(terms)
    if node.op in ("greatest", "least"):
        return (pl.max_horizontal if node.op == "greatest" else pl.min_horizontal)(terms)
    return balanced(operator.and_ if node.op == "and" else operator.or_, terms)


def _case(node: Case, of: Translate) -> pl.Expr:
    tests = [of(test) for test, _ in node.branches]
    results = [*(result for _, result in node.branches), node.otherwise]
    if len(tests) <= LONGEST_CHAIN:
        return chain(zip(tests, map(of, results), strict=False), of(node.otherwise))
    numbered = [(test, pl.lit(index, pl.UInt32)) for index, test in enumerate(tests)]
    starts = range(0, len(tests), LONGEST_CHAIN)
    last = pl.lit(len(tests), pl.UInt32)
    first = pl.min_horizontal(chain(numbered[start : start + LONGEST_CHAIN], last) for start in starts)
    values = [result.value for result in results if isinstance(result, Const)]
    if len(values) == len(results):
        return gather(values, node.type, first)
    return pl.concat_arr([of(result) for result in results]).arr.get(first)


def _steps(node: Steps, value: pl.Expr) -> pl.Expr:
    if len(node.cuts) > LONGEST_CHAIN:
        cuts = pl.Series(node.cuts, dtype=node.of.type)
        position = value.bin_intervals(cuts, labels=False, right_closed=node.closed == "right")
        return gather(node.results, node.type, position.fill_null(len(node.cuts)))
    below = operator.lt if node.closed == "left" else operator.le
    tests = [below(value, pl.lit(cut, node.of.type)) for cut in node.cuts]
    return stairs(tests, node.results, node.type)
