"""Small CSV files with one header, read as one. Opening and planning each would cost far more than its rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import ClassVar

import polars as pl

from fastscore.errors import FastscoreError
from fastscore.sources.files import SourceFile, Wanted, is_url
from fastscore.sources.formats import format_of
from fastscore.sources.hive import with_keys
from fastscore.sources.options import ReadOptions
from fastscore.sources.text.footer import TOTAL
from fastscore.sources.text.table import scan_table

_SMALL, _FEWEST, _MOST = 256 << 10, 8, 500
_BY_LINE = ("header_row", "label_rows", "footer_rows", "encoding")
_FIRST_CELL = re.compile(r'"?([^,;\t|"]*)"?(.*)')


@dataclass(frozen=True, eq=False)
class Joined:
    """The format of files in which the first line is the same header, and each further line is a row."""

    peers: tuple[str, ...]
    version: ClassVar[None] = None
    joins_files: ClassVar[bool] = True

    def describe(self, files: Sequence[SourceFile], read: ReadOptions) -> Iterable[SourceFile]:
        return files

    def scan(self, files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
        texts = [_text(file) for file in files]
        content = texts[0] + "".join(text.partition("\n")[2] for text in texts[1:])
        return with_keys(scan_table(files[0].path, wanted, read, content.encode(), self.peers), files[0].keys)


def joined(files: Sequence[SourceFile], peers: tuple[str, ...], read: ReadOptions) -> Iterator[SourceFile]:
    """The same files. Those that can be joined have that format, and their rows counted."""
    if any(read.get(option) is not None for option in _BY_LINE):
        yield from files
        return
    texts = {file.path: _text(file) if _is_small_csv(file, read) else "" for file in files}
    for (header, _), neighbours in groupby(files, lambda file: (_header(texts[file.path]), file.keys)):
        group = list(neighbours)
        for some in (group[start : start + _MOST] for start in range(0, len(group), _MOST)):
            format, counts = Joined(peers), [texts[file.path].count("\n") - 1 for file in some]
            second_lines = {texts[file.path].split("\n", 2)[1] for file in some} if header else ()
            # A second line that all share may be the real header.
            if len(some) >= _FEWEST and len(second_lines) > 1 and _rows(format, some, read) == sum(counts):
                some = [replace(file, format=format, rows=rows) for file, rows in zip(some, counts, strict=True)]
            yield from some


def _is_small_csv(file: SourceFile, read: ReadOptions) -> bool:
    return 0 < file.size < _SMALL and not is_url(file.path) and format_of(file.path, read.get("format")) == "csv"


def _text(file: SourceFile) -> str:
    """Empty if it is not UTF-8."""
    try:
        return Path(file.path).read_bytes().decode("utf-8-sig").rstrip("\r\n") + "\n"
    except (OSError, UnicodeError):
        return ""


def _header(text: str) -> str | None:
    """None unless the last line is surely a row, and not a total or a note."""
    header, _, body = text.partition("\n")
    last = _FIRST_CELL.fullmatch(body[:-1].rpartition("\n")[2])
    return header if last and not TOTAL.fullmatch(last[1]) and last[2].strip(',;\t|" ') and "\0" not in header else None


def _rows(format: Joined, files: Sequence[SourceFile], read: ReadOptions) -> int | None:
    try:
        return int(format.scan(files, Wanted(), read).select(pl.first().len()).collect().item())
    except FastscoreError:  # which each file will tell by itself
        return None
