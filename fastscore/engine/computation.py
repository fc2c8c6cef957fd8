"""Choosing what computes a query's nodes: Polars alone, or with the compiled loops. Both give the same bits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakSet

import polars as pl

from fastscore.engine.compiled.loading import seconds_to_load
from fastscore.engine.labels import numbered
from fastscore.engine.polars.program import Program, Watch
from fastscore.engine.polars.translate import unsigned_zero
from fastscore.plan.nodes import Binary, Lookup, Node, Pick, Steps, uses_of

if TYPE_CHECKING:
    from fastscore.engine.compiled.program import CompiledProgram

# The seconds that the loops save. No figure here needs to be exact.
_ON_A_VALUE, _ON_A_TEXT, _ON_PLANNING = 1.5e-9, 6e-9, 2e-4  # for each item in each row; for each item in each query
_FEWEST_ITEMS = 4  # with fewer, handing each batch over costs more than the loops save
_STILL_TO_COME = 4  # a card that has been scored before will be scored so many times as much again


@dataclass(frozen=True, eq=False)
class Workload:
    """A job of roughly so many rows, or 0 if none can tell. It may take several queries."""

    rows: int = 0


class Computation:
    def __init__(
        self, outputs: Mapping[str, Node], flags: Mapping[str, Node] = {}, hash_from: float = math.inf
    ) -> None:
        self.outputs, self._flags, self._hash_from = outputs, flags, hash_from
        nodes = uses_of([*outputs.values(), *flags.values()])
        self._savings = [saving for node in nodes if (saving := _saving(node, hash_from))]
        self._jobs, self._rows, self._calls = WeakSet[Workload](), 0, 0

    def apply(
        self, frame: pl.LazyFrame, kept: Mapping[str, pl.Expr], work: Workload | None, watch: Watch | None = None
    ) -> pl.LazyFrame:
        """The kept columns, then the outputs. Without `work`, the query is Polars' alone, and can run anywhere."""
        if work and work not in self._jobs:
            self._jobs.add(work)
            self._rows, self._calls = self._rows + work.rows, self._calls + 1
        compiled = self._compiled if work and self._repays_loops(work) else None
        return (compiled or self._polars).apply(frame, kept, watch)

    def _repays_loops(self, work: Workload) -> bool:
        if len(self._savings) < _FEWEST_ITEMS:
            return False
        rows = work.rows + _STILL_TO_COME * (self._rows - work.rows)
        planning = _STILL_TO_COME * (self._calls - 1) * len(self._savings) * _ON_PLANNING
        return rows * sum(self._savings) / pl.thread_pool_size() + planning >= seconds_to_load()

    @cached_property
    def _polars(self) -> Program:
        return Program({name: unsigned_zero(node) for name, node in self.outputs.items()}, self._flags, self._hash_from)

    @cached_property
    def _compiled(self) -> "CompiledProgram | None":
        from fastscore.engine.compiled.program import CompiledProgram
        from fastscore.engine.compiled.selection import Selection

        outputs = numbered(self.outputs, as_enum=False)
        selection = Selection(outputs.values(), list(self._flags.values()), self._hash_from)
        has_work = selection.given and selection.made
        return CompiledProgram(outputs, self._flags, self._hash_from, selection) if has_work else None


def _saving(node: Node, hash_from: float) -> float:
    match node:
        case Steps() | Pick() | Binary(op="/" | "*"):
            return _ON_A_VALUE
        case Lookup(table=table) if len(table) >= hash_from:
            return _ON_A_TEXT
    return 0
