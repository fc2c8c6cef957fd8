"""The few operations that a plan is made of. A back end translates each one and decides nothing else.

Every operation gives null for a null operand, unless it says otherwise. Operands of one operation have the same type:
the planner has done all casting and rounding. Nodes compare by identity, and one that is used twice is the same object.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

import polars as pl

Type = pl.DataType
Value = bool | int | float | Decimal | str | None
Comparison = Literal["=", "!=", "<", "<=", ">", ">="]

BOOLEAN, TEXT, FLOAT, INTEGER = pl.Boolean(), pl.String(), pl.Float64(), pl.Int64()


@dataclass(frozen=True, eq=False)
class Column:
    """A column or, down a path of `fields`, a field of a struct."""

    type: Type
    name: str
    fields: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Const:
    """A value that `type` holds exactly."""

    type: Type
    value: Value


@dataclass(frozen=True, eq=False)
class Cast:
    """Widens a number, reads a Boolean as 0 or 1, a category as its text, or a whole float as an integer."""

    type: Type
    of: "Node"


@dataclass(frozen=True, eq=False)
class Unary:
    """`trim` strips white space; `parse` reads text as Float64, and gives null where it is no number.

    `is null` is never null. `is nan` and `is infinite` take floats.
    """

    type: Type
    op: Literal["not", "is null", "is nan", "is infinite", "trim", "parse"]
    of: "Node"


@dataclass(frozen=True, eq=False)
class Binary:
    """A comparison, or arithmetic. Integers never overflow; `/` is correctly rounded Float64 and never by zero.

    `%` takes integers, and may give a negative one's remainder either sign.

    Two integer or decimal columns of different types may be compared, exactly. A NaN's comparison is never used.
    """

    type: Type
    op: Comparison | Literal["+", "-", "*", "/", "%"]
    left: "Node"
    right: "Node"


@dataclass(frozen=True, eq=False)
class Apply:
    """A function of its terms and constant `settings`. A back end that has no translation refuses it by name.

    Beside a card's own there are `exp`; `folded`, the text as `spelling.folded` gives it; `local`, an instant on a
    zone's clock; the `date` and the `time` (in microseconds) of a timestamp; and a date's `day` and `days` since 1970.
    """

    type: Type
    function: str
    terms: tuple["Node", ...]
    settings: tuple[str | int, ...] = ()


@dataclass(frozen=True, eq=False)
class Fold:
    """Three-valued `and` and `or`; the first operand that is not null; the extremes of operands that are never null."""

    type: Type
    op: Literal["and", "or", "coalesce", "greatest", "least"]
    terms: tuple["Node", ...]


@dataclass(frozen=True, eq=False)
class In:
    """Whether `of` equals one of `values`: at least one, none null, all in the type of `of`.

    A `loose` value also matches text that folds to the same.
    """

    type: Type
    of: "Node"
    values: tuple[Value, ...]
    loose: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Case:
    """The result of the first test that is true. A null test is passed over."""

    type: Type
    branches: tuple[tuple["Node", "Node"], ...]
    otherwise: "Node"


@dataclass(frozen=True, eq=False)
class Steps:
    """`results[i]` for the first i with `of < cuts[i]` (`<=` if closed right), else the last. Unused for null."""

    type: Type
    of: "Node"
    cuts: tuple[Value, ...]
    closed: Literal["left", "right"]
    results: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Lookup:
    """The result beside the key that equals `of`, else `default`. None matches null, and `loose` is as for `In`."""

    type: Type
    of: "Node"
    table: dict[Value, Value]
    default: Value
    loose: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Pick:
    """`results[of]`, for a position that is always in range."""

    type: Type
    of: "Node"
    results: tuple[Value, ...]


Node = Column | Const | Cast | Unary | Binary | Apply | Fold | In | Case | Steps | Lookup | Pick


def operands(node: Node) -> tuple[Node, ...]:
    match node:
        case Column() | Const():
            return ()
        case Binary():
            return node.left, node.right
        case Apply() | Fold():
            return node.terms
        case Case():
            return *(part for branch in node.branches for part in branch), node.otherwise
    return (node.of,)


def with_operands(node: Node, new: Callable[[Node], Node]) -> Node:
    """The same operation on the `new` form of each operand."""
    match node:
        case Column() | Const():
            return node
        case Binary():
            return Binary(node.type, node.op, new(node.left), new(node.right))
        case Apply() | Fold():
            return replace(node, terms=tuple(map(new, node.terms)))
        case Case():
            return Case(
                node.type, tuple((new(test), new(result)) for test, result in node.branches), new(node.otherwise)
            )
    return replace(node, of=new(node.of))


def uses_of(roots: Iterable[Node]) -> Counter[Node]:
    """Every node under the roots, and how many times it is an operand or a root."""
    uses: Counter[Node] = Counter()
    pending = list(roots)
    while pending:
        node = pending.pop()
        uses[node] += 1
        if uses[node] == 1:
            pending += reversed(operands(node))
    return uses
