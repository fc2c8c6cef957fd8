"""Choosing what computes a query's nodes: Polars alone, or a kernel within it. Both give the same bits."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from fastscore.engine.program import Program, Watch
from fastscore.engine.translate import unsigned_zero
from fastscore.plan.nodes import Node, uses_of

if TYPE_CHECKING:
    from fastscore.engine.kernel.program import KernelProgram

# Work is counted in nodes times rows per thread. The figures are measured, and none needs to be exact.
WARM_UP = 3e8  # the work on which kernels save as much time as loading LLVM and compiling the loops takes
FEWEST_NODES = 24  # with fewer, handing each batch over costs more than a kernel saves
_PLANNING_ROWS = 100_000  # Polars takes as long to plan a node as to compute so many rows of it

_work_done = 0.0  # in this process, so that many small calls come to use kernels as one large call does


class Computation:
    def __init__(
        self, outputs: Mapping[str, Node], flags: Mapping[str, Node] = {}, hash_from: float = math.inf
    ) -> None:
        self.outputs = {name: unsigned_zero(node) for name, node in outputs.items()}
        self._flags, self._hash_from = flags, hash_from
        self._nodes = len(uses_of([*outputs.values(), *flags.values()]))

    def apply(
        self, frame: pl.LazyFrame, kept: Mapping[str, pl.Expr], rows: int | None, watch: Watch | None = None
    ) -> pl.LazyFrame:
        """The kept columns, then the outputs. `rows` is the rough size of the job, or None for Polars alone."""
        use_kernel = rows is not None and self._repays_kernel(rows) and self._kernel.can_run
        return (self._kernel if use_kernel else self._polars).apply(frame, kept, watch)

    def _repays_kernel(self, rows: int) -> bool:
        global _work_done
        if self._nodes < FEWEST_NODES:
            return False
        _work_done += self._nodes * (_PLANNING_ROWS + rows / pl.thread_pool_size())
        return _work_done >= WARM_UP

    @cached_property
    def _polars(self) -> Program:
        return Program(self.outputs, self._flags, self._hash_from)

    @cached_property
    def _kernel(self) -> "KernelProgram":
        from fastscore.engine.kernel.program import KernelProgram

        return KernelProgram(self.outputs, self._flags, self._hash_from)
