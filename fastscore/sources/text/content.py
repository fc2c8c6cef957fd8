"""Typing a column that no card describes, from all of its cells."""

from collections.abc import Collection
from copy import copy

import polars as pl

from fastscore.sources.text.dates import as_dates
from fastscore.sources.text.numbers import EXACT, LEADING_ZERO, Numbers, is_number
from fastscore.sources.text.spelling import TRUTHS, fold, present, tidy

NEARLY_ALL = 0.9
MANY_VALUES = 10
SHORT_CODE = 2
_GLIMPSE = 200
_INFINITE = r"^[-+]?(?i:inf|infinity)$"


def typed_by_content(
    cells: pl.Series, lines: pl.Series, numbers: Numbers, missing: Collection[str], *, is_categorical: bool
) -> pl.Series:
    """Numbers, dates, truth values or text. Numbers with leading zeros are codes, and stay text."""
    if cells.dtype != pl.String:
        return cells
    cells = present(cells, missing)
    if cells.null_count() == len(cells):
        return cells.cast(pl.Float64)
    if not is_categorical and (dates := as_dates(cells, lines, numbers)) is not None:
        return dates
    if cells.filter(cells < "1").str.contains(LEADING_ZERO).any():
        return cells
    if (whole := cells.cast(pl.Int64, strict=False)).null_count() == cells.null_count():
        return whole
    if cells.str.contains(",", literal=True).any() and (is_categorical or _are_choices(cells, lines, numbers)):
        return _levels(cells)
    trial = copy(numbers)
    trial.settle_by(cells.drop_nulls().head(_GLIMPSE))
    if trial.mark and (values := trial.simple(cells).fill_nan(None)).null_count() == cells.null_count():
        return cells if _are_identifiers(cells) else narrowest(values)
    distinct = cells.unique()
    if distinct.str.contains(f"^(?i:{'|'.join(TRUTHS)})$").all():
        return cells.str.to_lowercase() == "true"
    if not _is_numeric(distinct).any():
        return _levels(cells)
    numeric = _is_numeric(cells)
    if _are_levels(cells.filter(numeric), cells.filter(~numeric)):
        return _levels(cells)
    if _are_identifiers(cells):
        return cells
    numbers.ask_about_percent(cells, lines)
    values = cells.zip_with(cells.str.contains(_INFINITE).fill_null(False), numbers.plain(cells, lines))
    return narrowest(numbers.complete(values.cast(pl.Float64), cells, lines))


def _are_choices(cells: pl.Series, lines: pl.Series, numbers: Numbers) -> bool:
    """Whether these are a survey's "select all" answers: rising lists, such as 1,3, of codes that also stand alone."""
    notation, distinct = numbers.notation, cells.drop_nulls().unique()
    if notation.decimal or not distinct.str.contains("^[1-9][0-9]?(,[1-9][0-9]?)*$").all():
        return False
    lists = [list(map(int, cell.split(","))) for cell in distinct]
    alone, later = {each[0] for each in lists if len(each) == 1}, {code for each in lists for code in each[1:]}
    if any(len(each) > 2 for each in lists):
        return True
    if not later <= alone or any(each != sorted(set(each)) for each in lists):
        return False
    if (shown := notation.shown_without(numbers.position)) or not (notation.grid.doubtful_point or later == {5}):
        return shown != ","
    at = cells.str.contains(",", literal=True).arg_true()[0]
    raise notation.grid.error(
        lines[at],
        f"{cells[at]!r} in column {numbers.name!r} may be a number or a list of choices; "
        f"say which with --decimal , or --categorical {numbers.name}",
    )


def _is_numeric(cells: pl.Series) -> pl.Series:
    return is_number(cells) | cells.str.contains(_INFINITE)


def _are_identifiers(cells: pl.Series) -> bool:
    """Digits alone, of a column that no integer type holds."""
    return all(part.str.contains(r"^[0-9]+$").all() for part in (cells.head(_GLIMPSE), cells))


def narrowest(values: pl.Series) -> pl.Series:
    return values.cast(pl.Int64) if ((values == values.floor()) & (values.abs() < EXACT)).all() else values


def _are_levels(numbers: pl.Series, others: pl.Series) -> bool:
    """Whether a mix is a set of levels (1, 2, 3+), and not numbers with a few slips or placeholders (?, #REF!)."""
    if others.str.contains(r"^(#[A-Z/0]+[!?]|\W+)$").all():
        return False
    if len(numbers) < NEARLY_ALL * (len(numbers) + len(others)):
        return True
    return numbers.n_unique() <= MANY_VALUES and len(others) > 1


def _levels(cells: pl.Series) -> pl.Series:
    """Spellings of one level take the commonest. In a short code, letter case may be the whole difference."""
    counts = cells.drop_nulls().rename("cell").value_counts().sort(["count", "cell"], descending=True)
    usual: dict[str, str] = {}
    changes = {}
    for cell in counts["cell"]:
        text = tidy(cell)
        if (level := usual.setdefault(fold(text) if len(text) > SHORT_CODE else f" {text}", text)) != cell:
            changes[cell] = level
    return cells.replace(changes) if changes else cells
