"""A plan as one expression, or as a SELECT in named steps."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from fastscore.engine.scorer import Extras, outputs_of
from fastscore.errors import UsageError
from fastscore.exchange.branches import bare_column
from fastscore.exchange.sql.dialects import Dialect
from fastscore.exchange.sql.translate import BREAK, Binding, Sql, indented, translate
from fastscore.plan import Plan
from fastscore.plan.nodes import INTEGER, Apply, Case, Column, Const, Node, Unary, uses_of
from fastscore.plan.values import located

LONGEST = 10_000_000  # characters
WORTH_A_NAME = 400  # a repeated expression of more characters is computed once
MOST_NAMED_ITEMS = 250  # PostgreSQL and SQLite allow fewer than 2,000 columns
_DBT_TABLE = re.compile(r"""\{\{\s*(ref|source)\((\s*('[\w.-]+'|"[\w.-]+")\s*,?)+\)\s*\}\}""")


def expression(node: Node, dialect: Dialect) -> str:
    @cache
    def of(node: Node) -> Sql:
        sql = translate(node, of, dialect)
        if len(sql.text) > LONGEST:
            raise UsageError(
                f"as one expression the score passes {LONGEST:,} characters; use fastscore export --to sql"
            )
        return sql

    return of(node).within(Binding.ATOM).replace(BREAK, "\n")


def select(plans: Sequence[Plan], dialect: Dialect, *, table: str, keep: Sequence[str], reasons: int) -> str:
    outputs = outputs_of(plans, Extras(points=True, reasons=reasons))
    read = (located(name, plan.columns.schema).name for plan in plans for name in plan.card.columns)
    inputs = list(dict.fromkeys([*keep, *read]))
    require_distinct(inputs, dialect, "rename one")
    require_distinct([*keep, *outputs], dialect, "leave the column out with --keep, or rename the item")
    lineage = dict.fromkeys(each for plan in plans for each in plan.lineage)
    names = {
        node: f"{plan.card.name}_{name}" if len(lineage) > 1 else name
        for plan in lineage
        for node, name in _names(plan).items()
    }
    steps = _Steps(dialect, inputs, outputs.values(), names)
    results = [dialect.identifier(name) for name in keep]
    for name, node in outputs.items():
        text, alias = steps.of(node).text, dialect.identifier(name)
        results.append(text if text == alias else f"{text} AS {alias}")

    source = table if _DBT_TABLE.fullmatch(table) else ".".join(map(dialect.identifier, table.split(".")))
    queries = [_query([*map(dialect.identifier, inputs)] or ["1 AS fastscore_row"], source)]
    queries += [_query(["*", *columns], f"fastscore_{at}") for at, columns in enumerate(steps.stages)]
    named = [f"fastscore_{at} AS ({indented(BREAK + query)}{BREAK})" for at, query in enumerate(queries)]
    text = f"WITH {f',{BREAK}'.join(named)}{BREAK}{_query(results, f'fastscore_{len(steps.stages)}')}{BREAK}"
    return text.replace(BREAK, "\n")


def require_distinct(names: Sequence[str], dialect: Dialect, remedy: str) -> None:
    counts = Counter(map(dialect.folded, names))
    if alike := [repr(name) for name in names if counts[dialect.folded(name)] > 1]:
        raise UsageError(f"{dialect.name} cannot tell the columns {', '.join(alike[:4])} apart; {remedy}")


def _query(columns: Iterable[str], source: str) -> str:
    return indented(f"SELECT{BREAK}" + f",{BREAK}".join(columns)) + f"{BREAK}FROM {source}"


def _names(plan: Plan) -> dict[Node, str]:
    """The nodes that a reader would look for."""
    names: dict[Node, str] = {}
    for item in plan.items if len(plan.items) <= MOST_NAMED_ITEMS else ():
        if item.sorting.reading is not None:
            names.setdefault(item.sorting.reading.value, f"{item.name}_value")
        names.setdefault(item.invalid, f"{item.name}_invalid")
        names.setdefault(item.unanswered, f"{item.name}_missing")
        # The score's terms are other nodes, but find these columns by having the same text.
        names[item.units(1, INTEGER) if item.points.type == INTEGER else item.earned] = f"{item.name}_earns"
    return names | {plan.score: "score"}


class _Steps:
    """Gives some nodes a column, in the first stage that has all they need."""

    def __init__(self, dialect: Dialect, inputs: list[str], roots: Iterable[Node], names: Mapping[Node, str]) -> None:
        self.stages: list[list[str]] = []
        self._dialect, self._names, self._uses = dialect, names, uses_of(roots)
        self._taken = set(map(dialect.folded, inputs))
        self._done: dict[Node, tuple[Sql, int]] = {}
        self._by_text: dict[str, tuple[Sql, int]] = {}
        for node in names:
            self.of(node)

    def of(self, node: Node) -> Sql:
        if node not in self._done:
            depths = [0]

            def operand(part: Node) -> Sql:
                sql = self.of(part)
                depths.append(self._done[part][1])
                return sql

            sql = translate(node, operand, self._dialect)
            if sql.text not in self._by_text and (name := self._name(node, sql)):
                self._by_text[sql.text] = self._add(name, sql, max(depths))
            self._done[node] = self._by_text.get(sql.text, (sql, max(depths)))
        return self._done[node][0]

    def _name(self, node: Node, sql: Sql) -> str | None:
        match node:
            case Column() | Const():
                return None
            case Apply(function="folded", terms=(text,)):
                return f"{bare_column(text) or 'text'}_folded"
            case Unary(op="trim" | "parse"):
                return f"{bare_column(node) or 'date'}_{'text' if node.op == 'trim' else 'number'}"
            case Case(otherwise=Column(name=column)) if bare_column(node) and self._uses[node] > 1:
                return f"{column}_known"
        return self._names.get(node, "step" if self._uses[node] > 1 and len(sql.text) > WORTH_A_NAME else None)

    def _add(self, name: str, sql: Sql, stage: int) -> tuple[Sql, int]:
        name = re.sub(r"\W", "_", name, flags=re.ASCII)[-50:]
        while self._dialect.folded(name) in self._taken:
            name = f"{name}_{len(self._taken)}"
        self._taken.add(self._dialect.folded(name))
        if stage == len(self.stages):
            self.stages.append([])
        alias = self._dialect.identifier(name)
        self.stages[stage].append(f"{sql.text} AS {alias}")
        return Sql(alias), stage + 1
