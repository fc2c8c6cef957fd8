"""The values at which a plan's answer can change."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Context, Decimal
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from fastscore.engine.polars.program import inline
from fastscore.plan.constants import exact, held
from fastscore.plan.nodes import BOOLEAN, FLOAT, Binary, Column, Const, In, Lookup, Node, Steps, Type, uses_of

Row = dict[str, Any]

_LADDER = sorted(sign * 10.0**power for sign in (-1, 1) for power in range(-6, 13))
_NEXT_TO_ZERO = 1e-9  # the true neighbour underflows in arithmetic, which PostgreSQL takes for an error
_CALENDAR = date(1900, 1, 1), date(2100, 1, 1)
_GUARD = 1e15  # larger constants only guard against overflow


def comparisons(roots: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
    """Each value that is compared, and what with."""
    for node in uses_of(roots):
        match node:
            case Binary(_, _, left, right) if node.type == BOOLEAN and right is not left:
                yield left, right
            case Steps(of=of, cuts=values) | In(of=of, values=values):
                yield from ((of, Const(of.type, value)) for value in values)
            case Lookup(of=of, table=table):
                yield from ((of, Const(of.type, key)) for key in table if key is not None)


def around(value: Any, type: Type) -> list[Any]:
    """A number and its two neighbours, as far as a column of the type holds them. A text column gets their digits."""
    if isinstance(value, str):
        return [value]
    if type == BOOLEAN:
        return [True, False]
    if not type.is_numeric():
        return [repr(number).removesuffix(".0") for number in around(value, FLOAT)]
    if type.is_float():
        at = np.dtype(str(type).lower()).type(value)
        beside = [float(np.nextafter(at, at.dtype.type(end))) if at else end for end in (-np.inf, np.inf)]
        return [float(at), *(number if np.isfinite(number) else np.sign(number) * _NEXT_TO_ZERO for number in beside)]
    step = Decimal(1).scaleb(-type.scale if isinstance(type, pl.Decimal) else 0)
    wide = Context(prec=400)
    at = wide.quantize(Decimal(value), step)
    near = (held(exact(number), type) for number in (at, wide.subtract(at, step), wide.add(at, step)))
    return [number for number in near if number is not None]


def crossings(left: Node, right: Node, base: Row, schema: Mapping[str, Type]) -> Iterator[Row]:
    """Changes to the base row that put a calculation at and beside what it is compared with."""
    if not left.type.is_numeric() or (isinstance(right, Const) and abs(float(right.value or 0)) > _GUARD):
        return
    parts = uses_of([left, right])
    columns = list(dict.fromkeys(part.name for part in parts if isinstance(part, Column)))
    below = inline(Binary(BOOLEAN, "<", left, right))
    for column in columns:
        others = {name: pl.lit(base[name], schema[name]) for name in columns if name != column}
        if schema[column].is_temporal():
            days = pl.date_range(*_CALENDAR, eager=True).cast(schema[column]).alias(column)
            passes = days.to_frame().with_columns(**others).select(below).to_series()
            for end in (passes != passes.shift(-1)).arg_true().head(1):
                yield from ({column: day} for day in days.slice(end, 2))
        if not schema[column].is_numeric():
            continue
        values = pl.Series(column, [step for step in _LADDER if _in_range(step, schema[column])])
        while flip := _first_flip(values.cast(schema[column], strict=False), others, below):
            finer = pl.Series(column, np.linspace(float(flip[0]), float(flip[1]), 1025))
            if finer.equals(values):
                yield from ({column: value} for end in flip for value in around(end, schema[column]))
                return
            values = finer


def _in_range(number: float, type: Type) -> bool:
    return not type.is_decimal() or held(exact(round(number)), type) is not None


def _first_flip(values: pl.Series, others: Mapping[str, pl.Expr], test: pl.Expr) -> tuple[Any, Any] | None:
    """The first two neighbours for which the test differs, but for those on either side of zero, a divisor's pole."""
    values = values.drop_nulls().unique(maintain_order=True)
    frame = values.to_frame().with_columns(expr.alias(name) for name, expr in others.items())
    answers = [pair for pair in zip(values, frame.select(test).to_series(), strict=False) if pair[1] is not None]
    flips = ((low, high) for (low, was), (high, now) in pairwise(answers) if was != now and low * high > 0)
    return next(flips, None)
