"""Choosing what computes a query's nodes: Polars alone, or with the compiled loops. Both give the same bits."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakSet

import polars as pl

from fastscore.engine.compiled.loading import seconds_to_load
from fastscore.engine.compiled.selection import Selection
from fastscore.engine.labels import numbered
from fastscore.engine.origin import Origin
from fastscore.engine.polars.program import Program, Watch
from fastscore.engine.polars.translate import unsigned_zero
from fastscore.engine.sharing import sharer
from fastscore.plan.nodes import BOOLEAN, Binary, Column, Lookup, Node, Pick, Steps, uses_of

if TYPE_CHECKING:
    from fastscore.engine.compiled.program import CompiledProgram

# The seconds that the loops save. No figure here needs to be exact.
_ON_A_VALUE, _ON_A_TEXT, _ON_PLANNING = 1.5e-9, 6e-9, 2e-4  # for each item in each row; for each item in each query
# What it costs in each row to leave Polars. In the short batches of its stream, threads also queue for the GIL.
_FROM_A_FRAME, _FROM_A_STREAM = 5e-9, 4e-8
_TO_CROSS = 5e-9  # for each test that Polars must hand to the loops
FEW_ROWS, _LONG_BATCH = 20_000, 250_000
_STILL_TO_COME = 4  # a card that has been scored before will be scored so many times as much again


@dataclass(frozen=True, eq=False)
class Workload:
    """A job of roughly so many rows, or 0 if none can tell. It may take several queries."""

    rows: int = 0


class Computation:
    def __init__(
        self, outputs: Mapping[str, Node], flags: Mapping[str, Node] = {}, origin: Origin = Origin.UNKNOWN
    ) -> None:
        shared = sharer()
        self.outputs = {name: shared(node) for name, node in outputs.items()}
        self._flags, self._origin = {name: shared(node) for name, node in flags.items()}, origin
        nodes = uses_of([*self.outputs.values(), *self._flags.values()])
        self._savings = [saving for node in nodes if (saving := _saving(node, origin))]
        self._jobs, self._rows, self._calls = WeakSet[Workload](), 0, 0

    def apply(
        self, frame: pl.LazyFrame, kept: Mapping[str, pl.Expr], work: Workload | None, watch: Watch | None = None
    ) -> pl.LazyFrame:
        """The kept columns, then the outputs. Without `work`, the query is Polars' alone, and can run anywhere."""
        return (self._program_for(work, _FROM_A_STREAM) if work else self._polars).apply(frame, kept, watch)

    def collect(self, frame: pl.DataFrame, kept: Mapping[str, pl.Expr]) -> pl.DataFrame:
        """The same for a frame in memory."""
        program = self._program_for(Workload(frame.height), _FROM_A_FRAME)

        def at_once(rows: pl.DataFrame) -> pl.DataFrame:
            query = program.apply(rows.lazy(), kept)
            return query.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())

        if frame.height <= FEW_ROWS:  # optimising the query and starting a stream would take longer than the work
            return at_once(frame)
        if isinstance(program, Program):
            return program.apply(frame.lazy(), kept).collect()
        threads = pl.thread_pool_size()
        batches = threads * math.ceil(frame.height / (threads * _LONG_BATCH))
        with ThreadPoolExecutor(threads) as pool:
            return pl.concat(pool.map(at_once, frame.iter_slices(max(FEW_ROWS, math.ceil(frame.height / batches)))))

    def _program_for(self, work: Workload, handing_over: float) -> "Program | CompiledProgram":
        if work not in self._jobs:
            self._jobs.add(work)
            self._rows, self._calls = self._rows + work.rows, self._calls + 1
        return (self._compiled if self._repays_loops(work, handing_over) else None) or self._polars

    def _repays_loops(self, work: Workload, handing_over: float) -> bool:
        if (saving := sum(self._savings) - handing_over) < 0:
            return False
        rows = work.rows + _STILL_TO_COME * (self._rows - work.rows)
        planning = _STILL_TO_COME * (self._calls - 1) * len(self._savings) * _ON_PLANNING
        if rows * saving / pl.thread_pool_size() + planning < seconds_to_load():
            return False
        tests = [node for node in self._selection.given if node.type == BOOLEAN and not isinstance(node, Column)]
        return sum(self._savings) > len(tests) * _TO_CROSS

    @cached_property
    def _polars(self) -> Program:
        return Program({name: unsigned_zero(node) for name, node in self._numbered.items()}, self._flags, self._origin)

    @cached_property
    def _numbered(self) -> dict[str, Node]:
        return numbered(self.outputs, as_enum=False)

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self._numbered.values(), list(self._flags.values()), self._origin.hash_from)

    @cached_property
    def _compiled(self) -> "CompiledProgram | None":
        from fastscore.engine.compiled.program import CompiledProgram

        selection = self._selection
        has_work = selection.given and selection.made
        return CompiledProgram(self._numbered, self._flags, self._origin, selection) if has_work else None


def _saving(node: Node, origin: Origin) -> float:
    match node:
        case Steps() | Pick() | Binary(op="*"):
            return _ON_A_VALUE
        case Binary(op="/"):  # which Polars must be made to round once
            return 3 * _ON_A_VALUE
        case Lookup(table=table) if len(table) >= origin.hash_from:
            return _ON_A_TEXT
    return 0
