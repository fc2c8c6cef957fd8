"""Which nodes the loops compute. All that is not on this allow-list stays a Polars expression.

The loops know no null. They compute on whatever lies under one, which gives the right value wherever the true value
is not null. So they may hand back only what is known never to be null, or to be null just where one test says so.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import TypeGuard

import polars as pl

from fastscore.plan.nodes import (
    BOOLEAN,
    FLOAT,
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
    Value,
    operands,
    uses_of,
)  # fmt: skip

INTEGERS = (pl.Int8(), pl.Int16(), pl.Int32(), pl.Int64())
NUMBERS = (*INTEGERS, pl.UInt8(), pl.UInt16(), pl.UInt32(), pl.Float32(), FLOAT)
_RESULTS = (*INTEGERS, FLOAT)
_MOST_CUTS = 60  # past that, Polars' binary search is faster
_MOST_VALUES = 8
_LARGEST_POINTS = 2**30

Nodes = frozenset[Node]


class Selection:
    """Splits the work on `outputs` and `flags` in three. Text is looked up among `hash_from` keys or more.

    Polars computes the `given` nodes, the loops compute the `made` ones and the flags, and Polars does the rest from
    those and from the nodes that are `passed` round the loops.
    """

    def __init__(self, outputs: Collection[Node], flags: Collection[Node], hash_from: float) -> None:
        self._outputs, self._hash_from = set(outputs), hash_from
        everything = uses_of([*outputs, *flags])
        self._tested = {node.of for node in everything if isinstance(node, Unary) and node.op == "is null"}
        self.is_allowed, self._needs = cache(self._is_allowed), cache(self._sources)
        self._holds_dear, self._is_late = cache(self._reaches_dear), cache(self._follows_loops)
        self._holds_made = cache(self._reaches_made)
        ends = _down_to(outputs, lambda node: self._is_made(node) or not self._holds_made(node), operands)
        self.made = [node for node in ends if self._is_made(node)]
        self.passed = [node for node in ends if not self._holds_made(node) and not isinstance(node, Const)]
        self.given = [
            node for node in _down_to([*self.made, *flags], self._is_given, self._operands) if self._is_given(node)
        ]

    def blank_of(self, node: Node) -> tuple[Node, Node] | None:
        """The test and the value of a node that is null just where the test is true."""
        match node:
            case Case(_, ((test, Const(_, None)),), value) if not self._needs(test):
                return (test, value) if self._needs(value) <= _covered(test) else None
        return None

    def narrowest(self, node: Node) -> Node:
        """What holds a made node's values, short of widening them, which Polars does faster."""
        match self.blank_of(node) or (None, node):
            case _, Cast(type, of) if type in INTEGERS and of.type in INTEGERS and self.is_allowed(of):
                return of
        return node

    def _operands(self, node: Node) -> tuple[Node, ...]:
        return self.blank_of(node) or operands(node)

    def _is_given(self, node: Node) -> bool:
        return not self.is_allowed(node)

    def _is_allowed(self, node: Node) -> bool:
        return self._has_loop(node) and not self._hides_nulls(node)

    def _hides_nulls(self, node: Node) -> bool:
        """Whether the plan asks where it is null, and the loops could not tell."""
        return node in self._tested and not self.blank_of(node) and bool(self._operands_needs(node))

    def _has_loop(self, node: Node) -> bool:
        match node:
            case Const(type, value):
                return value is not None and (type in NUMBERS or type == BOOLEAN)
            case Steps(type, of, cuts, _, results):
                return type in INTEGERS and of.type in NUMBERS and len(cuts) <= _MOST_CUTS and _are_small(results)
            case Pick(type, of, results):
                return type in INTEGERS and of.type in INTEGERS and _are_small(results)
            case Lookup(_, Column(pl.String()), table):
                return len(table) >= max(self._hash_from, 2)
            case In(_, of, values):
                return of.type in INTEGERS and len(values) <= _MOST_VALUES
            case Unary(_, "is null" | "is nan" | "is infinite" | "not", of):
                return of.type in NUMBERS or of.type == BOOLEAN
            case Binary(_, "=" | "!=" | "<" | "<=" | ">" | ">=", left, Const(_, value)):
                return left.type in NUMBERS and value is not None
            case Binary(type, "+" | "-" | "*" | "/", _, _):
                return type in _RESULTS
            case Fold(_, "and" | "or"):
                return True
            case Cast(type, of):
                is_whole = of.type in INTEGERS or of.type == BOOLEAN
                return (type == FLOAT and of.type in NUMBERS) or (type in _RESULTS and is_whole)
            case Case(type, branches) if type in _RESULTS:
                return bool(self.blank_of(node)) or all(map(self._is_simple, branches))
        return False

    def _is_simple(self, branch: tuple[Node, Node]) -> bool:
        """A test that Polars gives is false where it is null, and so is passed over as it should be."""
        test, result = branch
        return not (self.is_allowed(test) and self._needs(test)) and not self._needs(result)

    def _sources(self, node: Node) -> Nodes:
        """The nodes that must not be null for this one to be surely not null."""
        if self.is_allowed(node) and not self.blank_of(node):
            return self._operands_needs(node)
        match node:
            case Lookup() | Unary(_, "is null") | Fold(_, "coalesce", (*_, Const(_, False))):
                return frozenset()
            case Case(_, branches, otherwise) if not any(map(self._needs, [otherwise, *dict(branches).values()])):
                return frozenset()
            case Steps(results=results) | Pick(results=results) if None not in results:
                return frozenset()
        return frozenset([node])

    def _operands_needs(self, node: Node) -> Nodes:
        match node:
            case Steps() | Pick() | Lookup() | Unary(_, "is null"):  # the plan uses no step or pick of a null
                return frozenset()
            case Case(_, branches, otherwise):
                return self._needs(otherwise).difference(*(_covered(test) for test, _ in branches))
        needs = frozenset[Node]().union(*map(self._needs, operands(node)))
        match node:
            case Fold(_, "or"):
                return needs - _covered(node)
            case Fold(_, "and", terms):
                return needs.difference(*(_covered(term.of) for term in terms if _is_negation(term)))
        return needs

    def _is_made(self, node: Node) -> bool:
        is_ready = self.is_allowed(node) and not isinstance(node, Const) and not self._is_late(node)
        return is_ready and (not self._needs(node) or bool(self.blank_of(node)))

    def _reaches_made(self, node: Node) -> bool:
        return self._is_made(node) or any(map(self._holds_made, operands(node)))

    def _reaches_dear(self, node: Node) -> bool:
        is_dear = node in self._outputs or isinstance(node, Steps | Pick)
        return (is_dear and self._is_made(node)) or any(map(self._holds_dear, operands(node)))

    def _follows_loops(self, node: Node) -> bool:
        """Whether Polars would have to work out the score or an item's points just to give the loops an input."""
        return any(map(self._is_late if self.is_allowed(node) else self._holds_dear, operands(node)))


def _covered(test: Node) -> Nodes:
    """The nodes whose being null makes the test true."""
    match test:
        case Unary(_, "is null", of):
            return frozenset([of])
        case Fold(_, "or", terms):
            return frozenset[Node]().union(*map(_covered, terms))
    return frozenset()


def _is_negation(node: Node) -> TypeGuard[Unary]:
    return isinstance(node, Unary) and node.op == "not"


def _are_small(results: Iterable[Value]) -> bool:
    return all(isinstance(result, int) and abs(result) < _LARGEST_POINTS for result in results)


def _down_to(
    roots: Iterable[Node], is_last: Callable[[Node], bool], below: Callable[[Node], Sequence[Node]]
) -> list[Node]:
    found, pending = dict[Node, None](), list(roots)[::-1]
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += () if is_last(node) else reversed(below(node))
    return list(found)
