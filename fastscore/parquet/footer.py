"""A file's footer: its columns, their types, and where their chunks lie."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from fastscore.parquet.structs import FOOTER, FOOTER_WITHOUT_CHUNKS, MalformedError, Spec, Struct

MAGIC = b"PAR1"
NEW_TYPE = "a new type"
INT96, FIXED_LENGTH = 3, 7  # physical types
_DECIMAL = 5  # a converted type, as are these
_SPECIAL_CONVERTED = {4: "ENUM", 7: "TIME", 8: "TIME", 19: "JSON", 20: "BSON", 21: "INTERVAL"}
_ORDINARY_LOGICAL = {"STRING", "MAP", "LIST", "DECIMAL", "DATE", "TIMESTAMP", "INTEGER", "UNKNOWN", "FLOAT16"}
_USUAL_FOOTER = 64 << 10


class Stored(Protocol):
    """A file on a disk or in a bucket."""

    size: int
    block: int  # how many bytes are best read at once

    def read(self, start: int, length: int) -> bytes: ...


@dataclass
class InMemory:
    data: bytes
    block: int = 1 << 30

    def __post_init__(self) -> None:
        self.size = len(self.data)

    def read(self, start: int, length: int) -> bytes:
        return self.data[start : start + length]


@dataclass(frozen=True)
class Column:
    """A top-level column. A nested one has several elements, and a chunk in each row group for each leaf."""

    elements: Sequence[Struct]
    leaves: range

    @property
    def special_types(self) -> frozenset[str]:
        """The names of the types in it that Polars would write as others."""
        return frozenset(filter(None, map(_special_type, self.elements)))


class Footer:
    def __init__(self, data: bytes, spec: Spec = FOOTER) -> None:
        self.fields, self.length = spec.read(data)
        if not self.fields.schema or self.fields.row_groups is None:
            raise MalformedError("its metadata is damaged")

    @cached_property
    def row_groups(self) -> list[Struct]:
        """Those that hold rows."""
        return [group for group in self.fields.row_groups if group.rows]

    @property
    def rows(self) -> int:
        """By the row groups, since some writers put another number in the footer's own field."""
        return sum(group.rows for group in self.row_groups)

    @cached_property
    def key_values(self) -> dict[str, bytes]:
        return {pair.key.decode(errors="replace"): pair.value or b"" for pair in self.fields.key_values or ()}

    @cached_property
    def columns(self) -> dict[str, Column]:
        columns, leaves = {}, 0
        elements: list[Struct] = []
        unread = 1
        for element in self.fields.schema[1:]:
            elements.append(element)
            unread += (element.children or 0) - 1
            if not unread:
                count = sum(each.type is not None and not each.children for each in elements)
                columns[elements[0].name.decode(errors="replace")] = Column(elements, range(leaves, leaves + count))
                elements, unread, leaves = [], 1, leaves + count
        return columns

    def chunks(self, group: Struct, names: Collection[str] | None) -> Iterator[tuple[str, Struct]]:
        """The metadata of each chunk of these columns (default: all) in one row group, with its column's name."""
        for name, column in self.columns.items():
            if names is None or name in names:
                yield from ((name, group.chunks[leaf].metadata) for leaf in column.leaves)


def footer_bytes(file: Stored) -> bytes:
    tail = file.read(max(file.size - _USUAL_FOOTER, 0), min(file.size, _USUAL_FOOTER))
    length = int.from_bytes(tail[-8:-4], "little")
    if not tail.endswith(MAGIC) or length + 12 > file.size:
        raise MalformedError("it is encrypted" if tail.endswith(b"PARE") else "it does not end as a Parquet file does")
    return tail[-8 - length : -8] if length + 8 <= len(tail) else file.read(file.size - 8 - length, length)


def whole_footer(data: bytes, spec: Spec = FOOTER) -> tuple[Footer, Spec]:
    """The footer with the fields that `spec` does not know, and a spec that writes them back."""
    footer = Footer(data, spec)
    if len(spec.write(footer.fields)) == footer.length:
        return footer, spec
    spec = spec.including(data)
    return Footer(data, spec), spec


def ending(fields: Struct, key_values: Mapping[str, bytes], spec: Spec = FOOTER) -> bytes:
    """All that follows a file's last page."""
    return _closed(spec.write(fields.but(key_values=_pairs(key_values) or None)))


def without_rows(footer: bytes, key_values: Mapping[str, bytes]) -> bytes:
    """A whole file with this footer's schema and entries, these further entries, and no rows."""
    model, spec = Footer(footer, FOOTER_WITHOUT_CHUNKS), FOOTER
    if any(NEW_TYPE in column.special_types for column in model.columns.values()):
        model, spec = whole_footer(footer)
    return MAGIC + ending(model.fields.but(rows=0, row_groups=[]), {**model.key_values, **key_values}, spec)


def edit_footer(path: Path, edit: Callable[[Struct], Struct]) -> None:
    with path.open("r+b") as file:
        file.seek(-8, os.SEEK_END)
        length = int.from_bytes(file.read(4), "little")
        start = file.seek(-8 - length, os.SEEK_END)
        footer, spec = whole_footer(file.read(length))
        file.seek(start)
        file.write(_closed(spec.write(edit(footer.fields))))
        file.truncate()


def add_key_values(path: Path, key_values: Mapping[str, bytes]) -> None:
    edit_footer(path, lambda fields: fields.but(key_values=[*(fields.key_values or ()), *_pairs(key_values)]))


def _pairs(key_values: Mapping[str, bytes]) -> list[Struct]:
    return [Struct(key=key.encode(), value=value) for key, value in key_values.items()]


def _closed(footer: bytes) -> bytes:
    return footer + len(footer).to_bytes(4, "little") + MAGIC


def span_of(chunk: Struct) -> tuple[int, int]:
    """The start and length of a chunk's pages. Some writers give an absent dictionary the offset 0."""
    dictionary, data = chunk.dictionary_page_offset, chunk.data_page_offset
    return dictionary if dictionary and dictionary < data else data, chunk.compressed_size


def _special_type(element: Struct) -> str | None:
    if element.type == INT96:
        return "INT96"
    if (logical := element.logical_type) is not None:
        name = next(iter(vars(logical)), "field")
        if name in _ORDINARY_LOGICAL or (name == "TIME" and logical.TIME.unit.NANOS):
            return None
        return name if name.isupper() else NEW_TYPE
    if element.type == FIXED_LENGTH and element.converted_type not in (_DECIMAL, *_SPECIAL_CONVERTED):
        return "FIXED_LEN_BYTE_ARRAY"
    return _SPECIAL_CONVERTED.get(element.converted_type)
