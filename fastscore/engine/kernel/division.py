"""Which nodes a kernel computes. Polars makes its inputs before it, and finishes its outputs after it."""

from collections.abc import Callable, Iterable
from functools import cache

import polars as pl

from fastscore.engine.kernel.loops import BITS
from fastscore.plan.nodes import Binary, Column, Const, In, Lookup, Node, Steps, Unary, operands

_LONGEST_SEARCH = 64  # keys; a kernel tries them all


def divide(roots: Iterable[Node], flags: Iterable[Node], hash_from: float) -> tuple[list[Node], list[Node]]:
    """The kernel's inputs and outputs. It looks text up among `hash_from` keys or more."""

    def fits(node: Node) -> bool:
        match node:
            case In(_, Column(pl.String()), keys) | Lookup(_, Column(pl.String()), keys):
                return len(keys) >= max(hash_from, 2)
        return _fits(node)

    @cache
    def is_late(node: Node) -> bool:
        """`exp` is not correctly rounded, so only Polars' own gives Polars' bits."""
        return (isinstance(node, Unary) and node.op == "exp") or any(map(is_late, operands(node)))

    def is_output(node: Node) -> bool:
        return node.type in BITS and not isinstance(node, Const) and not is_late(node)

    outputs = [node for node in _down_to(is_output, roots) if is_output(node)]
    within = _down_to(lambda node: not fits(node), [*outputs, *flags])
    return [node for node in within if not fits(node)], outputs


def _down_to(is_last: Callable[[Node], bool], roots: Iterable[Node]) -> list[Node]:
    found, pending = dict[Node, None](), list(roots)[::-1]
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += () if is_last(node) else reversed(operands(node))
    return list(found)


def _fits(node: Node) -> bool:
    match node:
        case Column():
            return False
        case Binary(_, _, left, right) if left.type != right.type:
            return False
        case In(values=keys) | Steps(cuts=keys) | Lookup(table=keys) if len(keys) > _LONGEST_SEARCH:
            return False
    return all(each.type in BITS for each in (node, *operands(node)))
