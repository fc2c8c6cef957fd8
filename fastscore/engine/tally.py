"""Counts as plain nested mappings without the items' zeros, which are cheap to make and to keep for every file."""

from collections.abc import Iterable
from typing import Any, TypeAlias

Tally: TypeAlias = dict[str, Any]  # card name -> {rows, scored, missing, invalid, other, items: {name: {...}}}


def total(tallies: Iterable[Tally]) -> Tally:
    whole: Tally = {}
    for tally in tallies:
        _add(whole, tally)
    return whole


def _add(whole: Tally, more: Tally) -> None:
    for key, value in more.items():
        if type(value) is dict:
            _add(whole.setdefault(key, {}), value)
        else:
            whole[key] = whole.get(key, 0) + value
