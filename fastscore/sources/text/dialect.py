"""Lines of CSV as rows of cells. pyarrow parses them, and tells of each row that has another width."""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from fastscore.sources.text.grid import LINE, Row, Types, positions

WIDTH = "width"
"""How many cells a row has."""
LINE_END = re.compile(r"\r\n?|\n")
_ARROW: Mapping[Any, Any] = {pl.String: pa.string(), pl.Float64: pa.float64(), pl.Int64: pa.int64()}
OddRow = tuple[int, int, str]  # its number from 1, its width and its text


class OpenQuoteError(Exception):
    """The lines end within a quoted cell, in the row that starts on this line of theirs, from 0."""

    def __init__(self, line: int) -> None:
        self.line = line


class Parsed(NamedTuple):
    rows: pl.DataFrame  # LINE counts from 0
    lines: int
    is_plain: bool  # each line is a row of the usual width. If not, all cells are text, and WIDTH is given


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None
    padded: bool = False
    """Spaces after a separator belong to it."""

    def parse(self, data: bytes, width: int, types: Types) -> Parsed:
        """A column is text if a number in it has another spelling. A row that may be blank is read whole."""
        data = self._unpadded(data if data.endswith((b"\n", b"\r")) else data + b"\n")
        has_hex = pl.Int64 in types.values() and _has_hex(data)
        try:
            rows, odd, is_closed = self._read(data, width, dict.fromkeys(types, pl.String) if has_hex else types)
        except pa.ArrowInvalid:
            rows, odd, is_closed = self._read(data, width, dict.fromkeys(types, pl.String))
        lines = _lines(data) if self._is_quoted(data) else rows.height + len(odd)
        if rows.height == lines and is_closed and not _may_be_blank(rows):
            return Parsed(rows.with_columns(pl.int_range(lines).alias(LINE)), lines, is_plain=True)
        return Parsed(self.whole(data, width), lines, is_plain=False)

    def rows(self, lines: Sequence[str]) -> list[Row]:
        """The first rows of a file, of any widths, each with the number of its last line."""
        data = self._unpadded("".join(lines).encode().rstrip(b"\r\n") + b"\n")
        try:
            found = self.whole(data, 1)
        except OpenQuoteError as error:  # the rest is judged when it is read
            return self.rows(lines[: error.line]) if error.line else self.rows([*lines, self.quote or ""])
        cells = found.drop(LINE, WIDTH).fill_null("").rows()
        ends = [*found[LINE].to_list()[1:], _lines(data)]
        return [(end, row[:width]) for end, row, width in zip(ends, cells, found[WIDTH], strict=True)]

    def whole(self, data: bytes, width: int) -> pl.DataFrame:
        """Every cell as text, with each row's LINE and WIDTH."""
        data = data if data.endswith((b"\n", b"\r")) else data + b"\n"
        usual, odd, is_closed = self._read(data, width, dict.fromkeys(positions(width), pl.String))
        numbers = pl.int_range(1, usual.height + len(odd) + 1, eager=True)
        frames = [
            usual.with_columns(
                numbers.filter(~numbers.is_in([row[0] for row in odd])).alias(LINE), pl.lit(width).alias(WIDTH)
            )
        ]
        for own, group in groupby(sorted(odd, key=lambda row: row[1]), key=lambda row: row[1]):
            own_numbers, _, texts = zip(*group, strict=True)
            cells, *_ = self._read("\n".join([*texts, ""]).encode(), own, dict.fromkeys(positions(own), pl.String))
            frames.append(
                cells.head(len(texts)).with_columns(
                    pl.Series(LINE, own_numbers[: cells.height]), pl.lit(own).alias(WIDTH)
                )
            )
        rows = pl.concat(frames, how="diagonal").sort(LINE)
        heights = 1 + pl.sum_horizontal(pl.col(pl.String).str.count_matches(LINE_END.pattern)).cast(pl.Int64)
        if not is_closed:
            earlier = rows.filter(pl.col(LINE) < len(numbers))
            raise OpenQuoteError(earlier.select(heights.sum()).item())
        return rows.with_columns((heights.cum_sum() - heights).alias(LINE))

    def _read(self, data: bytes, width: int, types: Types) -> tuple[pl.DataFrame, list[OddRow], bool]:
        """The rows of this width, the others, and whether every quote closes."""
        odd: list[OddRow] = []

        def note(row: Any) -> str:
            odd.append((row.number - has_mark, row.actual_columns, row.text))
            return "skip"

        # A byte-order mark stays in its cell only below the first line. An open quote would swallow the last line.
        has_mark, last = data.startswith(BOM_UTF8), self.separator * width + "\0" if self._is_quoted(data) else ""
        whole = b"".join([b"\n" * has_mark, data, last.encode()]) if has_mark or last else data
        table = csv.read_csv(
            pa.py_buffer(whole),
            csv.ReadOptions(column_names=positions(width), use_threads=False, block_size=len(whole) + 1),
            csv.ParseOptions(
                delimiter=self.separator,
                quote_char=self.quote if last else False,
                newlines_in_values=bool(last),
                ignore_empty_lines=False,
                invalid_row_handler=note,
            ),
            csv.ConvertOptions(
                column_types={position: _ARROW[kind] for position, kind in types.items()},
                include_columns=list(types),
                null_values=["", "NA"],  # in numbers
            ),
        )
        rows = pl.DataFrame(table.to_reader()).slice(has_mark)  # given a table, Polars would load pandas
        emptied = (
            cells.set(is_empty, None) for cells in rows if cells.dtype == pl.String and (is_empty := cells == "").any()
        )
        is_closed = not last or (bool(odd) and odd[-1][2] == last)
        return rows.with_columns(emptied), odd[:-1] if last and is_closed else odd, is_closed

    def _is_quoted(self, data: bytes) -> bool:
        return self.quote is not None and self.quote.encode() in data

    def _unpadded(self, data: bytes) -> bytes:
        if not self.padded:
            return data
        separator, quote = re.escape(self.separator), re.escape(self.quote or "\0")
        if self.separator == " ":
            data = re.sub(rb" +(?=[\r\n])", b"", data)
        quoted = f"{quote}(?:[^{quote}]|{quote}{quote})*+{quote}"
        return re.sub(f"(?:(?<![^\r\n])|({separator})) *({quoted})?".encode(), rb"\1\2", data)


def _lines(data: bytes) -> int:
    """NumPy counts several times as fast as `bytes` does, and lets other threads run."""
    codes = np.frombuffer(data, np.uint8)
    ends = codes == ord("\n")
    if b"\r" in data:
        ends[:-1] |= (codes[:-1] == ord("\r")) & ~ends[1:]
        ends[-1] = True
    return int(np.count_nonzero(ends))


def _has_hex(data: bytes) -> bool:
    """pyarrow would take 0x10 for 16."""
    codes = np.frombuffer(data, np.uint8)
    return any((codes[np.flatnonzero(codes == x) - 1] == ord("0")).any() for x in b"xX" if x in data)


def _may_be_blank(rows: pl.DataFrame) -> bool:
    cost = {cells.name: (cells.dtype == pl.String, cells.null_count()) for cells in rows}  # numbers tell soonest
    if (False, 0) in cost.values():
        return False
    for name in sorted(cost, key=cost.__getitem__):
        cells = rows[name]
        rows = rows.filter(cells.str.strip_chars().fill_null("") == "" if cells.dtype == pl.String else cells.is_null())
        if rows.is_empty():
            return False
    return True
