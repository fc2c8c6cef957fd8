"""The card: a sum of coded items. Attributes are the keys of the file."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property
from os import PathLike
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, PrivateAttr, ValidationError

from fastscore.card import coherence
from fastscore.card.base import Fault, Section, card_error, faults_in
from fastscore.card.expressions import parse
from fastscore.card.fields import AnyCase, Condition, FilledPairs, Many, Name, Number, Text, to_number
from fastscore.card.items import (
    Case,
    CasesItem,
    ConditionItem,
    CutsItem,
    Item,
    LevelGroup,
    LevelsItem,
    LinearItem,
    TableItem,
    columns_in,
    to_item,
)
from fastscore.card.provenance import Fit
from fastscore.card.sections import BandCase, Bands, CaseBands, CutBands, Input, Prediction, Total, to_bands
from fastscore.card.setting import Setting
from fastscore.card.syntax import Term, substituted
from fastscore.card.writing import save_all
from fastscore.display import Shown
from fastscore.errors import listed

__all__ = [
    "BandCase",
    "Card",
    "Case",
    "CaseBands",
    "CasesItem",
    "ConditionItem",
    "CutBands",
    "CutsItem",
    "Fit",
    "Input",
    "Item",
    "LevelGroup",
    "LevelsItem",
    "LinearItem",
    "Prediction",
    "TableItem",
    "Total",
]


class Card(Section, Shown):
    """A scoring model: items that each earn points, and how the points become a score."""

    version: Annotated[Literal[1], BeforeValidator(to_number)] = Field(description="The format's version.")
    name: Name = Field(description="Picks the card in FILE:NAME, and prefixes its columns beside other cards.")
    description: Text | None = Field(default=None, description="A note for people.")
    applies: Condition | None = Field(default=None, description="The rows that the card is for. Unset: all.")
    match: Annotated[Literal["loose", "exact"], AnyCase] = Field(
        default="loose", description="loose lets text match despite letter case and outer spaces, if one level fits."
    )
    inputs: Many[Input] = Field(default=(), description="What the data may hold; checked before any item.")
    items: FilledPairs[Name, Annotated[Item, PlainValidator(to_item, json_schema_input_type=Item)]] = Field(
        description="The items by name. Their order breaks ties."
    )
    intercept: Number = Field(default=0, description="Added to the items' total.")
    total: Total = Field(default_factory=Total)
    bands: Annotated[Bands, PlainValidator(to_bands, json_schema_input_type=Bands)] | None = None
    prediction: Prediction | None = None
    reasons: Annotated[Literal["below", "above"], AnyCase] | None = Field(
        None, description="The side of the baseline that needs a reason."
    )
    fit: Fit | None = None
    _setting: Setting = PrivateAttr(default_factory=Setting)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Build a card from plain data with the keys of a card file. A CardError lists every fault."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise card_error("The card", [str(fault) for fault in faults_in(error)]) from None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the card, as JSON if the path ends in .json and else as YAML. The file is replaced atomically.

        The cards whose outputs it reads are written before it.
        """
        save_all(self.lineage, path)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A checked copy with some keys replaced. Pydantic's own would carry over the cached hash."""
        return self.from_dict(self._keys() | dict(update or {})).within(self.setting)

    def within(self, setting: Setting) -> Self:
        copy = self.model_construct(**self._keys())
        copy._setting = setting
        return copy

    def _keys(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in Card.model_fields}

    @cached_property
    def setting(self) -> Setting:
        return self._setting

    @property
    def lineage(self) -> list["Card"]:
        """Every card that it depends on, then itself."""
        return [*{each.name: each for card in self.setting.earlier for each in card.lineage}.values(), self]

    @cached_property
    def outputs(self) -> tuple[str, ...]:
        """Those that a later card may read."""
        optional = ["band"] * bool(self.bands) + ["prediction"] * bool(self.prediction)
        return "score", "unscored", *optional, *(f"points_{name}" for name in self.items)

    def reads(self, other: "Card") -> bool:
        prefix = f"{other.name}_"
        return any(name.startswith(prefix) and name.removeprefix(prefix) in other.outputs for name in self.names)

    def term(self, expression: str) -> Term:
        """The tree of one of its expressions, with the constants in their places."""
        return substituted(parse(expression), self.setting.literals) if self.setting.constants else parse(expression)

    @property
    def band_tests(self) -> list[str]:
        return [case.when for case in self.bands.cases] if isinstance(self.bands, CaseBands) else []

    def is_result(self, name: str) -> bool:
        """Whether a band's case means one of the card's own outputs by this name."""
        return name in self.outputs and name not in ("unscored", "band")

    def item_columns(self, name: str) -> tuple[str, ...]:
        """The names that one item reads."""
        return self.items[name].columns_read(name)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every name that the card reads, in order of first use."""
        names = [*columns_in(*filter(None, [self.applies]))]
        names += [column for name in self.items for column in self.item_columns(name)]
        names += [name for name in columns_in(*self.band_tests) if not self.is_result(name)]
        return tuple(dict.fromkeys(names))

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Every column of the data that the card needs."""
        return self.columns_behind(self.names)

    def columns_behind(self, names: Iterable[str]) -> tuple[str, ...]:
        setting, columns = self.setting, list[str]()
        for name in names:
            if name in setting.outputs:
                columns += setting.outputs[name][0].columns
            elif name not in setting.literals:
                columns.append(setting.source_of(name))
        return tuple(dict.fromkeys(columns))

    @property
    def band_labels(self) -> list[str]:
        """Each band once, in the card's order."""
        if isinstance(self.bands, CaseBands):
            labels = [*(case.label for case in self.bands.cases), self.bands.other_label]
            return list(dict.fromkeys(label for label in labels if label is not None))
        return list(dict.fromkeys(self.bands.labels if self.bands else ()))

    def input_of(self, column: str) -> Input | None:
        return self._inputs.get(column)

    @cached_property
    def _inputs(self) -> dict[str, Input]:
        return {column: rule for rule in self.inputs for column in rule.columns}

    @cached_property
    def rules_hash(self) -> str:
        """A hash of all that decides an output: not of the name, the descriptions or the fit."""
        return self._hash_without({"name", "description", "fit"})

    @cached_property
    def score_hash(self) -> str:
        """A hash of all that decides bins, points and the score: not of bands, the prediction or reasons either."""
        reasons = {"reasons", "reason", "missing_reason", "other_reason", "special_reasons", "baseline"}
        return self._hash_without({"name", "description", "fit", "bands", "prediction", *reasons})

    def _hash_without(self, keys: Set[str]) -> str:
        def without(section: dict[str, Any]) -> dict[str, Any]:
            return {key: value for key, value in section.items() if key not in keys}

        rules = without(self.to_dict())
        rules["items"] = {name: without(item) for name, item in rules["items"].items()}
        if self.setting.earlier:
            rules["earlier"] = {card.name: card.rules_hash for card in self.setting.earlier}
        return hashlib.sha256(json.dumps(rules).encode()).hexdigest()[:32]

    @property
    def edited(self) -> bool:
        """Whether the card was fitted, and its rules have changed since."""
        return self.fit is not None and self.fit.rules_hash not in (None, self.rules_hash)

    @property
    def training_counts(self) -> Mapping[str, Any] | None:
        """The fit's counts, unless the bins have been edited since."""
        if self.fit is None or not self.fit.counts:
            return None
        is_current = self.rules_hash == self.fit.rules_hash or self.score_hash == self.fit.counts.get("score_hash")
        return self.fit.counts if is_current else None

    def __repr__(self) -> str:
        return f"<Card {self.name}: {listed(list(self.items), 8)}>"

    __str__ = __repr__

    def __hash__(self) -> int:
        return hash((self.name, tuple(self.items)))

    def __eq__(self, other: object) -> bool:
        # Equal dicts may differ in order, but the order of items breaks ties.
        return self is other or (isinstance(other, Card) and self._identity() == other._identity())

    def _identity(self) -> tuple[object, ...]:
        return (
            self.rules_hash,
            self.name,
            self.description,
            [item.description for item in self.items.values()],
            self.fit,
            self.setting,
        )

    def _faults(self) -> Iterator[Fault]:
        return coherence.faults(self.items, dict(enumerate(self.inputs)), self.total, self.bands, self.applies)

    @classmethod
    def _further_faults(cls, data: Mapping[Any, Any], found: list[Fault]) -> Iterator[Fault]:
        return coherence.faults_of_sound_parts(data)
