"""Many nodes as one query, in which whatever they share is computed once."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial

import polars as pl

from fastscore.engine.origin import Origin
from fastscore.engine.polars.choices import gather
from fastscore.engine.polars.translate import as_stored, column, translate
from fastscore.plan.nodes import Binary, Column, Const, In, Lookup, Node, Pick, Steps, Unary, operands, uses_of

HIDDEN = "\N{INVISIBLE SEPARATOR}fastscore "  # starts the names of working columns

Sums = Callable[[int, int], Mapping[str, int]]  # of each flag, from a start and for a length; zeros may be left out
Watch = Callable[[pl.DataFrame, Sums], None]  # is shown each batch of the kept columns, in any order and on any thread


def inline(node: Node) -> pl.Expr:
    """The node as one self-contained expression."""

    @cache
    def of(node: Node) -> pl.Expr:
        # An eager frame computes an operand each time that it is mentioned, and a gather mentions it once.
        return gather(node.results, node.type, of(node.of)) if isinstance(node, Pick) else translate(node, of)

    return of(node)


def staged(node: Node) -> pl.Expr:
    """Like `inline`, but what its parts share is computed once, as fields of a struct."""
    program = Program({"result": node}, in_struct=True)
    if not program.stages:
        return program.outputs["result"]
    fields = pl.struct(program.stages[0])
    for stage in (*program.stages[1:], program.outputs.values()):
        fields = fields.struct.with_fields(stage)
    return fields.struct.field("result")


class Program:
    """Stages of working columns, and an expression over them for each output."""

    def __init__(
        self,
        outputs: Mapping[str, Node],
        flags: Mapping[str, Node] = {},
        origin: Origin = Origin.UNKNOWN,
        in_struct: bool = False,
    ) -> None:
        self._origin, self._in_struct = origin, in_struct
        self._flags, outputs = list(flags), {**outputs, **flags}
        self._uses = _count_uses(outputs.values())
        self._texts: dict[Node, dict[str, None]] = {}  # all that each text is matched against
        for node in (node for node in self._uses if isinstance(node, In | Lookup) and node.loose):
            self._texts.setdefault(node.of, {}).update(dict.fromkeys(node.loose))
        self._done: dict[Node, tuple[pl.Expr, int]] = {}
        self.stages: list[list[pl.Expr]] = []
        self.outputs = {name: self._compile(node)[0].alias(name) for name, node in outputs.items()}

    def apply(self, frame: pl.LazyFrame, kept: Mapping[str, pl.Expr], watch: Watch | None = None) -> pl.LazyFrame:
        """The kept columns, then the outputs. The flags reach `watch` alone."""
        for stage in self.stages:
            frame = frame.with_columns(stage)
        if kept:
            rows = frame.select(*kept.values(), *self.outputs.values())
        else:  # with_columns gives even a constant output a value for every row
            rows = frame.with_columns(self.outputs.values()).select(map(column, self.outputs))
        if watch:
            rows = rows.map_batches(partial(self._shown, watch), streamable=True, validate_output_schema=False)
        return rows.drop(self._flags) if self._flags else rows

    def _shown(self, watch: Watch, batch: pl.DataFrame) -> pl.DataFrame:
        raised = [flag for flag in map(batch.get_column, self._flags) if flag.any()]
        watch(batch, lambda start, length: {flag.name: int(flag.slice(start, length).sum()) for flag in raised})
        return batch

    def _compile(self, node: Node) -> tuple[pl.Expr, int]:
        """The node's expression, and how many stages must come before it."""
        if node not in self._done:
            depths = [0]

            def of(operand: Node) -> pl.Expr:
                expr, depth = self._compile(operand)
                depths.append(depth)
                return expr

            for operand in operands(node):  # here, and not from within `translate`, which would double the stack
                self._compile(as_stored(operand))
            known = self._texts.get(node.of, ()) if isinstance(node, In | Lookup) else ()
            expr = translate(node, of, self._origin, known)
            depth = max(depths)
            # A node without uses was made by a translation, to mention it twice.
            is_shared = self._uses[node] != 1 and not isinstance(node, Column | Const)
            # Polars' optimiser overlooks a column that is named within `with_fields`, so it becomes a field first.
            if is_shared or (self._in_struct and isinstance(node, Column)):
                name = f"{HIDDEN}{len(self._done)}"
                if depth == len(self.stages):
                    self.stages.append([])
                self.stages[depth].append(expr.alias(name))
                expr, depth = (pl.field if self._in_struct else pl.col)(name), depth + 1
            self._done[node] = expr, depth
        return self._done[node]


def _count_uses(roots: Iterable[Node]) -> Counter[Node]:
    uses = uses_of(roots)
    for node in list(uses):
        match node:  # these translations mention an operand more than once
            case Binary(op="/", left=operand) | Unary(op="is infinite", of=operand):
                uses[operand] += 1
            case Steps() | Pick() | In() | Lookup():
                uses[node.of] += 1
    return uses
