"""Pieces of a card's text that fitting and every importer write the same way."""

from collections.abc import Sequence
from typing import Any


def tidy(number: Any) -> int | float:
    """A plain Python number, whole where it can be."""
    value = float(number)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def levels_entry(groups: Sequence[tuple[Sequence[Any], float]]) -> Any:
    """The short form where every bin has one level, else the long form."""
    if all(len(values) == 1 for values, _ in groups):
        return {values[0]: points for values, points in groups}
    return [{"values": list(values), "points": points} for values, points in groups]
