"""The tree of a card's `when` and `value` expressions, before column types are known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from fastscore.card.functions import FUNCTIONS


@dataclass(frozen=True)
class Name:
    column: str


@dataclass(frozen=True)
class Literal:
    value: Decimal | str | bool | date | None


@dataclass(frozen=True)
class Call:
    """An operator or function. `in` lists its subject first; `case` alternates tests and results, then has an else."""

    op: str
    args: tuple["Term", ...]


Term = Name | Literal | Call

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
CONDITIONS = (*COMPARISONS, "and", "or", "not", "in", "is null", "like")
OPERATORS = ("+", "-", "*", "/", "%")
EXTREMES = ("least", "greatest")


def is_calculation(op: str) -> bool:
    return op in OPERATORS or (op in FUNCTIONS and FUNCTIONS[op].gives == "number")


def arguments(call: Call, kind: str) -> list[Term]:
    """Those of a function or an operator that must be of this kind."""
    kinds = FUNCTIONS[call.op].kinds(len(call.args)) if call.op in FUNCTIONS else ("number", "number")
    return [arg for arg, own in zip(call.args, kinds, strict=True) if own == kind]


def walk(term: Term) -> Iterator[tuple[Term, int]]:
    """Every term with its depth, in reading order."""
    stack = [(term, 1)]
    while stack:
        term, depth = stack.pop()
        yield term, depth
        if isinstance(term, Call):
            stack.extend((arg, depth + 1) for arg in reversed(term.args))


def substituted(term: Term, constants: Mapping[str, Literal]) -> Term:
    if isinstance(term, Call):
        return Call(term.op, tuple(substituted(arg, constants) for arg in term.args))
    return constants.get(term.column, term) if isinstance(term, Name) else term


def date_leaves(term: Term) -> list[Term]:
    """Like `results`, but also through `least` and `greatest`."""
    leaves: list[Term] = []
    for leaf in results(term):
        if isinstance(leaf, Call) and leaf.op in EXTREMES:
            leaves += [part for arg in leaf.args for part in date_leaves(arg)]
        else:
            leaves.append(leaf)
    return leaves


def results(term: Term) -> list[Term]:
    """The terms whose value this one may take: itself, or the branches of a `case` or `coalesce`."""
    match term:
        case Call("coalesce", args):
            return [leaf for arg in args for leaf in results(arg)]
        case Call("case", args):
            return [leaf for arg in (*args[1::2], args[-1]) for leaf in results(arg)]
    return [term]
