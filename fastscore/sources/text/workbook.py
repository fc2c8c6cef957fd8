"""A sheet of a workbook, with every cell as text."""

import re
from collections.abc import Collection
from typing import TYPE_CHECKING

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.options import ReadOptions
from fastscore.sources.text.grid import LINE, Grid, Row, is_blank
from fastscore.sources.text.header import HEADER_WITHIN, find_header, most_matches
from fastscore.sources.text.sheets import mended
from fastscore.sources.text.source import Source
from fastscore.sources.text.spelling import fold

if TYPE_CHECKING:
    from fastexcel import ExcelReader

ERRORS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?", "Null": "#NULL!", "Num": "#NUM!", "Ref": "#REF!"}


def read_workbook(source: Source, wanted: Collection[str], read: ReadOptions) -> Grid:
    import fastexcel

    try:
        with source.binary() as stream:
            book = fastexcel.read_excel(mended(source.name, stream.read()))
        sheet = _choose_sheet(source.name, book, wanted, read.get("sheet"))
        cells, fractional = _cells(book, sheet, read.get("decimal") or ".")
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise DataError(
            f"{source.name}: is not a workbook that can be read ({cause}); save it again, or name its --format"
        ) from None

    name = f"{source.name}, sheet {sheet!r}"
    header_row = read.get("header_row")
    header = find_header(name, _rows(cells.head(HEADER_WITHIN + (header_row or 0))), wanted, header_row)
    body = cells.with_row_index(LINE, 1).slice(header[0])
    body = body.filter(pl.any_horizontal(pl.exclude(LINE).str.strip_chars() != ""))
    body = body.head(max(body.height - (read.get("footer_rows") or 0), 0))
    return Grid(f"{name}, row", header, body, lambda _: iter([body]), fractional)


def _rows(cells: pl.DataFrame) -> list[Row]:
    return list(enumerate(cells.fill_null("").rows(), 1))


def _choose_sheet(name: str, book: "ExcelReader", wanted: Collection[str], given: str | None) -> str:
    """The sheet asked for; else the one with the most wanted columns; else the only one that holds a table."""
    sheets = book.sheet_names
    if given is not None:
        numbered = [sheet for number, sheet in enumerate(sheets, 1) if str(number) == str(given)]
        alike = [sheet for sheet in sheets if fold(sheet) == fold(str(given))]
        if found := alike or numbered:
            return found[0]
        raise DataError(f"{name}: has no sheet {given!r}; give --sheet one of {', '.join(map(repr, sheets))}")
    if len(sheets) == 1:
        return sheets[0]

    def merit(sheet: str) -> tuple[int, bool, int, bool]:
        top = book.load_sheet(sheet, header_row=None, n_rows=HEADER_WITHIN, dtypes="string")
        is_table = top.visible == "visible" and top.height > 1 and top.width > 1
        rows = [row for row in _rows(top.to_polars()) if not is_blank(row[1])]
        # A codebook has the names too, but down a column.
        in_header = most_matches([find_header(name, rows, (), None)], wanted) if rows else 0
        return most_matches(rows, wanted), is_table, in_header, top.height > 0

    merits = {sheet: merit(sheet) for sheet in sheets}
    best = [sheet for sheet in sheets if merits[sheet] == max(merits.values())]
    if len(best) > 1 and any(merits[best[0]]):
        raise DataError(f"{name}: the table could be on sheet {' or '.join(map(repr, best))}; choose one with --sheet")
    return best[0]


def _cells(book: "ExcelReader", sheet: str, decimal: str) -> tuple[pl.DataFrame, list[str]]:
    """The cells, and the positions of the columns that store a fraction as a number."""
    # fastexcel's text of a number keeps nine decimals, so numbers come from a second reading. Only a cell that is
    # stored as a number or a truth value has a Boolean reading, which tells 7 from the text 007.
    as_text, as_number, as_truth = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind) for kind in ("string", "float", "boolean")
    )
    batch, errors = as_text.to_arrow_with_errors()
    faults: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else ():
        row, column = error.offset_position
        faults.setdefault(column, {})[row] = ERRORS.get(re.split(r"[()]", error.detail)[1], "#VALUE!")

    columns, fractional = {}, []
    readings = zip(pl.DataFrame(batch), as_number.to_polars(), as_truth.to_polars(), strict=True)
    for at, (texts, numbers, truths) in enumerate(readings):
        stored = truths.is_not_null() & ~texts.is_in(["true", "false"])
        exact = numbers.cast(pl.String).str.strip_suffix(".0").str.replace(".", decimal, literal=True)
        cells = _plain_dates(exact.zip_with(stored.fill_null(False), texts))
        if (stored & (numbers != numbers.floor())).any():
            fractional.append(str(at))
        if at in faults:
            cells = cells.scatter(list(faults[at]), list(faults[at].values()))
        columns[str(at)] = cells.replace("", None)
    return pl.DataFrame(columns), fractional


def _plain_dates(cells: pl.Series) -> pl.Series:
    """A workbook stores a date as its midnight, and a time of day as a time on its day zero."""
    timed = cells.filter(cells.str.contains(r"^\d{4}-\d\d-\d\d \d\d:"))
    if timed.str.starts_with("1899-12-31 ").all():
        return cells.str.strip_prefix("1899-12-31 ")
    if timed.str.ends_with(" 00:00:00").all():
        return cells.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    return cells
