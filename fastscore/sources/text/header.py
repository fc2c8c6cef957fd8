"""Finding the row that names the columns, and matching its names to the ones that are wanted."""

import re
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.text.grid import Grid, Row, is_blank
from fastscore.sources.text.spelling import fold, tidy

HEADER_WITHIN = 100
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d\s*")


def find_header(name: str, rows: Sequence[Row], wanted: Collection[str], header_row: int | None) -> Row:
    """The row with the most wanted names; without any, the first that is as full as the table's rows."""
    rows = [row for row in rows if not is_blank(row[1])]
    if not rows:
        raise DataError(f"{name}: is empty; a table needs at least a row of column names")
    if header_row == 0:
        return 0, [f"column_{at + 1}" for at in range(len(rows[0][1]))]
    if header_row is not None:
        if given := next((row for row in rows if row[0] >= header_row), None):
            return given
        raise DataError(f"{name}: has no column names at --header-row {header_row}; the first line is 1")

    rows = rows[:HEADER_WITHIN]
    usual = statistics.median_high(map(_filled, rows))
    keys = {fold(column) for column in wanted}
    # Of rows that tie, the first one that is wider than a title. An index column may go unnamed.
    best = max(rows, key=lambda row: (_matches(row, keys), 2 * (_filled(row) + is_blank(row[1][:1])) > usual))
    if _matches(best, keys):
        return best

    at = next(at for at, row in enumerate(rows) if _filled(row) >= usual)
    # A header that leaves columns unnamed is less full than the data under it.
    if at and _has_number(rows[at]) and not _has_number(rows[at - 1]) and 2 * _filled(rows[at - 1]) >= usual:
        at -= 1
    return rows[at]


def most_matches(rows: Sequence[Row], wanted: Collection[str]) -> int:
    """The most wanted names that one row holds."""
    keys = {fold(column) for column in wanted}
    return max((_matches(row, keys) for row in rows), default=0)


def _matches(row: Row, keys: set[str]) -> int:
    return len(keys.intersection(map(fold, row[1])))


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row[1])


def _has_number(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row[1]))


@dataclass
class Names:
    positions: dict[str, str] = field(default_factory=dict)
    """Each column's name, and its position in the grid."""
    margins: list[str] = field(default_factory=list)
    """The positions that have neither a name nor values."""
    doubts: dict[str, DataError] = field(default_factory=dict)
    """The names that several columns claim."""


def name_columns(grid: Grid, wanted: Collection[str], duplicates: str | None) -> Names:
    """A wanted name goes to the column spelled most like it. Other repeats are numbered: `note`, `note_2`."""
    line, cells = grid.header
    labels = [tidy(cell) for cell in cells]
    claims: dict[str, list[int]] = {}
    taken: set[int] = set()
    for alike in (str, tidy, fold):
        spelled: dict[str, list[int]] = {}
        for at, cell in enumerate(cells):
            if at not in taken:
                spelled.setdefault(alike(cell), []).append(at)
        for name in wanted:
            if name not in claims and (found := spelled.pop(alike(name), None)):
                # `age` and `age ` look the same to whoever reads the file, so neither wins.
                rivals = [at for at, label in enumerate(labels) if label == tidy(name) and cells[at] not in wanted]
                claims[name] = sorted({*found, *rivals} - taken)
                taken.update(claims[name])
    for at, label in enumerate(labels):
        if label and at not in taken and label not in wanted:
            claims.setdefault(label, []).append(at)

    names = Names()
    chosen = {found[-1 if duplicates == "last" else 0]: name for name, found in claims.items()}
    for at, label in enumerate(labels):
        if not label and at not in chosen and _is_empty(grid.sample[str(at)]):
            names.margins.append(str(at))
            continue
        name, copy = chosen.get(at, label or f"column_{at + 1}"), 1
        stem = name
        while at not in chosen and (name in claims or name in names.positions):
            copy += 1
            name = f"{stem}_{copy}"
        names.positions[name] = str(at)
    for name, found in claims.items():
        if len(found) > 1 and duplicates is None:
            names.doubts[name] = grid.error(
                line,
                f"columns {' and '.join(str(at + 1) for at in found)} are both named {name!r}; "
                "rename one, or choose with --duplicates first or --duplicates last",
            )
    return names


def _is_empty(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and is_blank(cells.drop_nulls())
