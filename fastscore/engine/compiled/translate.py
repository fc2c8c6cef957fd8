"""Allowed nodes as functions of a batch, which call the loops."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from fastscore.engine.compiled import checks, loops
from fastscore.engine.compiled.arrays import NARROW, Array, Batch, Compute, Mask, loop_type, numpy_type, working_type
from fastscore.engine.compiled.selection import Selection
from fastscore.engine.compiled.sums import Sum
from fastscore.engine.compiled.texts import TextTable
from fastscore.plan.nodes import (
    BOOLEAN,
    FLOAT,
    Binary,
    Case,
    Cast,
    Const,
    Fold,
    In,
    Lookup,
    Node,
    Pick,
    Steps,
    Unary,
    uses_of,
)  # fmt: skip

_ARITHMETIC: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


class Translator:
    """`of` gives a node's function. What several nodes use is computed once for a batch, and never written to."""

    def __init__(self, selection: Selection, roots: Iterable[Node]) -> None:
        self._selection, self._uses = selection, uses_of(roots)
        self.of, self.nulls, self._extremes = cache(self._of), cache(self._nulls), cache(self._extremes_of)

    def _of(self, node: Node) -> Compute:
        if not self._selection.is_allowed(node):
            dtype = numpy_type(node.type)
            return _once(lambda batch: batch.truths(node) if node.type == BOOLEAN else batch.numbers(node, dtype))
        compute = self._test(node) if node.type == BOOLEAN else self._number(node)
        return compute if self._is_private(node) else _once(compute)

    def _nulls(self, node: Node) -> Compute:
        if not self._selection.is_allowed(node):
            return _once(lambda batch: batch.nulls(node))
        blank = self._selection.blank_of(node)
        return self.of(blank[0]) if blank else lambda _: None

    def _test(self, node: Node) -> Compute:
        match node:
            case Const(_, holds):
                return lambda batch: checks.negated(batch, None) if holds else None
            case Unary(_, "is null", of):
                return self.nulls(of)
            case Unary(_, "not", of):
                test = self.of(of)
                return lambda batch: checks.negated(batch, test(batch))
            case Unary(_, "is nan" | "is infinite" as kind, of):
                values, ends = self.of(of), self._extremes(of)
                return lambda batch: checks.not_finite(values(batch), ends(batch), kind)
            case Binary(_, op, left, Const(_, bound)):
                values, ends = self.of(left), self._extremes(left)
                return lambda batch: checks.compared(values(batch), ends(batch), op, bound)
            case In(_, of, keys):
                values, ends = self.of(of), self._extremes(of)
                return lambda batch: checks.any_of(
                    checks.compared(values(batch), ends(batch), "=", key) for key in keys
                )
            case Fold(_, "and" | "or" as join, terms):
                tests, joined = list(map(self.of, terms)), checks.all_of if join == "and" else checks.any_of
                return lambda batch: joined(test(batch) for test in tests)
        raise _no_loop(node)

    def _number(self, node: Node) -> Compute:
        """Gives a new array of the node's working type."""
        dtype = numpy_type(working_type(node.type))
        if self._add(node, total := Sum()):
            return lambda batch: total(batch).astype(dtype, copy=False)
        if blank := self._selection.blank_of(node):
            return self._new(blank[1], dtype)
        if node.type == FLOAT and (line := self._line(node)):
            return line
        match node:
            case Const(_, value):
                return lambda batch: np.full(batch.height, value, dtype)
            case Cast(_, of):
                return self._new(of, dtype)
            case Lookup():
                return TextTable(node)
            case Binary(_, op, left, right):
                return self._arithmetic(_ARITHMETIC[op], left, right, dtype)
            case Case():
                return self._case(node, dtype)
        raise _no_loop(node)

    def _add(self, node: Node, total: Sum) -> bool:
        """Put cuts, a pick or a sum of narrow integers in the total. False for any other node."""
        match node:
            case Steps(_, of):
                total.add_steps(node, self.of(of), None, 0)
            case Case(type, ((test, Const(_, int(instead))),), Steps(_, of) as steps) if type in NARROW:
                if not self._selection.is_allowed(steps):
                    return False
                total.add_steps(steps, self.of(of), self.of(test), instead)
            case Pick(_, of):
                total.add_pick(node, self.of(of))
            case Binary(type, "+", left, right) if type in NARROW:
                for term in (left, right):
                    if not (self._is_private(term) and self._add(term, total)):
                        total.add(self._operand(term))
            case _:
                return False
        return True

    def _line(self, node: Node) -> Compute | None:
        """`(x - center) / scale * weight`, of which any step may be absent."""
        constants, inner = {"*": 1.0, "/": 1.0, "-": 0.0}, node
        for op in constants:
            match inner:
                case Binary(_, own, left, Const(_, float(value))) if own == op and (
                    inner is node or self._is_private(inner)
                ):
                    constants[op], inner = value, left
        if inner is node:
            return None
        if isinstance(inner, Cast) and inner.of.type != BOOLEAN and self._selection.is_allowed(inner):
            inner = inner.of
        values, dtype = self.of(inner), loop_type(inner.type)

        def line(batch: Batch) -> Array:
            out = np.empty(batch.height)
            loops.linear(values(batch).astype(dtype, copy=False), constants["-"], constants["/"], constants["*"], out)
            return out

        return line

    def _arithmetic(self, function: np.ufunc, left: Node, right: Node, dtype: np.dtype[Any]) -> Compute:
        first, second = self._operand(left), self._operand(right)
        if isinstance(left, Const) or not self._is_private(left):
            return lambda batch: function(first(batch), second(batch), out=np.empty(batch.height, dtype), dtype=dtype)
        return lambda batch: function(out := first(batch), second(batch), out=out)

    def _case(self, node: Case, dtype: np.dtype[Any]) -> Compute:
        otherwise = self._new(node.otherwise, dtype)
        branches = [(self.of(test), self._operand(result), isinstance(result, Const)) for test, result in node.branches]

        def case(batch: Batch) -> Array:
            out: Array = otherwise(batch)
            for test, result, is_constant in reversed(branches):
                mask: Mask = test(batch)
                if mask is not None and is_constant:
                    loops.fill_where(mask, result(batch), out)
                elif mask is not None:
                    np.copyto(out, result(batch), where=mask)
            return out

        return case

    def _operand(self, node: Node) -> Compute:
        return (lambda _: node.value) if isinstance(node, Const) else self.of(node)

    def _new(self, node: Node, dtype: np.dtype[Any]) -> Compute:
        """An array that the caller may write to."""
        values, is_own = self.of(node), self._is_private(node) and node.type != BOOLEAN
        return lambda batch: batch.filled(values(batch)).astype(dtype, copy=not is_own)

    def _extremes_of(self, node: Node) -> Compute:
        values = self.of(node)
        return _once(lambda batch: checks.extremes(values(batch)))

    def _is_private(self, node: Node) -> bool:
        return self._uses[node] == 1 and self._selection.is_allowed(node)


def _once(compute: Compute) -> Compute:
    def remembered(batch: Batch) -> Any:
        if compute not in batch.computed:
            batch.computed[compute] = compute(batch)
        return batch.computed[compute]

    return remembered


def _no_loop(node: Node) -> NotImplementedError:
    return NotImplementedError(f"{type(node).__name__} {getattr(node, 'op', '')} is allowed, but has no loop")
