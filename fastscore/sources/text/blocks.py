"""The rows of a CSV file, a block at a time: Polars reads the regular blocks, and the csv module the rest."""

import io
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice, repeat
from typing import Any, TextIO, TypeVar

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.text.grid import Row, Types, frame_of, is_blank
from fastscore.sources.text.regular import Regular
from fastscore.sources.text.source import Source

T = TypeVar("T")
R = TypeVar("R")

FIRST_BLOCK = 1 << 18
BLOCK = 1 << 24
AHEAD = 3
SMALL_BLOCK = 1 << 16
_LINE_END = re.compile(r"\r\n?|\n")
_CLOSING_BLANKS = re.compile(rb"(?<=\n)(\r?\n)+\Z")


def _own_csv_module() -> Any:
    """The limit on a cell's length belongs to the module, and the process's own is not ours to raise."""
    spec = find_spec("_csv")
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(LONGEST_CELL)
    return module


LONGEST_CELL = 1 << 24
csv = _own_csv_module()


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None
    padded: bool = False
    """Spaces after a separator belong to it."""

    def rows(self, name: str, lines: Iterable[str], first: int, count: int, strict: bool = True) -> Iterator[Row]:
        """The rows that start in the next `count` lines, each with the number of its last line."""
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )
        while (done := reader.line_num) < count:
            try:
                cells = next(reader)
            except csv.Error as error:
                raise DataError(
                    f"{name}, line {first + done}: a quote does not close at the end of its cell ({error}); "
                    "mend it, or read quotes as plain text with --quote none"
                ) from None
            if self.separator == " " and cells[-1:] == [""]:
                cells.pop()
            yield first + reader.line_num - 1, cells


def _ahead(work: Callable[[T], R], items: Iterator[T]) -> Iterator[tuple[T, R]]:
    """Each item and its result, in order. The next few are read and worked on meanwhile, so that no core idles."""
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(AHEAD) as workers:

        def start() -> tuple[T, Future[R]] | None:
            item = next(items, None)
            return None if item is None else (item, workers.submit(work, item))

        coming = deque(reader.submit(start) for _ in range(AHEAD))
        while started := coming.popleft().result():
            coming.append(reader.submit(start))
            yield started[0], started[1].result()


