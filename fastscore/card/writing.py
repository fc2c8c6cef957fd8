"""Cards to files that read well, diff well and load back equal."""

import json
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from fastscore.card.base import Section
from fastscore.card.limits import MAX_BYTES
from fastscore.errors import CardError
from fastscore.saving import write_file

_WIDTH = 100
# Text that any YAML reader, of version 1.1 or 1.2, might take for something else.
_LOOKS_TYPED = re.compile(r"[-+.]*[0-9][-+.:_0-9a-fA-FxXoO]*")


class _Dumper(yaml.CSafeDumper):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, text: str) -> yaml.ScalarNode:
        style = '"' if _LOOKS_TYPED.fullmatch(text) or not text.isprintable() else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_dict(self, pairs: Any) -> yaml.MappingNode:
        # Expressions read best on lines of their own, where they rarely need quotes.
        inline = _fits_a_line(pairs) and not pairs.keys() & {"when", "value", "version", "table"}
        return self.represent_mapping("tag:yaml.org,2002:map", pairs, inline)

    def represent_list(self, members: Any) -> yaml.SequenceNode:
        return self.represent_sequence("tag:yaml.org,2002:seq", members, _are_scalars(members))


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(dict, _Dumper.represent_dict)
_Dumper.add_representer(list, _Dumper.represent_list)


def _are_scalars(values: Iterable[Any]) -> bool:
    return not any(isinstance(value, dict | list) for value in values)


def _fits_a_line(pairs: dict[str, Any]) -> bool:
    flat = all(_are_scalars(value if isinstance(value, list) else [value]) for value in pairs.values())
    return flat and len(repr(pairs)) <= _WIDTH - 20


def to_yaml(cards: Iterable[Section]) -> str:
    documents = [card.to_dict() for card in cards]
    return str(yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_WIDTH + 20))


def to_json(cards: Iterable[Section]) -> str:
    documents = [card.to_dict() for card in cards]
    return json.dumps(documents[0] if len(documents) == 1 else documents, indent=2, ensure_ascii=False) + "\n"


def content_of(cards: Iterable[Section], path: str | PathLike[str]) -> bytes:
    return (to_json(cards) if Path(path).suffix.lower() == ".json" else to_yaml(cards)).encode()


def save_all(cards: Iterable[Section], path: str | PathLike[str]) -> None:
    """Write cards to one file, which appears whole or not at all."""
    content = content_of(cards, path)
    if len(content) > MAX_BYTES:
        raise CardError(f"{path} would pass the limit of {MAX_BYTES >> 20} MiB for a card file; use fewer levels")
    write_file(path, content, overwrite=True)
