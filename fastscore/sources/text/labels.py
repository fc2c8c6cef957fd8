"""Rows that are headings and no data: a survey's labels below the names, and a header that comes again."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import polars as pl

from fastscore.card.numbers import NUMBER
from fastscore.sources.text.grid import LINE, Grid, Types
from fastscore.sources.text.numbers import is_number
from fastscore.sources.text.spelling import TRUTHS, present

_QUALTRICS = r"""^\{\s*["']ImportId["']"""  # starts each cell of the last row of its headings
_MOST_LABEL_ROWS = 2
_GLIMPSE = 50


def without_labels(grid: Grid, count: int | None, missing: Collection[str]) -> Grid:
    names = grid.header[1]
    if count is None:
        count = _label_rows(grid, missing)
    labels = grid.sample.head(count)
    last_line = labels[LINE][-1] if labels.height else 0
    # Where files were joined, all the headings come again.
    headings = [{str(at): name or None for at, name in enumerate(names)}, *labels.drop(LINE).to_dicts()]
    witnesses = [str(at) for at, name in enumerate(names) if name.strip()][:2]

    def data_of(rows: pl.DataFrame) -> pl.DataFrame:
        if rows.height and rows[LINE][0] <= last_line:
            rows = rows.filter(rows[LINE] > last_line)
        for heading in headings if len(witnesses) > 1 else ():
            if rows[witnesses[0]].dtype == pl.String and (rows[witnesses[0]] == (heading[witnesses[0]] or "")).any():
                cells = (pl.col(at).cast(pl.String).eq_missing(heading.get(at)) for at in rows.columns if at.isdigit())
                rows = rows.filter(~pl.all_horizontal(cells))
        return rows

    def batches(types: Callable[[], Types]) -> Iterator[pl.DataFrame]:
        return map(data_of, grid.batches(lambda: {**dict.fromkeys(witnesses, pl.String), **types()}))

    return replace(grid, sample=data_of(grid.sample), batches=batches)


def _label_rows(grid: Grid, missing: Collection[str]) -> int:
    cells = grid.sample.head(_GLIMPSE).drop(LINE)
    if cells.is_empty():
        return 0
    if (marked := cells.to_series().head(_MOST_LABEL_ROWS).str.contains(_QUALTRICS).arg_true()).len():
        return int(marked[-1]) + 1
    if any(text and NUMBER.fullmatch(text) for text in cells.row(0)):  # as in nearly every row of data
        return 0
    worded = 0
    for column in cells:
        first, rest = present(column.head(1), missing), present(column.slice(_MOST_LABEL_ROWS), missing).drop_nulls()
        if rest.len() and first[0] and first[0].lower() not in TRUTHS and is_number(rest).all():
            if is_number(first).all():
                return 0
            worded += 1
    if worded > 1:
        raise grid.error(
            grid.sample[LINE][0],
            f"holds words above {worded} columns of numbers, as a survey's row of labels would; "
            "say how many such rows there are with --label-rows 1, or keep it with --label-rows 0",
        )
    return 0
