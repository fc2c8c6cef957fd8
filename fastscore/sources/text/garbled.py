"""Cells that show a file to be in another encoding than the one it was taken for."""

import re
from collections.abc import Collection

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.text.grid import LINE, Grid

# What no Western word holds: a sign among its letters, four accented letters in a row, or UTF-8 taken byte by byte.
_NO_WORD = (
    r"\p{L}[£¥¹³¿¯¼¾±¶¬¤¦¨\xb8\u2039\u203a†‡‰\u02c6\u02dc]\p{L}|£\p{Ll}\p{Ll}|[\p{L}--[:ascii:]]{4}|[ÂÃ][\xa1-\xbf]|â€"
)


def refuse_garbled(grid: Grid, rows: pl.DataFrame) -> None:
    if not (grid.source and grid.source.is_guessed):
        return
    for cells in rows.select(pl.col(pl.String)):
        for at in cells.str.contains(_NO_WORD).arg_true().head(1):
            raise _misread(grid, rows[LINE][at], f"{cells[at]!r} looks misread")


def refuse_garbled_levels(grid: Grid, unlisted: pl.DataFrame, levels: Collection[str]) -> None:
    """A cell that is a level but for its accents."""
    if not (grid.source and grid.source.is_guessed):
        return
    accented = {_outline(level): level for level in levels if not level.isascii()}
    for cell, line in unlisted.iter_rows():
        if not cell.isascii() and (level := accented.get(_outline(cell))):
            raise _misread(grid, line, f"{cell!r} may be {level!r} misread")


def _misread(grid: Grid, line: int, doubt: str) -> DataError:
    assert grid.source
    return grid.error(
        line,
        f"{doubt}. Line {grid.source.undecodable_line('utf-8')} is not UTF-8, so the file was taken for "
        f"{grid.source.encoding}; mend that line, or name the --encoding",
    )


def _outline(text: str) -> str:
    return re.sub("[^ -~]+", "?", text.strip()).lower()
