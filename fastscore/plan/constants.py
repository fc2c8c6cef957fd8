"""A card's numbers and codes, restated in a column's own type so that comparing them is exact."""

import math
import struct
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Literal

import polars as pl

from fastscore.card.numbers import decimal_of
from fastscore.errors import DataError
from fastscore.plan.build import FALSE
from fastscore.plan.nodes import BOOLEAN, Binary, Comparison, Const, Node, Steps, Type, Value

_TRUTHS = {"true": Fraction(1), "false": Fraction(0)}
_FLOATS = {"Float16": ("e", 65504.0), "Float32": ("f", 3.4028234663852886e38), "Float64": ("d", 1.7976931348623157e308)}


def exact(number: int | float | Decimal | Fraction) -> Fraction:
    """The number as it was typed: 0.1 is one tenth."""
    return Fraction(Decimal(repr(number))) if isinstance(number, float) else Fraction(number)


def number_of(code: str) -> Fraction | None:
    """The value that a level or code stands for, if any."""
    number = decimal_of(code)
    return _TRUTHS.get(code.lower()) if number is None else Fraction(number)


def numbers_of(codes: Iterable[str], subject: str, type: Type) -> list[Fraction]:
    """The values of codes that are matched against numbers or Booleans."""
    numbers = []
    for code in codes:
        number = number_of(code)
        if number is None or (type == BOOLEAN and number not in (0, 1)):
            wanted = "true and false" if type == BOOLEAN else "numbers"
            raise DataError(f"{subject} is {type}, so it cannot hold {code!r}; list {wanted}, or store it as text")
        numbers.append(number)
    return numbers


def held(number: Fraction, type: Type) -> Value:
    """The value of the type that equals the number, or None."""
    below, above = _neighbours(number, type)
    return below if below == above else None


def compare(node: Node, op: Comparison, number: Fraction) -> Node:
    below, above = _neighbours(number, node.type)
    bound = above if op in ("<", ">=") else below
    if bound is None or (op in ("=", "!=") and below != above):
        # Every value answers alike, but a null must stay unknown.
        always = op == "!=" or op in (("<", "<=") if above is None else (">", ">="))
        return Binary(BOOLEAN, "=" if always else "!=", node, node)
    return Binary(BOOLEAN, op, node, Const(node.type, bound))


def beyond(node: Node, op: Literal["<", ">"], limit: int | float | Fraction | None) -> Node:
    """Like `compare`, but plainly false where the type cannot pass the limit."""
    if limit is None:
        return FALSE
    below, above = _neighbours(exact(limit), node.type)
    nearest_outside = below if op == "<" else above
    return FALSE if nearest_outside is None else compare(node, op, exact(limit))


def steps(
    node: Node, cuts: Sequence[int | float], closed: Literal["left", "right"], results: Sequence[Value], type: Type
) -> Node:
    """The result of the bin that the node falls in. Bins that its type cannot reach are left out."""
    reachable: dict[Value, Value] = {}
    last = results[-1]
    for cut, result in zip(cuts, results, strict=False):
        below, above = _neighbours(exact(cut), node.type)
        if above is None:
            last = result
            break
        if below is not None:
            reachable.setdefault(above if closed == "left" else below, result)
    if not reachable:
        return Const(type, last)
    return Steps(type, node, tuple(reachable), closed, (*reachable.values(), last))


def _neighbours(number: Fraction, type: Type) -> tuple[Value, Value]:
    """The type's values at or just below, and at or just above, the number. None where there is none."""
    if type.is_float():
        code, top = _FLOATS[str(type)]
        if abs(number) <= top or abs(number) < Fraction(top) * (1 + Fraction(1, 2**25)) < 2**128:
            (nearest,) = struct.unpack(code, struct.pack(code, max(-top, min(top, float(number)))))
            return nearest + 0.0, nearest + 0.0
        return (top, None) if number > 0 else (None, -top)
    if isinstance(type, pl.Decimal):
        top = 10 ** (type.precision or 38) - 1
        units = _whole_neighbours(number * 10**type.scale, -top, top)
        below, above = (None if unit is None else Decimal(f"{unit}e-{type.scale}") for unit in units)
        return below, above
    bits = int(str(type).rpartition("Int")[2])
    low = -(2 ** (bits - 1)) if type.is_signed_integer() else 0
    return _whole_neighbours(number, low, low + 2**bits - 1)


def _whole_neighbours(number: Fraction, low: int, high: int) -> tuple[int | None, int | None]:
    below, above = math.floor(number), math.ceil(number)
    return None if below < low else min(below, high), None if above > high else max(above, low)
