"""What is known about one input file, and what is asked of the place that holds it and of its format."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeAlias

from fastscore.card.absence import roots_of

if TYPE_CHECKING:
    import polars as pl

    from fastscore.card import Card
    from fastscore.parquet.footer import Stored
    from fastscore.sources.options import ReadOptions
    from fastscore.sources.outline import Outline

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Keys: TypeAlias = tuple[tuple[str, str | None], ...]

STDIN = "-"
FRAME = "The frame"  # stands in messages where a file's path would
ORIGINAL = "__as_written__:"  # starts the name of a hidden column that holds another as its file spelt it
WHOLE_LINE = ORIGINAL  # the hidden column that holds all of a CSV's stored columns, as a line that is safe to write
_ROW_BYTES = 200


class Entry(NamedTuple):
    """One line of a listing, local or remote."""

    path: str
    size: int
    stamp: str


class FileSystem(Protocol):
    """A disk or a bucket."""

    def file(self, path: str) -> Entry | None: ...

    def is_folder(self, path: str) -> bool: ...

    def holds(self, folder: str, name: str) -> bool:
        """Whether `folder` has a sub-folder of this name."""

    def names(self, folder: str) -> list[str]:
        """The names of the files directly in `folder`."""

    def walk(self, folder: str) -> list[Entry]:
        """Every file under `folder` that is not hidden."""

    def glob(self, folder: str, pattern: str) -> list[Entry]:
        """Every file that is not hidden and that matches, or lies in a folder that does."""

    def content(self, path: str) -> bytes: ...

    def open(self, path: str, size: int) -> AbstractContextManager[Stored]: ...


@dataclass(frozen=True)
class Wanted:
    """What a caller reads. Every file must have the cards' columns and `columns`."""

    cards: Sequence[Card] = ()
    columns: Collection[str] = ()
    typed: Collection[str] | Literal["all"] = ()
    """Hive keys, and the columns of a text file that no card reads, stay text unless they are named here."""
    rest: bool = False
    """Whether all the other columns are read too."""
    categorical: Collection[str] = ()
    """Typed columns in which 1,2 and a date are levels."""
    lines: bool = False
    """Whether a CSV file is to offer WHOLE_LINE."""

    @property
    def needed(self) -> list[str]:
        return list(dict.fromkeys([*(name for card in self.cards for name in card.columns), *self.columns]))

    @property
    def decoded(self) -> Collection[str] | None:
        """None stands for all."""
        return None if self.rest else {part for name in self.needed for part in (name, *roots_of(name))}


class Format(Protocol):
    """How files are read. Neighbours with equal formats and schemas may share a scan."""

    @property
    def version(self) -> tuple[str, int] | None:
        """The table whose log lists the files and gives their keys types, and its version. None for loose files."""

    def describe(self, files: Sequence[SourceFile], read: ReadOptions) -> Iterable[SourceFile]:
        """The same files, with as much as can be known without reading their rows."""

    def scan(self, files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
        """The stored columns of described files, then their keys."""


@dataclass(frozen=True, slots=True)
class SourceFile:
    """One input file. It holds no credentials, so it may be recorded and sent to workers."""

    path: str
    """An absolute path, a URL, or `-`."""
    size: int
    stamp: str
    """Changes whenever the rows do."""
    format: Format
    keys: Keys = ()
    """The Hive keys, outermost first, as the folders spell them."""
    schema: pl.Schema | None = None
    """This and the rest are known of a described Parquet file."""
    rows: int | None = None
    outline: Outline | None = None
    stored_names: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The file's own name for each column that its table calls by another."""

    @property
    def key_names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.keys)


def originals(schema: Iterable[str]) -> dict[str, str]:
    """The columns that were respelled for a card, each with the hidden column that holds it as written."""
    return {name.removeprefix(ORIGINAL): name for name in schema if name.startswith(ORIGINAL)}


def rough_rows(files: Iterable[SourceFile]) -> int:
    """Of described files. Text has no footer, so its rows are guessed from its size."""
    return sum(file.size // _ROW_BYTES if file.rows is None else file.rows for file in files)


def is_url(path: str) -> bool:
    return "://" in path


def is_catalog_address(path: str) -> bool:
    return path.startswith("iceberg://")


def parent(path: str) -> str:
    return path.rpartition("/")[0]
