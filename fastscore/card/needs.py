"""What cards expect of each column. From this, text files are typed, and exports assume their columns' types."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any, Literal

from fastscore.card.expressions import taken_as, uses_of
from fastscore.card.model import Card, CasesItem, ConditionItem, LevelsItem, TableItem
from fastscore.card.numbers import NUMBER, PLAIN
from fastscore.card.syntax import Name, results, walk

_TRUTHS = {"true", "false"}


@dataclass
class Need:
    number: bool = False
    levels: set[str] = field(default_factory=set)  # and the only valid values
    codes: set[str] = field(default_factory=set)  # special or missing
    quoted: set[str] = field(default_factory=set)  # in expressions
    labels: set[str] = field(default_factory=set)
    date: bool = False
    spelt: bool = False  # a function reads its characters
    verbatim: bool = False  # no other spelling of a text may stand in for it

    def add(self, other: "Need") -> None:
        for key, value in vars(other).items():
            setattr(self, key, getattr(self, key) | value)

    @property
    def texts(self) -> set[str]:
        """All that its cells may match."""
        return self.levels | self.codes | self.quoted | self.labels

    @property
    def kind(self) -> Literal["text", "boolean", "number", "date"]:
        """The likeliest type of the column, where no data can tell."""
        if self.date:
            return "date"
        if (
            self.quoted
            or self.spelt
            or not all(NUMBER.fullmatch(code) or code.lower() in _TRUTHS for code in self.codes)
        ):
            return "text"
        if all(map(PLAIN.fullmatch, self.levels)):
            return "number"
        return "boolean" if {level.lower() for level in self.levels} <= _TRUTHS else "text"


def needs_of(cards: Iterable[Card]) -> dict[str, Need]:
    """By the data's columns, with those of the cards that these depend on."""
    needs: dict[str, Need] = defaultdict(Need)
    for card in (each for last in cards for each in last.lineage):
        for name, need in own_needs(card).items():
            if name not in card.setting.outputs and name not in card.setting.literals:
                needs[card.setting.source_of(name)].add(need)
    return dict(needs)


@lru_cache(maxsize=64)
def own_needs(card: Card) -> Mapping[str, Need]:
    """By the names in one card."""
    needs = {name: Need(verbatim=card.match == "exact") for name in card.names}
    spare = Need()  # for a band's own score and points

    def note(expression: str, but: Collection[str] = ()) -> None:
        tree = card.term(expression)
        for column, texts in uses_of(tree).items():
            needs.get(column, spare).add(Need(number=not texts and column not in but, quoted=texts))
        for column in taken_as("text", tree):
            needs.get(column, spare).add(Need(verbatim=True, spelt=True))
        for column in taken_as("date", tree):
            needs.get(column, spare).date = True

    def note_value(column: str, expression: str | None, levels: Collection[str] | None, codes: Iterable[str]) -> None:
        subjects = [column]
        if expression:
            subjects = [term.column for term in results(card.term(expression)) if isinstance(term, Name)]
            note(expression, but=subjects)
        for subject in subjects:
            needs[subject].add(Need(number=levels is None, levels=set(levels or ()), codes=set(codes)))

    for name, need in needs.items():
        if rule := card.input_of(name):
            is_ranged = rule.low is not None or rule.high is not None
            need.add(Need(is_ranged, set(rule.values or ()), set(rule.missing_values), labels=set(rule.labels)))
    for test in filter(None, [card.applies, *card.band_tests]):
        note(test)
    for name, item in card.items.items():
        if isinstance(item, ConditionItem):
            note(item.when)
        elif isinstance(item, CasesItem):
            for case in item.cases:
                note(case.when)
        elif isinstance(item, TableItem):
            for column, axis in item.table.items():
                note_value(column, axis.value, [*chain(*axis.levels)] if axis.levels else None, ())
        else:
            levels = (
                [value for group in item.groups for value in group.values] if isinstance(item, LevelsItem) else None
            )
            note_value(item.column or name, item.value, levels, item.special)
    return needs


def all_texts(card: Card) -> set[str]:
    """Every level, code and text constant in the card."""
    texts: set[str] = set()
    expressions = [card.applies, *card.band_tests]
    for item in card.items.values():
        parts: list[Any] = [item, *getattr(item, "cases", ()), *getattr(item, "table", {}).values()]
        expressions += [getattr(part, key, None) for part in parts for key in ("when", "value")]
        if isinstance(item, LevelsItem):
            texts.update(item.special, *(group.values for group in item.groups))
    terms = (term for expression in filter(None, expressions) for term, _ in walk(card.term(expression)))
    return texts | {value for term in terms if isinstance(value := getattr(term, "value", None), str)}
