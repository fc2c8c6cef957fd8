"""Scored rows as one sheet of an Excel workbook."""

from pathlib import Path
from typing import Any

import polars as pl

from fastscore.errors import DataError

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_LARGEST_WHOLE = 10**15  # Excel shows no more digits
_OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True, "constant_memory": True}


def write_workbook(rows: pl.LazyFrame, path: str) -> int:
    """Returns the rows written. Text stays text, whatever it starts with."""
    frame = rows.head(_MOST_ROWS + 1).collect(engine="streaming")
    if frame.height > _MOST_ROWS or frame.width > _MOST_COLUMNS:
        raise DataError(f"A sheet holds {_MOST_ROWS:,} rows and {_MOST_COLUMNS:,} columns. Write CSV or Parquet.")
    frame = pl.DataFrame([_as_cells(column.alias("cells"), column.name).alias(column.name) for column in frame])
    _write(frame, path)
    return frame.height


def _write(frame: pl.DataFrame, path: str) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    book = Workbook(path, _OPTIONS | {"tmpdir": str(Path(path).parent)})  # so its scratch files go with staging
    try:
        sheet = book.add_worksheet("scores")
        sheet.freeze_panes(1, 0)
        # xlsxwriter takes {=...} for an array formula, whatever its options say.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.add_write_handler(float, _write_float)
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        for place, row in enumerate(frame.iter_rows(), 1):
            sheet.write_row(place, 0, row)
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None


class _Exact(float):
    def __format__(self, _: str) -> str:
        """xlsxwriter asks for 16 digits, and some floats need 17."""
        return repr(float(self))


def _write_float(sheet: Any, row: int, column: int, value: float, *rest: Any) -> Any:
    return sheet.write_number(
        row, column, value if value.is_integer() and abs(value) < _LARGEST_WHOLE else _Exact(value), *rest
    )


def _as_cells(column: pl.Series, name: str) -> pl.Series:
    """Numbers where no digit and no spelling is lost, as those of `007` would be; else text."""
    if column.dtype.is_float() or column.dtype == pl.Boolean:
        return column.fill_nan(None) if column.dtype.is_float() else column
    text = column.cast(pl.String)
    if (text.str.len_chars() > _LONGEST_TEXT).any():
        raise DataError(f"Column {name!r} holds text past a cell's {_LONGEST_TEXT:,} characters. Write CSV or Parquet.")
    numbers = text.cast(pl.Float64, strict=False)
    exact = numbers.cast(pl.String).str.strip_suffix(".0").eq_missing(text) & (numbers.abs() < _LARGEST_WHOLE)
    return numbers if (exact | text.is_null()).fill_null(False).all() else text
