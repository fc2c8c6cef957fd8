"""What cards expect of each column. From this, text files are typed, and exports assume their columns' types."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from fastscore.card.expressions import parse, uses_of
from fastscore.card.model import Card, CasesItem, ConditionItem, LevelsItem
from fastscore.card.numbers import NUMBER, PLAIN
from fastscore.card.syntax import Name, results

_TRUTHS = {"true", "false"}


@dataclass
class Need:
    number: bool = False
    levels: set[str] = field(default_factory=set)  # and the only valid values
    codes: set[str] = field(default_factory=set)  # special or missing
    quoted: set[str] = field(default_factory=set)  # in expressions

    @property
    def texts(self) -> set[str]:
        """All that its cells may match."""
        return self.levels | self.codes | self.quoted

    @property
    def kind(self) -> Literal["text", "boolean", "number"]:
        """The likeliest type of the column, where no data can tell."""
        if self.quoted or not all(NUMBER.fullmatch(code) or code.lower() in _TRUTHS for code in self.codes):
            return "text"
        if all(map(PLAIN.fullmatch, self.levels)):
            return "number"
        return "boolean" if {level.lower() for level in self.levels} <= _TRUTHS else "text"


def needs_of(cards: Iterable[Card]) -> dict[str, Need]:
    needs: dict[str, Need] = defaultdict(Need)

    def note(expression: str, but: Iterable[str] = ()) -> None:
        for column, texts in uses_of(expression).items():
            needs[column].quoted |= texts
            needs[column].number |= not texts and column not in but

    for card in cards:
        for column in card.columns:
            need = needs[column]
            if rule := card.input_of(column):
                need.levels.update(rule.values or ())
                need.codes.update(rule.missing_values)
                need.number |= rule.min is not None or rule.max is not None
        for name, item in card.items.items():
            if isinstance(item, ConditionItem):
                note(item.when)
            elif isinstance(item, CasesItem):
                for case in item.cases:
                    note(case.when)
            else:
                subjects = list(card.item_columns(name))
                if item.value:
                    subjects = [term.column for term in results(parse(item.value)) if isinstance(term, Name)]
                    note(item.value, but=subjects)
                for column in subjects:
                    needs[column].codes.update(item.special)
                    if isinstance(item, LevelsItem):
                        needs[column].levels.update(value for group in item.groups for value in group.values)
                    else:
                        needs[column].number = True
    return dict(needs)
