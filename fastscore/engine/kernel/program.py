"""A query whose numbers and Booleans are computed by a kernel, between two stages of Polars."""

from collections.abc import Mapping
from functools import partial
from threading import Lock

import nanoarrow as na
import polars as pl

from fastscore.engine.kernel.division import divide
from fastscore.engine.kernel.machine import is_allowed
from fastscore.engine.kernel.running import Kernel
from fastscore.engine.kernel.translate import translate_all
from fastscore.engine.labels import numbered
from fastscore.engine.program import HIDDEN, Program, Watch
from fastscore.engine.translate import column
from fastscore.plan.nodes import Node

_MOST_GUESSES = 2  # of which inputs hold nulls; the next kernel expects them in all


class KernelProgram:
    """Takes and gives what a `Program` does, if it `can_run`."""

    def __init__(self, outputs: Mapping[str, Node], flags: Mapping[str, Node], hash_from: float) -> None:
        outputs = numbered(outputs, as_enum=False)
        given, made = divide(outputs.values(), flags.values(), hash_from)
        self.can_run = bool(given and made) and is_allowed()
        self._given = {f"{HIDDEN}given {index}": node for index, node in enumerate(given)}
        self._made = {f"{HIDDEN}made {index}": node for index, node in enumerate(made)}
        self._made_types = {name: node.type for name, node in self._made.items()}
        self._flags = flags
        self._before, self._after = Program(self._given, hash_from=hash_from), Program(outputs, known=self._made)
        self._kernels: list[Kernel] = []
        self._nullable: set[str] = set()
        self._lock = Lock()

    def apply(self, frame: pl.LazyFrame, kept: Mapping[str, pl.Expr], watch: Watch | None = None) -> pl.LazyFrame:
        given = self._before.apply(frame, kept)
        schema = frame.select(*kept.values()).collect_schema() | self._made_types
        made = given.map_batches(
            partial(self._compute, list(kept), watch), schema=schema, streamable=True, validate_output_schema=False
        )
        return self._after.apply(made, {name: column(name) for name in kept})

    def _compute(self, kept: list[str], watch: Watch | None, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.is_empty():
            return rows[kept].hstack(pl.DataFrame(schema=self._made_types))
        given = rows[list(self._given)]
        assert given.dtypes == [node.type for node in self._given.values()]  # machine code would not notice
        batch, *more = na.c_array_stream(given)
        if more:
            (batch,) = na.c_array_stream(given.rechunk())
        nullable = {name for name, values in zip(self._given, batch.children, strict=True) if values.null_count}
        made, sums = self._kernel(nullable)(batch)
        if watch:
            watch(rows, sums)
        return rows[kept].hstack(made) if kept else made

    def _kernel(self, nullable: set[str]) -> Kernel:
        """A column with no nulls needs no steps for them. The first kernel is made while Polars reads ahead."""
        with self._lock:
            if not self._kernels or not nullable <= self._nullable:
                wider = self._nullable | nullable if len(self._kernels) < _MOST_GUESSES else set(self._given)
                self._kernels.append(Kernel(translate_all(self._given, wider, self._made, self._flags)))
                self._nullable = wider
            return self._kernels[-1]
