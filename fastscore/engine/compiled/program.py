"""A query whose hot nodes are computed by loops, between two stages of Polars."""

from collections.abc import Mapping
from functools import cache, partial

import nanoarrow as na
import numpy as np
import polars as pl

from fastscore.engine.compiled.arrays import Array, Batch, frame_of, working_type
from fastscore.engine.compiled.selection import Selection
from fastscore.engine.compiled.translate import Translator
from fastscore.engine.origin import Origin
from fastscore.engine.polars.program import HIDDEN, Program, Watch
from fastscore.engine.polars.translate import column, unsigned_zero
from fastscore.plan.build import cast
from fastscore.plan.nodes import Column, Node, with_operands


class CompiledProgram:
    """Takes and gives what a `Program` does."""

    def __init__(
        self, outputs: Mapping[str, Node], flags: Mapping[str, Node], origin: Origin, selection: Selection
    ) -> None:
        given, made, passed = (_named(kind, getattr(selection, kind)) for kind in ("given", "made", "passed"))
        self._before = Program(given | passed, origin=origin)
        values = {name: selection.narrowest(node) for name, node in made.items()}
        self._made = pl.Schema({name: working_type(value.type) for name, value in values.items()})
        columns: dict[Node, Node] = {node: Column(node.type, name) for name, node in passed.items()}
        columns |= {node: cast(Column(self._made[name], name), node.type) for name, node in made.items()}

        @cache
        def from_columns(node: Node) -> Node:
            return columns.get(node) or with_operands(node, from_columns)

        # What the loops make has no negative zero.
        is_made = set(selection.made).__contains__
        self._after = Program(
            {name: from_columns(node if is_made(node) else unsigned_zero(node)) for name, node in outputs.items()}
        )
        self._given, self._places = list(given), {node: place for place, node in enumerate(selection.given)}
        self._passed = {name: node.type for name, node in passed.items()}
        self._arrow_schema = na.c_schema(self._made)
        translator = Translator(selection, [*selection.made, *flags.values()])
        self._columns = [(translator.of(values[name]), translator.nulls(node)) for name, node in made.items()]
        self._flags = {name: translator.of(node) for name, node in flags.items()}

    def apply(self, frame: pl.LazyFrame, kept: Mapping[str, pl.Expr], watch: Watch | None = None) -> pl.LazyFrame:
        schema = frame.select(*kept.values()).collect_schema() | self._passed | self._made
        compute = partial(self._compute, [*kept, *self._passed], watch)
        made = self._before.apply(frame, kept).map_batches(
            compute, schema=schema, streamable=True, validate_output_schema=False
        )
        return self._after.apply(made, {name: column(name) for name in kept})

    def _compute(self, carried: list[str], watch: Watch | None, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.is_empty():
            return pl.DataFrame(schema={name: rows.schema[name] for name in carried} | self._made)
        batch = Batch(rows[self._given], self._places)
        with np.errstate(all="ignore"):  # an unscored row may hold anything
            columns = [(_finished(batch.filled(values(batch))), nulls(batch)) for values, nulls in self._columns]
            raised = {name: mask for name, flag in self._flags.items() if (mask := flag(batch)) is not None}
        if watch:
            watch(rows, partial(_sums, raised))
        made = frame_of(self._arrow_schema, columns)
        return rows[carried].hstack(made) if carried else made


def _named(kind: str, nodes: list[Node]) -> dict[str, Node]:
    return {f"{HIDDEN}{kind} {place}": node for place, node in enumerate(nodes)}


def _finished(values: Array) -> Array:
    return values + 0.0 if values.dtype == np.float64 else values


def _sums(masks: Mapping[str, Array], start: int, length: int) -> dict[str, int]:
    return {name: int(np.count_nonzero(mask[start : start + length])) for name, mask in masks.items()}
