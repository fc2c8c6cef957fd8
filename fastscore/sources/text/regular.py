"""The fast way through a block of CSV in which each line is one whole row.

Polars pads a short row and, unless it reads every column, cuts a long one, so the separators are counted here first.
"""

from dataclasses import dataclass
from typing import Self

import polars as pl

from fastscore.sources.text.grid import LINE, Types, positions

_IN_CACHE = 1 << 19
_GLIMPSE = 1 << 16
MISTAKEN_STARTS = ("\ufeff".encode(), b"x^")
"""Text that Polars would take for a byte-order mark, or for the start of zlib data."""


@dataclass(frozen=True)
class Regular:
    data: bytes
    separator: str
    quote: str | None  # None if the block holds none
    width: int
    first_line: int
    rows: int

    @classmethod
    def of(cls, data: bytes, separator: str, quote: str | None, width: int, first_line: int) -> Self | None:
        """None if the block holds an empty, ragged or multi-line row."""
        if data.startswith(MISTAKEN_STARTS):
            return None
        data = data if data.endswith(b"\n") else data + b"\n"
        quote = quote if quote and quote.encode() in data else None
        rows = _regular_rows(data, separator, quote, width)
        return None if rows is None else cls(data, separator, quote, width, first_line, rows)

    def read(self, types: Types) -> pl.DataFrame | None:
        """The wanted columns, or None if a row may be blank or Polars cannot parse one."""
        text: Types = dict.fromkeys(positions(self.width), pl.String)
        typed = {**text, **types}
        marked = {position: "" if kind == pl.String else "NA" for position, kind in typed.items()}
        attempts: list[tuple[Types, dict[str, str] | None]] = [(typed, marked), (text, None)]
        if b"NA" not in self.data[:_GLIMPSE]:  # Polars would compare every cell with it
            attempts.insert(0, (typed, None))
        cells = pl.col(pl.String)
        # Only a quoted empty cell comes as text.
        emptied = [pl.when(cells != "").then(cells)] if self.quote else []
        for schema, nulls in attempts:
            lazy = pl.scan_csv(
                self.data,
                has_header=False,
                separator=self.separator,
                quote_char=self.quote,
                schema=schema,
                null_values=nulls,
            )
            try:
                frame = lazy.select(*types).with_columns(emptied).collect()
            except pl.exceptions.PolarsError:  # a number in another spelling, or a stray quote
                continue
            if frame.height != self.rows or _may_have_blank_row(frame):
                return None
            return frame.with_columns(pl.int_range(self.first_line, self.first_line + self.rows).alias(LINE))
        return None


def _may_have_blank_row(frame: pl.DataFrame) -> bool:
    cost = {cells.name: (cells.dtype == pl.String, cells.null_count()) for cells in frame}  # full numbers tell soonest
    for name in sorted(cost, key=cost.__getitem__):
        cells = frame[name]
        frame = frame.filter(
            cells.str.strip_chars().fill_null("") == "" if cells.dtype == pl.String else cells.is_null()
        )
        if frame.is_empty():
            return False
    return True


def _regular_rows(block: bytes, separator: str, quote: str | None, width: int) -> int | None:
    """How many lines there are, if each has `width` cells. A bit stands for a byte, so a step covers 64 of them."""
    import numpy as np

    data, one = np.frombuffer(block, np.uint8), np.uint64(1)
    marks = ["\n", separator, *["\r"] * (b"\r" in block), *filter(None, [quote])]
    packed = np.zeros((len(marks), -(-len(data) // 64) * 8), np.uint8)
    for at in range(0, len(data), _IN_CACHE):
        for mark, row in zip(marks, packed, strict=True):
            part = np.packbits(data[at : at + _IN_CACHE] == ord(mark), bitorder="little")
            row[at // 8 :][: len(part)] = part
    bits = dict(zip(marks, packed.view("<u8"), strict=True))
    ends, separators = bits["\n"], bits[separator]
    if "\r" in bits:
        before_end = ends >> one
        before_end[:-1] |= ends[1:] << np.uint64(63)
        if np.any(bits["\r"] & ~before_end):
            return None
    if quote:
        quoted = bits[quote]
        # A byte is quoted where an odd number of quotes precede it: a running XOR, within words and then across them.
        for shift in (1, 2, 4, 8, 16, 32):
            quoted ^= quoted << np.uint64(shift)
        quoted[1:] ^= -np.bitwise_xor.accumulate(quoted[:-1] >> np.uint64(63))
        if np.any(quoted & ends):
            return None
        separators &= ~quoted

    # Up to the end of the nth line, there must be n rows' worth of separators. Each turn takes a word's first end.
    words = np.flatnonzero(ends != 0)
    passed = np.cumsum(np.bitwise_count(separators), dtype=np.int64)[words]
    ends, separators = ends[words], separators[words]
    lines = np.cumsum(np.bitwise_count(ends), dtype=np.int64)
    rows = int(lines[-1])
    while len(ends):
        later = ends & (ends - one)
        due = (lines - np.bitwise_count(later)) * (width - 1)
        if np.any(passed - np.bitwise_count(separators & ~((ends ^ later) - one)) != due):
            return None
        more = np.flatnonzero(later != 0)
        ends, separators, passed, lines = later[more], separators[more], passed[more], lines[more]
    return rows
