"""What is known about one input file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    import polars as pl

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Keys: TypeAlias = tuple[tuple[str, str | None], ...]
Kind: TypeAlias = Literal["parquet", "text", "delta", "delta table"]

STDIN = "-"
FRAME = "The frame"  # stands in messages where a file's path would
_ROW_BYTES = 200


class Entry(NamedTuple):
    """One line of a listing, local or remote."""

    path: str
    size: int
    stamp: str


class FileSystem(Protocol):
    """What a listing asks of a disk or a bucket."""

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


@dataclass(frozen=True, slots=True)
class SourceFile:
    """One input file. It holds no credentials, so it may be recorded and sent to workers."""

    path: str
    """An absolute path, a URL, or `-`."""
    size: int
    stamp: str
    """Changes whenever the content does."""
    keys: Keys = ()
    """The Hive keys, outermost first, as the folders spell them."""
    kind: Kind = "parquet"
    """`delta` is a live file of a Delta table; `delta table` is a table whose files cannot be read apart."""
    schema: pl.Schema | None = None
    """The stored columns, or the table's. `describe` fills it and `rows`, except for text."""
    rows: int | None = None

    @property
    def key_names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.keys)


def rough_rows(files: Iterable[SourceFile]) -> int:
    """Of described files. Text has no footer, so its rows are guessed from its size."""
    return sum(file.size // _ROW_BYTES if file.rows is None else file.rows for file in files)


def is_url(path: str) -> bool:
    return "://" in path