@dataclass(frozen=True)
class Body:
    source: Source
    dialect: Dialect
    header: Row
    ragged: bool
    footer_rows: int
    trusts_quotes: bool

    def batches(self, types: Callable[[], Types]) -> Iterator[pl.DataFrame]:
        def parsed(block: Regular | list[Row]) -> pl.DataFrame | None:
            return block.read(types()) if isinstance(block, Regular) else None

        held: list[Row] = []
        for block, frame in _ahead(parsed, self._blocks()):
            if frame is not None and isinstance(block, Regular) and frame.height > self.footer_rows:
                kept = frame.height - self.footer_rows
                if held:
                    yield frame_of(self._checked(held), types())
                yield frame.head(kept)
                last = block.data.rsplit(b"\n", self.footer_rows + 1)[1:] if self.footer_rows else []
                held = self._rows(b"\n".join(last).decode(), block.first_line + kept, ())
                continue
            if isinstance(block, Regular):
                block = self._rows(block.data.decode(), block.first_line, ())
            rows, held = self._split(held + block)
            yield frame_of(self._checked(rows), types())

    def _blocks(self) -> Iterator[Regular | list[Row]]:
        line = self.header[0]
        # Decoding and encoding again would cost half as much as parsing, so regular UTF-8 stays bytes.
        for data in self.source.utf8_blocks(line, chain([FIRST_BLOCK, BLOCK // 4], repeat(BLOCK))):
            if not data:
                return
            blank = _CLOSING_BLANKS.search(data[-100:])  # as files often end
            if (regular := self._regular(data[: -len(blank[0])] if blank else data, line + 1)) is None:
                break
            line += regular.rows + (blank[0].count(b"\n") if blank else 0)
            yield regular
        with self.source.text() as text:
            deque(islice(text, line), maxlen=0)
            yield from self._text_blocks(text, (), line, chain([FIRST_BLOCK], repeat(BLOCK)))

    def _text_blocks(
        self, text: TextIO, rest: Iterable[str], line: int, sizes: Iterator[int]
    ) -> Generator[Regular | list[Row], None, int]:
        """Returns the last line. A large block is taken apart, so that one odd row slows only its neighbours."""
        while block := text.read(size := next(sizes)) + text.readline():
            found = self._regular(block.encode(), line + 1)
            if found is None and size > FIRST_BLOCK:
                parts = io.StringIO(block, newline="")
                line = yield from self._text_blocks(parts, chain(text, rest), line, repeat(size // 8))
                continue
            rows = found or self._rows(block, line + 1, chain(text, rest))
            line = line + rows.rows if isinstance(rows, Regular) else rows[-1][0]
            yield rows
        return line

    def _rows(self, block: str, line: int, rest: Iterable[str]) -> list[Row]:
        lines = io.StringIO(block, newline="").readlines()
        return list(self.dialect.rows(self.source.name, chain(lines, rest), line, len(lines)))

    def _regular(self, data: bytes, line: int) -> Regular | None:
        separator, width = self.dialect.separator, len(self.header[1])
        is_small_file = len(data) < SMALL_BLOCK and line == self.header[0] + 1
        if is_small_file or width == 1:
            return None
        if self.dialect.padded and separator != " " and (self.dialect.quote or "\0").encode() not in data:
            data = data.replace(f"{separator} ".encode(), separator.encode())
        if self.dialect.padded and (f"{separator} ".encode() in data or b"\n " in data or data.startswith(b" ")):
            return None
        return Regular.of(data, separator, self.dialect.quote, width, line)

    def _split(self, rows: list[Row]) -> tuple[list[Row], list[Row]]:
        """The rows that are surely data, and those that are not if the file ends here."""
        # In a table of one column, a blank line above a value is a missing value.
        if len(self.header[1]) > 1:
            rows = [row for row in rows if not is_blank(row[1])]
        filled = [at for at, (_, cells) in enumerate(rows) if not is_blank(cells) or cells == [""]]
        end = filled[-1 - self.footer_rows] + 1 if len(filled) > self.footer_rows else 0
        return rows[:end], rows[end:]

    def _checked(self, rows: list[Row]) -> list[Row]:
        header_line, names = self.header
        named = max(at for at, name in enumerate(names, 1) if name.strip())
        for line, cells in rows:
            self._refuse_swallowed_rows(line, cells)
            if len(cells) > len(names) and not (self.ragged and is_blank(cells[len(names) :])):
                remedy = "put quotes around a cell that holds the separator"
            elif 0 < len(cells) < named and not self.ragged:
                remedy = "read the absent cells as missing with --ragged, or skip a closing note with --footer-rows"
            else:
                continue
            raise DataError(
                f"{self.source.name}, line {line}: has {len(cells)} cell{'s' * (len(cells) > 1)}, but the header "
                f"(line {header_line}) has {len(names)}; {remedy}. "
                "If the table was misjudged, pass --separator or --header-row"
            )
        return rows

    def _refuse_swallowed_rows(self, last_line: int, cells: Sequence[str]) -> None:
        """Two stray quotes in one column make a single cell of all the rows between them."""
        separator, width = self.dialect.separator, len(cells)
        for at, cell in enumerate(() if self.trusts_quotes or width < 2 else cells):
            if "\n" in cell or "\r" in cell:
                first, *between, last = _LINE_END.split(cell)
                breaks = len(between) + 1
                ends_fit = first.count(separator) >= width - 1 - at and last.count(separator) >= at
                if ends_fit and all(line.count(separator) >= width - 1 for line in between if line.strip()):
                    raise DataError(
                        f"{self.source.name}, line {last_line - breaks}: a quote there closes only on line "
                        f"{last_line}, and the lines between look like rows; read quotes as plain text with "
                        f"--quote none, or pass --quote '{self.dialect.quote}' if that is one cell"
                    )
