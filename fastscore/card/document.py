"""YAML or JSON text to plain data, with the line of every value.

Only libyaml's parser is used, never its typing: a scalar stays text as typed, and the model decides where a number
is meant. So `no`, `007` and `1.10` survive, and no tag can build an object.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from fastscore.card.base import KeyPath
from fastscore.card.fields import shown
from fastscore.card.limits import MAX_ALIASED_CHARACTERS, MAX_ALIASED_VALUES, MAX_DEPTH
from fastscore.card.numbers import NUMBER, WHOLE

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)")
_UNSPACED = re.compile(r"([^:]{1,80}):([^:]{1,80})")
_FREE_FORM = {("fit", "settings"), ("fit", "items"), ("fit", "counts")}


class Unreadable(Exception):
    """Text that cannot be followed past some line."""

    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


class PastLimit(Unreadable):
    """Text that is too deep, or expands too far."""


@dataclass(slots=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    line: int
    plain: bool = False  # An unquoted scalar, which may mean null, a Boolean or a number.

    def line_of(self, place: KeyPath) -> int:
        """The line of a place, or of the nearest thing that encloses it."""
        node = self
        for step in place:
            if isinstance(node.value, dict) and step in node.value:
                node = node.value[str(step)]
            elif isinstance(node.value, list) and isinstance(step, int):
                node = node.value[step]
            else:
                break
        return node.line

    def data(self, place: tuple[str, ...] = ()) -> Any:
        if place in _FREE_FORM:
            return self._typed()
        if isinstance(self.value, dict):
            return {
                key: None if node.plain and node.value in _NULLS else node.data((*place, key)[:3])
                for key, node in self.value.items()
            }
        return [node.data(("",)) for node in self.value] if isinstance(self.value, list) else self.value

    def _typed(self) -> Any:
        """The types of YAML 1.2, for the statistics of a fit, whose keys the model does not know."""
        if isinstance(self.value, dict):
            return {key: node._typed() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node._typed() for node in self.value]
        if not self.plain:
            return self.value
        if NUMBER.fullmatch(self.value):
            return int(self.value) if WHOLE.fullmatch(self.value) else float(self.value)
        return None if self.value in _NULLS else _BOOLEANS.get(self.value, self.value)


@dataclass
class _Extent:
    """How much a node holds once its aliases are expanded."""

    values: int = 0
    characters: int = 0
    depth: int = 0


@dataclass
class Reader:
    """Builds nodes from the parser's events, counting as it goes so that a limit stops it at once."""

    parser: Any
    faults: list[tuple[int, str]] = field(default_factory=list)
    _anchors: dict[str, tuple[Node, _Extent]] = field(default_factory=dict)
    _read: _Extent = field(default_factory=_Extent)
    _aliased: _Extent = field(default_factory=_Extent)

    def documents(self) -> list[Node]:
        found = []
        while event := self.parser.get_event():
            if isinstance(event, yaml.DocumentStartEvent):
                found.append(self._node(self.parser.get_event(), 1))
        return [node for node in found if node.value != ""]

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, line, depth)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            raise Unreadable(line, f"{shown(event.tag)} is a YAML tag; put text that starts with ! in quotes")
        read = self._read
        values, characters, deepest = read.values, read.characters, read.depth
        read.values, read.depth = values + 1, depth
        if isinstance(event, yaml.ScalarEvent):
            read.characters += len(event.value)
            node = Node(event.value, line, plain=not event.style and event.tag != "tag:yaml.org,2002:str")
        elif depth > MAX_DEPTH:
            raise too_deep(line)
        elif isinstance(event, yaml.SequenceStartEvent):
            members = []
            while not isinstance(member := self.parser.get_event(), yaml.SequenceEndEvent):
                members.append(self._node(member, depth + 1))
            node = Node(members, line)
        else:
            node = Node(self._mapping(depth + 1), line)
        if event.anchor:
            self._anchors[event.anchor] = (
                node,
                _Extent(read.values - values, read.characters - characters, read.depth - depth),
            )
        read.depth = max(read.depth, deepest)
        return node

    def _mapping(self, depth: int) -> dict[str, Node]:
        pairs: dict[str, Node] = {}
        merged: set[str] = set()
        while not isinstance(event := self.parser.get_event(), yaml.MappingEndEvent):
            key, node = self._node(event, depth), self._node(self.parser.get_event(), depth)
            if not isinstance(key.value, str):
                raise Unreadable(key.line, "a key must be text; put one that starts with [ or { in quotes")
            if key.plain and key.value == "<<":
                for source in node.value if isinstance(node.value, list) else [node]:
                    if not isinstance(source.value, dict):
                        raise Unreadable(key.line, "<< merges only mappings")
                    fresh = {name: member for name, member in source.value.items() if name not in pairs}
                    pairs |= fresh
                    merged |= fresh.keys()
            elif key.value in pairs and key.value not in merged:
                first = pairs[key.value].line
                self.faults.append((key.line, f"the key {shown(key.value)} is repeated; it is also on line {first}"))
            elif key.plain and node.value == "" and (pair := _UNSPACED.fullmatch(key.value)):
                self.faults.append((key.line, f"put a space after the colon: {pair[1]}: {pair[2]}"))
            else:
                node.line = key.line
                pairs[key.value] = node
                merged.discard(key.value)
        return pairs

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if name not in self._anchors:
            raise Unreadable(line, f"*{name} names no finished anchor; put text that starts with * in quotes")
        node, extent = self._anchors[name]
        for total in (self._read, self._aliased):
            total.values += extent.values
            total.characters += extent.characters
            total.depth = max(total.depth, depth + extent.depth)
        if self._aliased.values > MAX_ALIASED_VALUES or self._aliased.characters > MAX_ALIASED_CHARACTERS:
            limit = f"{MAX_ALIASED_VALUES:,} values or {MAX_ALIASED_CHARACTERS:,} characters"
            raise PastLimit(line, f"aliases expand past the limit of {limit}; use fewer of them")
        if depth + extent.depth - 1 > MAX_DEPTH:
            raise too_deep(line)
        return Node(node.value, line, node.plain)


def too_deep(line: int) -> Unreadable:
    return PastLimit(line, f"lists and mappings nest past the limit of {MAX_DEPTH} levels")
