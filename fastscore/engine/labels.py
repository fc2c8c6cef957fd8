"""Text outputs as Enum columns, which cost a third as much as strings to make and to write."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from fastscore.plan.nodes import Case, Const, Node, Pick, Steps, Type, Value


def as_enum(node: Node) -> Node:
    """The same choice among constant texts."""
    return _retyped(node, pl.Enum(sorted({str(text) for text in _texts(node) if text is not None})))


def _texts(node: Node) -> Iterator[Value]:
    match node:
        case Const(_, text):
            yield text
        case Steps(results=texts) | Pick(results=texts):
            yield from texts
        case Case(_, branches, otherwise):
            for result in (*(result for _, result in branches), otherwise):
                yield from _texts(result)


def _retyped(node: Node, type: Type) -> Node:
    if not isinstance(node, Case):
        return replace(node, type=type)
    branches = tuple((test, _retyped(result, type)) for test, result in node.branches)
    return Case(type, branches, _retyped(node.otherwise, type))
