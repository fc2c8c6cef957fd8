"""Reading a column: which of its values are missing, which invalid, and which match a code."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from fastscore.card import Card
from fastscore.card.absence import absence
from fastscore.card.model import Input
from fastscore.errors import DataError
from fastscore.plan.build import FALSE, any_of, cast, equals, is_in, is_null, negate, null_where, surely, unless
from fastscore.plan.constants import beyond, held, number_of, numbers_of
from fastscore.plan.nodes import BOOLEAN, FLOAT, TEXT, Column, Node, Type, Unary, Value

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum, pl.Null)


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

    @cached_property
    def nullable(self) -> Node:
        return self.value if self.null_where_missing else null_where(self.missing, self.value)

    def keys(self, codes: Iterable[str]) -> list[Value]:
        """Each code as a value of this reading, or None where no value can equal it."""
        if self.value.type == TEXT:
            return list(codes)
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
        by_value = is_in(self.value, (key for key in self.keys(codes) if key is not None))
        words = (code for code in codes if number_of(code) is None or code.isalpha())
        return surely(any_of(by_value, FALSE if self.text is None else is_in(self.text, words)))


class Columns:
    """A table's columns under a card's `inputs`. Each is checked once, however many items read it."""

    def __init__(self, card: Card, schema: Mapping[str, Type]) -> None:
        self.card, self.schema = card, schema
        self._readings: dict[tuple[str, bool], Reading] = {}
        if fault := absence(f"the data for card {card.name!r}", schema, card.columns):
            raise DataError(fault)

    def type_of(self, name: str) -> Type:
        type = self.schema[name]
        return type.ext_storage() if isinstance(type, pl.BaseExtension) else type  # type: ignore[return-value]

    def is_text(self, name: str) -> bool:
        return isinstance(self.type_of(name), _TEXT_TYPES)

    def is_usable(self, name: str) -> bool:
        return self.is_text(name) or self.type_of(name).is_numeric() or self.type_of(name) == BOOLEAN

    def column(self, name: str) -> Column:
        return Column(self.schema[name], name)

    def read(self, name: str, as_number: bool) -> Reading:
        key = name, as_number and self.is_text(name)
        if key not in self._readings:
            self._readings[key] = self._read(*key)
        return self._readings[key]

    def faults(self, name: str) -> Node:
        """Whether the column's value is invalid in any of the ways that the card reads it."""
        readings = (self._readings.get((name, parse)) for parse in (False, True))
        return any_of(*(reading.invalid for reading in readings if reading))

    def _read(self, name: str, parse: bool) -> Reading:
        stored, subject = self.type_of(name), f"column {name!r}"
        if not self.is_usable(name):
            raise DataError(f"{subject} is {stored}, but numbers, Booleans or text are needed; cast it first")
        rules = self.card.input_of(name) or Input.model_construct(columns=(name,))
        value = cast(self.column(name), TEXT if self.is_text(name) else pl.Int8() if stored == BOOLEAN else stored)
        if value.type == TEXT and not parse and (rules.min is not None or rules.max is not None):
            number = self.read(name, as_number=True)
            return Reading(subject, stored, value, number.missing, number.invalid)

        text, absent, faulty = None, [is_null(value)], []
        if parse:
            text = Unary(TEXT, "trim", value)
            value = Unary(FLOAT, "parse", text)
            absent.append(equals(text, ""))
            faulty.append(is_null(value))
        if value.type.is_float():
            absent.append(Unary(BOOLEAN, "is nan", value))
            faulty.append(Unary(BOOLEAN, "is infinite", value))
        unchecked = Reading(subject, stored, value, FALSE, FALSE, text)
        if rules.missing_values:
            absent.append(unchecked.among(rules.missing_values))
        if rules.values is not None:
            faulty.append(negate(unchecked.among(rules.values)))
        faulty += [beyond(value, "<", rules.min), beyond(value, ">", rules.max)]

        # Only a null makes a test unknown, and then the value is missing, or is text that gave no number.
        missing = surely(any_of(*absent)) if parse else any_of(*absent)
        invalid = unless(any_of(*faulty), missing)
        return Reading(subject, stored, value, missing, invalid, text, null_where_missing=len(absent) == 1)
