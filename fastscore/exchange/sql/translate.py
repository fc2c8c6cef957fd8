"""Plan nodes as SQL."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple, assert_never

import polars as pl

from fastscore.card.functions import translation
from fastscore.errors import UsageError
from fastscore.exchange.branches import as_branches, looked_up, unfolded
from fastscore.exchange.sql.dialects import Dialect
from fastscore.plan.nodes import (
    BOOLEAN,
    FLOAT,
    INTEGER,
    TEXT,
    Apply,
    Binary,
    Case,
    Cast,
    Column,
    Const,
    Fold,
    In,
    Lookup,
    Node,
    Pick,
    Steps,
    Type,
    Unary,
    Value,
)

_FUNCTIONS = {
    **{name: f"{name.upper()}({{0}})" for name in ("abs", "floor", "exp", "sqrt", "ln")},
    "length": "CAST(LENGTH({0}) AS {double})",
    "substr": "SUBSTR({all})",
    "local": "({0} AT TIME ZONE {1})",
    "date": "CAST({0} AS DATE)",
    "time": (
        "CAST(EXTRACT(HOUR FROM {0}) * 3600e6 + EXTRACT(MINUTE FROM {0}) * 60e6"
        " + EXTRACT(MICROSECONDS FROM {0}) AS {double})"
    ),
    "days": "CAST({0} - DATE '1970-01-01' AS {double})",
    **{part: f"CAST(EXTRACT({part.upper()} FROM {{0}}) AS {{double}})" for part in ("year", "month", "day")},
}
WIDTH = 90
MOST_ARGUMENTS = 100  # SQLite takes 127 in a call, and nests 1,000 deep


class Binding(IntEnum):
    OR, AND, NOT, COMPARISON, SUM, PRODUCT, ATOM = range(7)


class Sql(NamedTuple):
    """Text in which BREAK, unlike a line break inside quotes, may be followed by indentation."""

    text: str
    binding: Binding = Binding.ATOM
    choices: tuple[str, ...] = ()  # a CASE's WHEN and ELSE parts, for an enclosing CASE to carry on with

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


BREAK = "\0"  # no card holds one
Of = Callable[[Node], Sql]


def indented(text: str) -> str:
    return text.replace(BREAK, f"{BREAK}  ")


def translate(node: Node, of: Of, dialect: Dialect) -> Sql:
    """One node; `of` gives its operands."""
    match node:
        case Column(_, name, (*fields, last)):
            struct = of(Column(pl.Struct([]), name, tuple(fields))).text
            if "field" not in dialect.functions:
                raise UsageError(f"{dialect.name} has no structs, so it cannot read {name}.{last}; flatten the column")
            return Sql(dialect.functions["field"].format(struct, dialect.identifier(last)))
        case Column(type, name) if dialect.loosely_typed and type.is_numeric() and not type.is_float():
            return Sql(f"NULLIF({dialect.identifier(name)}, '')")
        case Column(_, name):
            return Sql(dialect.identifier(name))
        case Const(type, value):
            return Sql(f"CAST(NULL AS {_type_name(type, dialect)})" if value is None else _literal(value, dialect))
        case Cast(type, operand):
            return _cast(of(operand), operand.type, type, dialect)
        case Unary():
            return _unary(node, of, dialect)
        case Binary(_, "=", Lookup() as lookup, Const(_, result)):
            return of(looked_up(lookup, result))
        case Binary(op="+" | "-" | "*" | "/" | "%"):
            return _arithmetic(node, of, dialect)
        case Binary(_, op, left, right):
            second = _bound(right.value, dialect) if isinstance(right, Const) else of(right).within(Binding.SUM)
            order = dialect.bytewise if left.type == TEXT and op not in ("=", "!=") else ""
            return Sql(f"{of(left).within(Binding.SUM)} {op.replace('!=', '<>')} {second}{order}", Binding.COMPARISON)
        case Apply():
            return Sql(_applied(node, [of(term).within(Binding.SUM) for term in node.terms], dialect))
        case Fold(_, "coalesce", (first, *_)) if _never_null(first):
            return of(first)
        case Fold(_, op, terms):
            return _fold(op, [of(term) for term in terms], dialect)
        case In(loose=(_, *_)):
            return of(unfolded(node))
        case In(_, operand, values):
            listed = ", ".join(_bound(value, dialect) for value in values)
            test = f"IN ({listed})" if len(values) > 1 else f"= {listed}"
            return Sql(f"{of(operand).within(Binding.SUM)} {test}", Binding.COMPARISON)
        case Case():
            return _case(node, of, dialect)
        case Pick(_, Binary() | Cast() as position, results):
            choices = [f"WHEN {place} THEN {of(Const(node.type, value)).text}" for place, value in enumerate(results)]
            return Sql(indented(BREAK.join([f"CASE {of(position).text}", *choices])) + f"{BREAK}END")
        case Steps() | Lookup() | Pick():
            return of(as_branches(node))
        case _:
            assert_never(node)


def _applied(node: Apply, terms: list[str], dialect: Dialect) -> str:
    match node.function, node.settings:
        case "like", (str(pattern),):
            return dialect.like(terms[0], pattern)
        case "folded", (str(letters),):
            return dialect.folded_text(terms[0], letters)
        case "local", (zone,) if dialect.name == "sqlite":
            if zone != "UTC":
                raise UsageError(f"sqlite has no time zones, so it cannot read times in {zone}; store them in UTC")
            return terms[0]
    template = translation(_FUNCTIONS | dialect.functions, node.function, f"SQL for {dialect.name}")
    terms = [*terms, *(_literal(setting, dialect) for setting in node.settings)]
    return template.format(*terms, all=", ".join(terms), double=dialect.double)


def _literal(value: Value, dialect: Dialect) -> str:
    match value:
        case None | bool():
            return "NULL" if value is None else str(value).upper()
        case str():
            return dialect.text(value)
        case float():
            return dialect.real(value)
        case Decimal():
            return dialect.real(float(value)) if dialect.name == "sqlite" else f"{value:f}"
    return str(value)


def _bound(value: Value, dialect: Dialect) -> str:
    """In a comparison, a small whole number reads better bare, and means the same."""
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**24
    return _literal(int(value) if whole and value is not None else value, dialect)


def _type_name(type: Type, dialect: Dialect) -> str:
    if type.is_float():
        return dialect.double
    if isinstance(type, pl.Decimal):
        return f"DECIMAL({type.precision or 38}, {type.scale})"
    if type.is_integer():
        return "INTEGER" if type in (pl.Int8, pl.Int16, pl.Int32) else "BIGINT"
    return "BOOLEAN" if type == BOOLEAN else dialect.varchar


def _cast(sql: Sql, source: Type, target: Type, dialect: Dialect) -> Sql:
    name = _type_name(target, dialect)
    if source == BOOLEAN and name != "INTEGER":  # PostgreSQL casts a Boolean to nothing else
        sql = Sql(f"CAST({sql.text} AS INTEGER)")
    return Sql(f"CAST({sql.text} AS {name})")


def _unary(node: Unary, of: Of, dialect: Dialect) -> Sql:
    match node.op, node.of:
        case "not", operand:
            return Sql(f"NOT {of(operand).within(Binding.ATOM)}", Binding.NOT)
        case "is null", operand:
            return Sql(f"{of(operand).within(Binding.SUM)} IS NULL", Binding.COMPARISON)
        case "is nan", Unary(op="parse", of=text):
            return Sql(f"LOWER({of(text).text}) IN ('nan', '+nan', '-nan')", Binding.COMPARISON)
        case "is nan", Column() as column if dialect.loosely_typed:
            return Sql(f"{of(column).text} = ''", Binding.COMPARISON)
        case "is infinite", Column() as column if dialect.loosely_typed:
            return Sql(f"ABS({of(column).text}) = {dialect.infinity} OR TYPEOF({of(column).text}) = 'text'", Binding.OR)
        case "is infinite", operand:
            return Sql(f"ABS({of(operand).text}) = {dialect.infinity}", Binding.COMPARISON)
    templates = {"is nan": dialect.is_nan, "trim": dialect.trim, "parse": dialect.parse}
    return Sql(templates[node.op].format(of(node.of).within(Binding.SUM)))


def _arithmetic(node: Binary, of: Of, dialect: Dialect) -> Sql:
    binding = Binding.SUM if node.op in "+-" else Binding.PRODUCT
    left = of(node.left)
    # Whole literals are 32 bits wide, and a column that was taken for a float may hold integers.
    if _may_be_whole(node.left) if node.type == FLOAT else node.type == INTEGER and not isinstance(node.left, Binary):
        left = _cast(left, node.type, node.type, dialect)
    first, second = left.within(binding), of(node.right).within(binding + 1)
    gap = BREAK if node.op == "+" and len(first) + len(second) > WIDTH else " "
    return Sql(f"{first}{gap}{node.op} {second}", binding)


def _may_be_whole(node: Node) -> bool:
    """Whether a float's type rests on a column's alone."""
    match node:
        case Case():
            return any(map(_may_be_whole, (node.otherwise, *(result for _, result in node.branches))))
        case Apply() | Fold():
            return any(map(_may_be_whole, node.terms))
    return isinstance(node, Column) or (isinstance(node, Unary) and _may_be_whole(node.of))


def _fold(op: str, terms: Sequence[Sql], dialect: Dialect) -> Sql:
    if len(terms) == 1:
        return terms[0]
    if len(terms) > MOST_ARGUMENTS:
        groups = [_fold(op, terms[at : at + MOST_ARGUMENTS], dialect) for at in range(0, len(terms), MOST_ARGUMENTS)]
        return _fold(op, [Sql(group.within(Binding.ATOM)) for group in groups], dialect)
    if op in ("and", "or"):
        texts = [term.within(Binding.NOT) for term in terms]
        gap = f"{BREAK}  " if sum(map(len, texts)) > WIDTH else " "
        return Sql(f"{gap}{op.upper()} ".join(texts), Binding[op.upper()])
    function = {"greatest": dialect.greatest, "least": dialect.least, "coalesce": "COALESCE"}[op]
    return Sql(f"{function}({', '.join(term.text for term in terms)})")


def _never_null(node: Node, known: frozenset[Node] = frozenset()) -> bool:
    """Spares the reader a COALESCE around `x IS NULL OR ISNAN(x)`."""
    match node:
        case Unary(op="is null"):
            return True
        case Unary(op="is nan", of=operand) | In(of=operand):
            return operand in known
        case Fold(_, "or", terms):
            known |= {term.of for term in terms if isinstance(term, Unary) and term.op == "is null"}
            return all(_never_null(term, known) for term in terms)
    return False


def _case(node: Case, of: Of, dialect: Dialect) -> Sql:
    match node:
        case Case(_, ((Binary(_, "=", subject, Const(_, value)), Const(_, None)),), rest) if subject is rest:
            return Sql(f"NULLIF({of(rest).text}, {_literal(value, dialect)})")
    typed = not all(map(_is_null, (node.otherwise, *(result for _, result in node.branches))))

    def result(branch: Node) -> str:
        return "NULL" if typed and _is_null(branch) else indented(of(branch).text)

    parts = [f"WHEN {of(test).text} THEN {result(branch)}" for test, branch in node.branches]
    if not _is_null(node.otherwise):
        parts += of(node.otherwise).choices or [f"ELSE {result(node.otherwise)}"]
    if sum(map(len, parts)) <= WIDTH:
        return Sql(f"CASE {' '.join(parts)} END", choices=tuple(parts))
    return Sql(indented(BREAK.join(["CASE", *parts])) + f"{BREAK}END", choices=tuple(parts))


def _is_null(node: Node) -> bool:
    return isinstance(node, Const) and node.value is None
