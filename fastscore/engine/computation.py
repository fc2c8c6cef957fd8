"""Choosing what computes a query's nodes: Polars alone, or a kernel within it. Both give the same bits."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from fastscore.engine.program import Program, Watch
from fastscore.engine.translate import unsigned_zero
from fastscore.engine.workload import Workload
from fastscore.plan.nodes import Lookup, Node, uses_of

if TYPE_CHECKING:
    from fastscore.engine.kernel.program import KernelProgram

_NODES_OF_A_LOOKUP = 50  # a kernel saves as much on a look-up by hash as on so many other nodes


class Computation:
    def __init__(
        self, outputs: Mapping[str, Node], flags: Mapping[str, Node] = {}, hash_from: float = math.inf
    ) -> None:
        self.outputs = {name: unsigned_zero(node) for name, node in outputs.items()}
        self._flags, self._hash_from = flags, hash_from
        nodes = uses_of([*outputs.values(), *flags.values()])
        hashed = [node for node in nodes if isinstance(node, Lookup) and len(node.table) >= hash_from]
        self._nodes = len(nodes) + _NODES_OF_A_LOOKUP * len(hashed)

    def apply(
        self, frame: pl.LazyFrame, kept: Mapping[str, pl.Expr], work: Workload | None, watch: Watch | None = None
    ) -> pl.LazyFrame:
        """The kept columns, then the outputs. Without `work`, the query is Polars' alone, and can run anywhere."""
        use_kernel = work and work.repays_kernel(self._nodes) and self._kernel.can_run
        return (self._kernel if use_kernel else self._polars).apply(frame, kept, watch)

    @cached_property
    def _polars(self) -> Program:
        return Program(self.outputs, self._flags, self._hash_from)

    @cached_property
    def _kernel(self) -> "KernelProgram":
        from fastscore.engine.kernel.program import KernelProgram

        return KernelProgram(self.outputs, self._flags, self._hash_from)
