"""The fields that a model can name, and the reading of predicates and formulas over them."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fastscore.errors import CardError
from fastscore.exchange.pmml.predicates import COMPARISONS, NULL_TESTS, NUMERIC, SET_TESTS, Predicate, Test, joined
from fastscore.exchange.pmml.reading.conditions import literal, typed
from fastscore.exchange.pmml.reading.elements import array_entries, first_child, required, unsupported
from fastscore.exchange.pmml.reading.fields import Field, input_field

# Derived fields are written out where they are used, so a small file could otherwise grow without bound.
MAX_FORMULA = 100_000


class Formula(NamedTuple):
    text: str
    data_type: str


class Scope:
    def __init__(self, root: Element, model: Element) -> None:
        declared = {required(data, "name"): data for data in root.iterfind("DataDictionary/DataField")}
        self.inputs: dict[str, Field] = {}
        for mining in model.iterfind("MiningSchema/MiningField"):
            name = required(mining, "name")
            if mining.get("usageType", "active") == "active":
                if name not in declared:
                    raise CardError(f"field {name!r} is not in the DataDictionary; declare it")
                self.inputs[name] = input_field(declared[name], mining)
        self._fields = dict(self.inputs)
        derived = [*root.iterfind("TransformationDictionary/DerivedField"), *model.iterfind("*/DerivedField")]
        self._derived = {required(element, "name"): element for element in derived}
        self.divisions: list[str] = []  # conditions under which no derived field divides by zero
        self._is_ours = root.find("Header/Application[@name='fastscore']") is not None
        self.is_loose = False  # whether it matches text as a card does by default

    def field(self, name: str) -> Field:
        if name not in self._fields:
            if name not in self._derived:
                raise CardError(f"field {name!r} is no active or derived field, or is derived from itself; declare it")
            element = self._derived.pop(name)
            if source := self._folded_source(element):
                self.is_loose, self._fields[name] = True, self.field(source)
                return self._fields[name]
            term = self.formula(first_child(element), reached="true")
            data_type = element.get("dataType", term.data_type)
            if data_type != term.data_type and not (data_type == "double" and term.data_type in NUMERIC):
                raise unsupported(f"the cast of derived field {name!r} from {term.data_type} to {data_type}")
            self._fields[name] = Field(name, data_type, term.text, derived=True)
        return self._fields[name]

    def _folded_source(self, derived: Element) -> str | None:
        source = derived.find("Apply/Apply[@function='lowercase']/Apply[@function='replace']/FieldRef")
        return source.get("field") if source is not None and self._is_ours else None

    def prepared(self, names: Iterable[str]) -> dict[str, str]:
        return {name: self.field(name).prepared for name in names}

    def predicate(self, element: Element) -> Predicate:
        match element.tag, element.get("operator") or element.get("booleanOperator"):
            case "True" | "False", _:
                return element.tag == "True"
            case "CompoundPredicate", "and" | "or" | "xor" | "surrogate" as operator if len(element):
                return joined(operator, [self.predicate(part) for part in element])
            case "SimplePredicate", str(operator) if operator in NULL_TESTS:
                return self._test(element, NULL_TESTS[operator], [])
            case "SimplePredicate", str(operator) if operator in COMPARISONS:
                return self._test(element, COMPARISONS[operator], [required(element, "value")])
            case "SimpleSetPredicate", str(operator) if operator in SET_TESTS:
                if entries := array_entries(first_child(element)):
                    return self._test(element, SET_TESTS[operator], entries)
                raise unsupported("an empty <Array>")
            case tag, operator:
                raise unsupported(f"the predicate <{tag}> with operator {operator}")

    def _test(self, element: Element, operator: str, texts: list[str]) -> Test:
        field = self.field(required(element, "field"))
        if operator in ("<", "<=", ">", ">=") and field.data_type not in NUMERIC:
            raise unsupported(f"the ordering of the {field.data_type} field {field.name!r}")
        return Test(field.name, operator, tuple(typed(text, field.data_type) for text in texts))

    def formula(self, element: Element, reached: str | None = None) -> Formula:
        """`reached` is the condition under which a derived field's formula is computed."""
        match element.tag:
            case "Constant":
                return _constant(element)
            case "FieldRef":
                field = self.field(required(element, "field"))
                return _or_else(Formula(field.prepared, field.data_type), element.get("mapMissingTo"))
            case "Apply" if "mapMissingTo" not in element.attrib:
                term = self._apply(element, reached)
                if len(term.text) > MAX_FORMULA:
                    raise unsupported(f"a formula of more than {MAX_FORMULA:,} characters")
                return _or_else(term, element.get("defaultValue"))
            case tag:
                raise unsupported("mapMissingTo on <Apply>" if tag == "Apply" else f"the transformation <{tag}>")

    def _apply(self, element: Element, reached: str | None) -> Formula:
        function = required(element, "function")
        if function == "if" and len(element) in (2, 3):
            return self._choice(element, reached)
        terms = [self.formula(part, reached) for part in element]
        texts = [term.text for term in terms]
        whole = all(term.data_type == "integer" for term in terms)
        match function, texts:
            case "/", [_, _] if whole:
                raise unsupported("a division of two integers, on which PMML engines disagree")
            case "+" | "-" | "*" | "/", [left, right]:
                stops = element.get("invalidValueTreatment", "returnInvalid") == "returnInvalid"
                if function == "/" and element[1].tag != "Constant" and stops and reached:
                    by_zero = f"{reached} and {right} = 0".removeprefix("true and ")
                    self.divisions.append(f"not coalesce({by_zero}, false)")
                return Formula(f"({left} {function} {right})", "integer" if whole else "double")
            case "abs", [value]:
                return Formula(f"abs({value})", terms[0].data_type)
            case "not", [value]:
                return Formula(f"(not {value})", "boolean")
            case "and" | "or", [_, _, *_]:
                # Unlike a predicate, a function of a missing argument is missing.
                known = " and ".join(f"{text} is not null" for text in texts)
                return Formula(f"case when {known} then {f' {function} '.join(texts)} end", "boolean")
            case _, [value] if function in NULL_TESTS:
                return Formula(f"({value} {NULL_TESTS[function]})", "boolean")
            case _, [left, right] if function in COMPARISONS:
                return Formula(f"({left} {COMPARISONS[function]} {right})", "boolean")
            case _, [value, _, *_] if function in SET_TESTS:
                return Formula(f"({value} {SET_TESTS[function]} ({', '.join(texts[1:])}))", "boolean")
            case _:
                raise unsupported(f"the function {function!r} with {len(texts)} arguments")

    def _choice(self, element: Element, reached: str | None) -> Formula:
        """`if` is missing where its condition is."""
        test = self.formula(element[0], reached).text
        branches = [
            (when, self.formula(part, reached and f"{reached} and {when}"))
            for when, part in zip((test, f"not {test}"), element[1:], strict=False)
        ]
        types = {term.data_type for _, term in branches}
        text = " ".join(f"when {when} then {term.text}" for when, term in branches)
        return Formula(
            f"case {text} end", types.pop() if len(types) == 1 else "string" if "string" in types else "double"
        )


def _constant(element: Element) -> Formula:
    text = element.text or ""
    data_type = element.get("dataType") or _type_by_spelling(text)
    if element.get("missing") == "true":
        return Formula("null", element.get("dataType", "double"))
    if data_type not in (*NUMERIC, "string", "boolean"):
        raise unsupported(f"a constant of dataType {data_type}")
    return Formula(literal(typed(text, data_type)), data_type)


def _type_by_spelling(text: str) -> str:
    for data_type, read in (("integer", int), ("double", float)):
        try:
            read(text)
        except ValueError:
            continue
        return data_type
    return "string"


def _or_else(term: Formula, default: str | None) -> Formula:
    if default is None:
        return term
    return Formula(f"coalesce({term.text}, {literal(typed(default, term.data_type))})", term.data_type)
