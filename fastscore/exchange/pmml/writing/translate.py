"""Plan nodes as PMML: a condition becomes a predicate, and a value a field or a formula."""

import sys
from collections.abc import Iterable
from typing import assert_never
from xml.etree.ElementTree import Element

from fastscore.card.functions import translation
from fastscore.errors import UsageError
from fastscore.exchange.branches import bare_column, flat, looked_up, unfolded
from fastscore.exchange.pmml.predicates import Predicate, Test, Value, joined, negated
from fastscore.exchange.pmml.writing.markup import OPERATORS, apply, constant, element, holds, reference
from fastscore.plan import nodes
from fastscore.plan.build import real
from fastscore.plan.nodes import (
    BOOLEAN,
    FLOAT,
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
    Unary,
)

_FUNCTIONS = {"abs": "abs", "floor": "floor", "exp": "exp", "sqrt": "sqrt", "ln": "ln"}
# trimBlanks would leave a no-break space, and pypmml cuts a constant off at a square bracket.
_TRIMMED = r"(?s)^(?:\s|\x85|\p{Z})*(.*?)(?:\s|\x85|\p{Z})*$"


class Translator:
    """`derived` gathers the fields that it defines, each after those that it uses.

    The data dictionary declares NaN missing and infinity invalid, so no column needs a test for either.
    """

    def __init__(self, taken: Iterable[str]) -> None:
        self.derived: list[tuple[str, str, Element]] = []  # name, data type, formula
        self.fields: dict[Node, str] = {}
        self._taken = set(taken)
        self._predicates: dict[Node, Predicate] = {}

    def new_name(self, wanted: str) -> str:
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def field(self, node: Node) -> str:
        if node not in self.fields:
            formula = self.formula(node)
            if formula.tag == "FieldRef":
                self.fields[node] = formula.attrib["field"]
            else:
                self.fields[node] = self.new_name(f"value_{len(self._taken)}")
                self.derived.append((self.fields[node], "string" if node.type == TEXT else "double", formula))
        return self.fields[node]

    def formula(self, node: Node) -> Element:
        """A condition's formula gives 1 or 0."""
        if node in self.fields:
            return reference(self.fields[node])
        match node:
            case Column(_, name, (*_, field)):
                raise UsageError(f"PMML has no structs, so it cannot read {name}.{field}; flatten the column")
            case Column(type, name):
                return self._as_number(Test(name, "=", (True,))) if type == BOOLEAN else reference(name)
            case Const(type, None):
                return element("Constant", dataType="string" if type == TEXT else "double", missing=True)
            case Const(_, value):
                return constant(_value(value))
            case Cast(_, of):
                return self.formula(of)
            case Unary(op="trim" | "parse"):
                column = bare_column(node)
                raise UsageError(f"PMML cannot read the text column {column!r} as numbers; add --types {column}=double")
            case Apply(_, "folded", (text,)):
                trimmed = apply("replace", reference(name := self.field(text)), constant(_TRIMMED), constant("$1"))
                return apply("if", holds(Test(name, "is not null")), apply("lowercase", trimmed))
            case Apply(_, "days" | "year" | "month" | "day" | "time"):
                raise UsageError("PMML engines disagree on dates, so year, month and the _between functions need SQL")
            case Apply(_, function, terms):
                return apply(translation(_FUNCTIONS, function, "PMML"), *map(self.formula, terms))
            case Binary(_, "+" | "-" | "*" | "/" | "%" as op, left, right):
                return apply("modulo" if op == "%" else op, self.formula(left), self.formula(right))
            case Binary(_, op, left, right) if not isinstance(right, Const):
                _refuse_text_order(node)
                first, second = self.field(left), self.field(right)
                known = joined("and", [Test(first, "is not null"), Test(second, "is not null")])
                compared = apply(OPERATORS[op], reference(first), reference(second))
                return apply("if", holds(known), apply("if", compared, constant(1.0), constant(0.0)))
            case Fold(_, "greatest" | "least" as op, terms):
                return apply("max" if op == "greatest" else "min", *map(self.formula, terms))
            case Fold(_, "coalesce", terms) if node.type != BOOLEAN:
                return self._choice([(Test(self.field(term), "is not null"), term) for term in terms[:-1]], terms[-1])
            case Unary() | Binary() | Fold() | In():
                return self._as_number(self.predicate(node))
            case Case() | Steps() | Lookup() | Pick():
                branches, otherwise = flat(node)
                return self._choice([(self.predicate(test), result) for test, result in branches], otherwise)
            case _:
                assert_never(node)

    def predicate(self, node: Node) -> Predicate:
        if node not in self._predicates:
            self._predicates[node] = self._predicate(node)
        return self._predicates[node]

    def _predicate(self, node: Node) -> Predicate:
        match node:
            case Const(_, bool(value)):
                return value
            case Unary(_, "not", of):
                return negated(self.predicate(of))
            case Unary(_, "is null", of) if of.type == BOOLEAN and not isinstance(of, Column):
                test = self.predicate(of)
                if isinstance(test, Test) and test.values:
                    return Test(test.field, "is null")
                return joined("surrogate", [joined("and", [test, negated(test)]), True])
            case Unary(_, "is null", of):
                return Test(of.name if isinstance(of, Column) else self.field(of), "is null")
            case Unary(_, "is nan", _) | Unary(_, "is infinite", Column()):
                return False
            case Unary(_, "is infinite", of):
                name, top = self.field(of), sys.float_info.max
                return joined("or", [Test(name, ">", (top,)), Test(name, "<", (-top,))])
            case Binary(_, "=", Lookup() as lookup, Const(_, result)):
                return self.predicate(looked_up(lookup, result))
            case Binary(_, op, left, Const(_, value)) if value is not None:
                _refuse_text_order(node)
                return Test(self.field(left), op, (_value(value),))
            case Binary(_, _, _, Const()):
                return self.predicate(Const(BOOLEAN, None))
            case In(loose=(_, *_)):
                return self.predicate(unfolded(node))
            case In(_, of, values):
                return Test(self.field(of), "in", tuple(map(_value, values)))
            case Fold(_, op, terms):
                return joined("surrogate" if op == "coalesce" else op, [self.predicate(term) for term in terms])
        return Test(self.field(node), "=", (1.0,))

    def _as_number(self, predicate: Predicate) -> Element:
        return self._choice([(predicate, real(1)), (negated(predicate), real(0))], Const(FLOAT, None))

    def _choice(self, branches: list[tuple[Predicate, Node]], otherwise: Node) -> Element:
        match branches, self.formula(otherwise):
            case [(Test(name, "is null"), Const(_, None))], last if last.attrib == {"field": name}:
                return last
            case _, last:
                return _first_true([(test, self.formula(result)) for test, result in branches], last)


def _first_true(branches: list[tuple[Predicate, Element]], otherwise: Element) -> Element:
    """Long lists are halved, since readers of XML limit its depth."""
    if len(branches) > 16:
        early, late = branches[: len(branches) // 2], branches[len(branches) // 2 :]
        some = holds(joined("or", [test for test, _ in early]))
        return apply("if", some, _first_true(early[:-1], early[-1][1]), _first_true(late, otherwise))
    for test, result in reversed(branches):
        otherwise = apply("if", holds(test), result, otherwise)
    return otherwise


def _value(value: nodes.Value) -> Value:
    """Every number is a double, as some engines never find 3 equal to 3.0."""
    assert value is not None
    if isinstance(value, int) and abs(value) >= 2**53:
        raise UsageError(f"PMML engines compare numbers as doubles, which cannot hold {value}; use smaller numbers")
    return value if isinstance(value, str) else float(value)


def _refuse_text_order(node: Binary) -> None:
    if node.left.type == TEXT and node.op not in ("=", "!="):
        raise UsageError(f"PMML cannot order text with {node.op}; list the levels instead")
