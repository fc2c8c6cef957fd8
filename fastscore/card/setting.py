"""What the names in a card stand for, beyond the data's columns of those names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from fastscore.card.base import suggestion
from fastscore.card.numbers import date_of, decimal_of
from fastscore.card.syntax import Literal
from fastscore.errors import UsageError

if TYPE_CHECKING:
    from fastscore.card.model import Card


@dataclass(frozen=True)
class Setting:
    earlier: tuple[Card, ...] = ()  # those whose outputs are read
    constants: tuple[tuple[str, str], ...] = ()  # as typed
    sources: tuple[tuple[str, str], ...] = ()  # a name, and the data's for it

    @cached_property
    def outputs(self) -> dict[str, tuple[Card, str]]:
        return {f"{card.name}_{output}": (card, output) for card in self.earlier for output in card.outputs}

    @cached_property
    def literals(self) -> dict[str, Literal]:
        return {name: _literal(text) for name, text in self.constants}

    def source_of(self, name: str) -> str:
        """A renamed struct takes its fields along."""
        for own, source in self.sources:
            if name == own or name.startswith(f"{own}."):
                return source + name.removeprefix(own)
        return name


def linked(cards: Sequence[Card]) -> tuple[Card, ...]:
    """Each card, tied to the earlier ones whose outputs it reads."""
    done: dict[str, Card] = {}
    for card in cards:
        known = {each.name: each for each in card.setting.earlier} | done
        read = tuple(each for each in known.values() if card.reads(each))
        done[card.name] = card if read == card.setting.earlier else card.within(replace(card.setting, earlier=read))
    return tuple(done.values())


def bound(cards: Sequence[Card], options: Mapping[str, Any]) -> tuple[Card, ...]:
    """The cards under the options `constants` and `rename`."""
    constants, rename = (_mapping(options, key) for key in ("constants", "rename"))
    if not constants and not rename:
        return tuple(cards)
    names = {name for card in cards for each in card.lineage for name in each.names}
    for name in constants.keys() - names:
        raise UsageError(f"--constant names {name!r}, which no card reads{suggestion(name, sorted(names)[:100])}")
    if len(set(rename.values())) < len(rename):
        raise UsageError("--rename gives two columns the same name; give each its own")
    sources = tuple((new, old) for old, new in rename.items())
    return tuple(_bound(card, tuple(constants.items()), sources) for card in cards)


def source_of(name: Any, options: Mapping[str, Any]) -> Any:
    """The data's name for a column that an option names."""
    return next((old for old, new in _mapping(options, "rename").items() if new == name), name)


@lru_cache(maxsize=64)
def _bound(card: Card, constants: tuple[tuple[str, str], ...], sources: tuple[tuple[str, str], ...]) -> Card:
    earlier = tuple(_bound(each, constants, sources) for each in card.setting.earlier)
    return card.within(Setting(earlier, constants, sources))


def _mapping(options: Mapping[str, Any], key: str) -> dict[str, str]:
    given = options.get(key) or {}
    if not isinstance(given, Mapping):
        example = "{'as_of': '2027-01-31'}" if key == "constants" else "{'Annual income': 'income'}"
        raise UsageError(f"{key} takes a dict, such as {key}={example}")
    for name, value in given.items():
        if value is None or value != value or (isinstance(value, datetime) and value.tzinfo):
            raise UsageError(f"{key}: {name!r} is {value}; give a number, text, a date, or a time without a zone")
    return {str(name): str(value).lower() if isinstance(value, bool) else str(value) for name, value in given.items()}


def _literal(text: str) -> Literal:
    """A number with a leading zero is a code."""
    is_code = text[:1] == "0" and text[1:2].isdigit()
    number: Decimal | None = None if is_code else decimal_of(text)
    values: list[Decimal | date | bool | None] = [number, date_of(text), {"true": True, "false": False}.get(text)]
    return Literal(next((value for value in values if value is not None), text))
