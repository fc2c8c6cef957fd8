"""The rows of a CSV file, a block of lines at a time, on several threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, repeat

import polars as pl
import pyarrow as pa

from fastscore.errors import DataError
from fastscore.sources.text.dialect import LINE_END, WIDTH, Dialect, OpenQuoteError, Parsed
from fastscore.sources.text.grid import AS_CSV, LINE, Row, Types, positions
from fastscore.sources.text.lines import safe_lines
from fastscore.sources.text.output import as_csv
from fastscore.sources.text.source import Source

FIRST_BLOCK = 1 << 18
BLOCK = 1 << 24
AHEAD = 3
LONGEST_CELL = 1 << 24


@dataclass(frozen=True)
class Body:
    source: Source
    dialect: Dialect
    header: Row
    ragged: bool
    footer_rows: int
    trusts_quotes: bool

    def batches(self, types: Callable[[], Types]) -> Iterator[pl.DataFrame]:
        held: deque[pl.DataFrame] = deque()  # rows that are no data if the file ends here
        for rows in self._blocks(types):
            held.append(rows)
            while held and (count := self._surely_data(held)):
                yield self._checked(held[0].head(count), types())
                held[0] = held[0].slice(count)
                if held[0].is_empty():
                    held.popleft()

    def _blocks(self, types: Callable[[], Types]) -> Iterator[pl.DataFrame]:
        line, unclosed, width = self.header[0] + 1, b"", len(self.header[1])

        def parse(data: bytes) -> Parsed:
            cells = {position: kind for position, kind in types().items() if position != AS_CSV}
            try:
                parsed = self.dialect.parse(data, width, cells)
                if AS_CSV not in types() or not parsed.is_plain:
                    return parsed
                if (lines := safe_lines(data)) is not None:
                    return parsed._replace(rows=parsed.rows.with_columns(lines.alias(AS_CSV)))
                return parsed._replace(rows=self.dialect.whole(data, width), is_plain=False)
            except (pa.ArrowInvalid, UnicodeError, pl.exceptions.PolarsError):
                raise self.source.undecodable() from None

        for data, parsing in _ahead(parse, self.source.blocks(line - 1, chain([FIRST_BLOCK], repeat(BLOCK)))):
            try:
                parsed = parse(unclosed + data) if unclosed else parsing.result()
            except OpenQuoteError as error:  # the block ends within a cell, so the next is parsed again with it
                unclosed, start = unclosed + data, line + error.line
                if len(unclosed) > BLOCK + LONGEST_CELL:
                    break
                continue
            rows = parsed.rows.with_columns(pl.col(LINE) + line)
            rows = rows if parsed.is_plain or width == 1 else rows.filter(_is_filled(rows))
            line, unclosed = line + parsed.lines, b""
            if rows.height:
                yield rows
        if unclosed:
            raise self._error(start, "a quote does not close; mend it, or read quotes as plain text with --quote none")

    def _surely_data(self, held: deque[pl.DataFrame]) -> int:
        """How many of the first frame's rows. With one column, a blank line above a value is a missing value."""
        first, *later = (_is_filled(rows).arg_true() if WIDTH in rows else range(rows.height) for rows in held)
        spare = sum(map(len, later)) - self.footer_rows
        return held[0].height if spare > 0 else first[len(first) + spare - 1] + 1 if len(first) + spare > 0 else 0

    def _checked(self, rows: pl.DataFrame, types: Types) -> pl.DataFrame:
        if WIDTH not in rows:
            return rows
        self._refuse_swallowed_rows(rows)
        header_line, names = self.header
        named, width = max(at for at, name in enumerate(names, 1) if name.strip()), rows[WIDTH]
        spills = _is_filled(rows.drop(positions(len(names)))) if self.ragged else width > len(names)
        for line, cells in rows.filter(spills | ((width < named) & (not self.ragged))).head(1)[LINE, WIDTH].iter_rows():
            if cells > len(names):
                remedy = "put quotes around a cell that holds the separator"
            else:
                remedy = "read the absent cells as missing with --ragged, or skip a closing note with --footer-rows"
            raise self._error(
                line,
                f"has {cells} cell{'s' * (cells > 1)}, but the header (line {header_line}) has {len(names)}; {remedy}. "
                "If the table was misjudged, pass --separator or --header-row",
            )
        if AS_CSV in types:
            rows = rows.with_columns(as_csv(rows[positions(len(names))]).alias(AS_CSV))
        return rows[LINE, *types]

    def _refuse_swallowed_rows(self, rows: pl.DataFrame) -> None:
        """Two stray quotes in one column make a single cell of all the rows between them."""
        separator, width = self.dialect.separator, len(self.header[1])
        for at in range(0 if self.trusts_quotes or width < 2 else width):
            for line, cell in rows.filter(rows[str(at)].str.contains("[\r\n]"))[LINE, str(at)].iter_rows():
                first, *between, last = LINE_END.split(cell)
                ends_fit = first.count(separator) >= width - 1 - at and last.count(separator) >= at
                if ends_fit and all(each.count(separator) >= width - 1 for each in between if each.strip()):
                    raise self._error(
                        line,
                        f"a quote there closes only on line {line + len(between) + 1}, and the lines between look like "
                        f"rows; read quotes as plain text with --quote none, or pass --quote '{self.dialect.quote}' "
                        "if that is one cell",
                    )

    def _error(self, line: int, message: str) -> DataError:
        return DataError(f"{self.source.name}, line {line}: {message}")


def _is_filled(rows: pl.DataFrame) -> pl.Series:
    filled = (cells.str.strip_chars().fill_null("") != "" for cells in rows if cells.dtype == pl.String)
    return (
        pl.DataFrame([pl.repeat(False, rows.height, eager=True), *filled])
        .select(pl.any_horizontal(pl.all()))
        .to_series()
    )


def _ahead(parse: Callable[[bytes], Parsed], blocks: Iterator[bytes]) -> Iterator[tuple[bytes, Future[Parsed]]]:
    """The next few blocks are read and parsed meanwhile, so that no core idles."""
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(AHEAD) as parsers:

        def start() -> tuple[bytes, Future[Parsed]] | None:
            data = next(blocks, None)
            return None if data is None else (data, parsers.submit(parse, data))

        coming = deque(reader.submit(start) for _ in range(AHEAD))
        while started := coming.popleft().result():
            coming.append(reader.submit(start))
            yield started
