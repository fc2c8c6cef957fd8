"""Rows at the end of a table that look like totals or notes. Only the user can say that they are not data."""

import re

import polars as pl

from fastscore.sources.text.grid import AS_CSV, LINE, Grid

TOTAL = re.compile(r"\s*((grand )?totals?|sum|average|mean):?\s*", re.IGNORECASE)
_PROSE = r"\pL.*\s.*\S|\S.*\s.*\pL|\pL:"
_MOST_NOTES = 20


def refuse_footer(grid: Grid, last: pl.DataFrame, first: str) -> None:
    """`last` is the final batch, and `first` the position of the table's first column."""
    labels = last[first]
    if labels.dtype != pl.String:
        return
    if labels[-1] and TOTAL.fullmatch(labels[-1]) and (labels == labels[-1]).sum() == 1:
        count, likeness = 1, "a row of totals"
    else:
        count, likeness = _notes(last.tail(10 * _MOST_NOTES), first), "a note"
    if count:
        raise grid.error(
            last[LINE][-count],
            f"{'the last row starts' if count == 1 else f'the last {count} rows start'} with {labels[-count][:60]!r}, "
            f"as {likeness} would; leave that out with --footer-rows {count}, or keep it with --footer-rows 0",
        )


def _notes(rows: pl.DataFrame, first: str) -> int:
    """How many closing rows hold only words, in a column that has none above them or after a blank row."""
    others = rows.drop(LINE, first, AS_CSV, strict=False)
    if not others.width:
        return 0
    worded = rows[first].str.contains(_PROSE).fill_null(False)
    lone = worded & others.select(pl.all_horizontal(pl.all().is_null())).to_series()
    count = int(lone.reverse().cum_min().sum())
    if not 0 < count < min(rows.height, _MOST_NOTES):
        return 0
    return count if not worded[:-count].any() or rows[LINE][-count] > rows[LINE][-count - 1] + 1 else 0
