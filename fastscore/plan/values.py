"""Reading a column: which of its values are missing, which invalid, and which match a code."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from fastscore.card import Card
from fastscore.card.absence import absence, roots_of
from fastscore.card.base import suggestion
from fastscore.card.model import Input
from fastscore.card.needs import all_texts, own_needs
from fastscore.card.numbers import date_of
from fastscore.card.syntax import Name, Term
from fastscore.errors import ColumnError, DataError
from fastscore.plan.build import FALSE, any_of, cast, equals, is_in, is_null, negate, null_where, surely, unless
from fastscore.plan.constants import beyond, held, number_of, numbers_of
from fastscore.plan.dates import Part, Stored, Written, part_of
from fastscore.plan.labels import labelled
from fastscore.plan.nodes import BOOLEAN, FLOAT, TEXT, Column, Node, Type, Unary, Value
from fastscore.plan.spelling import Spellings

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum, pl.Null)
_NO_RULES = Input.model_construct(columns=())


@dataclass(frozen=True, eq=False)
class Reading:
    """Values as an item sees them. `missing` and `invalid` are never null, and never both true."""

    subject: str  # for messages
    stored: Type
    value: Node  # text or a number; means nothing where missing
    missing: Node
    invalid: Node
    text: Node | None = None  # the spelling of numbers that were stored as text
    null_where_missing: bool = False
    spellings: Spellings = field(default_factory=Spellings)
    rules: Input | None = None

    def unlabelled(self, code: str) -> str:
        """The number that a label stands for, or else the code itself."""
        return str(self.rules.labels.get(code, code)) if self.rules else code

    @cached_property
    def nullable(self) -> Node:
        return self.value if self.null_where_missing else null_where(self.missing, self.value)

    def keys(self, codes: Iterable[str]) -> list[Value]:
        """Each code as a value of this reading, or None where no value can equal it."""
        if self.value.type == TEXT:
            return list(codes)
        codes = list(map(self.unlabelled, codes))
        if self.rules and self.rules.labels:  # words, such as Refused, are for the same answers stored as text
            return [None if (number := number_of(code)) is None else held(number, self.value.type) for code in codes]
        numbers = numbers_of(codes, self.subject, self.stored) if self.text is None else map(number_of, codes)
        return [None if number is None else held(number, self.value.type) for number in numbers]

    def distinct_keys(self, codes: Iterable[str]) -> dict[Value, str]:
        found: dict[Value, str] = {}
        codes = list(codes)
        for key, code in zip(self.keys(codes), codes, strict=True):
            if key is not None and found.setdefault(key, code) != code:
                raise DataError(
                    f"{self.subject} is {self.stored}, where {found[key]!r} and {code!r} are the same value; "
                    "list one of them, or store it as text"
                )
        return found

    def among(self, codes: Iterable[str]) -> Node:
        """Whether the value is one of the codes; never null."""
        codes = list(codes)
        by_value = self.spellings.among(self.value, (key for key in self.keys(codes) if key is not None))
        words = (code for code in codes if number_of(code) is None or code.isalpha())
        return surely(any_of(by_value, FALSE if self.text is None else self.spellings.among(self.text, words)))


def located(name: str, schema: Mapping[str, Type]) -> Column:
    """The column of this name, or else the field of a struct."""
    if name in schema:
        return Column(schema[name], name)
    root = next(root for root in roots_of(name) if root in schema)
    type, fields, rest = schema[root], list[str](), name.removeprefix(f"{root}.")
    while rest:
        known = dict(type.to_schema()) if isinstance(type, pl.Struct) else {}
        step = next((each for each in (rest, *roots_of(rest)) if each in known), None)
        if step is None:
            hint = suggestion(rest, known) or "; correct the name"
            raise ColumnError(f"there is no column {name!r}, and {'.'.join([root, *fields])!r} has no such field{hint}")
        type, rest = known[step], rest[len(step) + 1 :]  # type: ignore[assignment]
        fields.append(step)
    return Column(type, root, tuple(fields))


class Columns:
    """What a card's names stand for, under its `inputs`. Each is checked once, however many items read it."""

    def __init__(self, card: Card, schema: Mapping[str, Type], earlier: Mapping[str, tuple[Node, Node]] = {}) -> None:
        """`earlier` holds other cards' outputs, each with the test for its being invalid."""
        self.card, self.schema, self._earlier = card, schema, earlier
        self._readings: dict[tuple[str, bool], Reading] = {}
        self._dates: dict[tuple[str, str | None], Stored | Written] = {}
        if fault := absence(f"the data for card {card.name!r}", schema, card.columns):
            raise DataError(fault)
        self._needs = own_needs(card)

    def term(self, expression: str) -> Term:
        return self.card.term(expression)

    def type_of(self, name: str) -> Type:
        type = self.column(name).type
        return type.ext_storage() if isinstance(type, pl.BaseExtension) else type  # type: ignore[return-value]

    def is_text(self, name: str) -> bool:
        return self._holds_text(name) and not self._rules(name).labels

    def is_date(self, name: str) -> bool:
        return self.type_of(name) in (pl.Date, pl.Datetime) or (self._holds_text(name) and self._needs[name].date)

    def has_codes(self, name: str) -> bool:
        return self.is_date(name) and bool(self._rules(name).missing_values)

    def is_usable(self, name: str) -> bool:
        return self._holds_text(name) or self.type_of(name).is_numeric() or self.type_of(name) == BOOLEAN

    def column(self, name: str) -> Node:
        return (
            self._earlier[name][0] if name in self._earlier else located(self.card.setting.source_of(name), self.schema)
        )

    def spellings(self, term: Term) -> Spellings:
        """A calculated text might be matched against any of the card's."""
        if self.card.match == "exact":
            return Spellings()
        return Spellings(self._needs[term.column].texts if isinstance(term, Name) else self._all_texts)

    def read(self, name: str, as_number: bool) -> Reading:
        key = name, as_number and self.is_text(name)
        if key not in self._readings:
            reading = self._read(*key)
            if name in self._earlier and (spoilt := self._earlier[name][1]) is not FALSE:
                missing, invalid = unless(reading.missing, spoilt), any_of(reading.invalid, spoilt)
                reading = replace(reading, missing=missing, invalid=invalid)
            self._readings[key] = reading
        return self._readings[key]

    def date_part(self, name: str, part: Part, zone: str | None) -> tuple[Node, Node]:
        """The part, and whether the date is invalid."""
        rules = self._rules(name)
        if not (self.is_date(name) or self._holds_text(name)):
            raise DataError(f"column {name!r} is {self.type_of(name)}, but a date is needed; cast it first")
        if rules.low is not None or rules.high is not None or rules.values:
            raise DataError(f"column {name!r} holds dates, so its `inputs` can only list missing_values")
        if (name, zone) not in self._dates:
            as_text = self._holds_text(name) and self.read(name, as_number=False)
            self._dates[name, zone] = Written(as_text.nullable) if as_text else Stored(self.column(name), zone)
        dates = self._dates[name, zone]
        codes = [float(part_of(day, "days")) for day in map(date_of, rules.missing_values) if day]
        return null_where(is_in(dates.part("days"), codes) if codes else FALSE, dates.part(part)), dates.invalid

    @cached_property
    def _all_texts(self) -> set[str]:
        return all_texts(self.card)

    def _holds_text(self, name: str) -> bool:
        return isinstance(self.type_of(name), _TEXT_TYPES)

    def _rules(self, name: str) -> Input:
        return self.card.input_of(name) or _NO_RULES

    def faults(self, name: str) -> Node:
        """Whether the column's value is invalid in any of the ways that the card reads it."""
        readings = (self._readings.get((name, parse)) for parse in (False, True))
        dates = (dates.invalid for (own, _), dates in self._dates.items() if own == name)
        return any_of(*(reading.invalid for reading in readings if reading), *dates)

    def _read(self, name: str, parse: bool) -> Reading:
        stored, subject = self.type_of(name), f"column {name!r}"
        if not self.is_usable(name):
            remedy = "use years_between(a, b), year(a) or the like" if self.is_date(name) else "cast it first"
            raise DataError(f"{subject} is {stored}, but numbers, Booleans or text are needed; {remedy}")
        rules, spellings = self._rules(name), self.spellings(Name(name))
        value = cast(self.column(name), TEXT if self._holds_text(name) else pl.Int8() if stored == BOOLEAN else stored)
        if value.type == TEXT and rules.labels:
            number, missing, invalid = labelled(value, rules, spellings, self._needs[name].codes)
            return Reading(subject, number.type, number, missing, invalid, rules=rules)
        if value.type == TEXT and not parse and (rules.min is not None or rules.max is not None):
            parsed = self.read(name, as_number=True)
            return Reading(subject, stored, value, parsed.missing, parsed.invalid, spellings=spellings)

        text, absent, faulty = None, [is_null(value)], []
        if parse:
            text = Unary(TEXT, "trim", value)
            value = Unary(FLOAT, "parse", text)
            absent.append(equals(text, ""))
            faulty.append(is_null(value))
        if value.type.is_float() and (parse or name not in self._earlier):
            absent.append(Unary(BOOLEAN, "is nan", value))
            faulty.append(Unary(BOOLEAN, "is infinite", value))
        unchecked = Reading(subject, stored, value, FALSE, FALSE, text, spellings=spellings, rules=rules)
        if rules.missing_values:
            absent.append(unchecked.among(rules.missing_values))
        if rules.values is not None:
            faulty.append(negate(unchecked.among(rules.values)))
        faulty += [beyond(value, "<", rules.low), beyond(value, ">", rules.high)]

        # Only a null makes a test unknown, and then the value is missing, or is text that gave no number.
        missing = surely(any_of(*absent)) if parse else any_of(*absent)
        invalid = unless(any_of(*faulty), missing)
        return Reading(subject, stored, value, missing, invalid, text, len(absent) == 1, spellings, rules)
