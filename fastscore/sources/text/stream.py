"""A grid as a Polars source, which reads and converts only the columns that the query uses."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import polars as pl

from fastscore.card.needs import Need
from fastscore.errors import DataError
from fastscore.sources.files import ORIGINAL, WHOLE_LINE
from fastscore.sources.plugin import scan_batches
from fastscore.sources.text.columns import Reader, reader_for
from fastscore.sources.text.content import typed_by_content
from fastscore.sources.text.footer import refuse_footer
from fastscore.sources.text.garbled import refuse_garbled
from fastscore.sources.text.grid import AS_CSV, LINE, Grid, Types
from fastscore.sources.text.header import Names
from fastscore.sources.text.numbers import Notation, Numbers


@dataclass(frozen=True)
class Stream:
    grid: Grid
    names: Names
    needs: Mapping[str, Need]
    notation: Notation
    missing: Collection[str]
    refuse_footer: bool
    categorical: Collection[str] = ()

    def scan(self, by_content: Sequence[str]) -> pl.LazyFrame:
        """A doubt about a column that is typed `by_content` stops only a query that uses the column."""
        typed = self._typed(by_content)
        readers = self._readers(self.names.positions)
        schema = {name: self.grid.sample[position].dtype for name, position in self.names.positions.items()}
        schema |= {name: reader.dtype() for name, reader in readers.items()}
        schema |= {name: values.dtype for name, values in typed.items() if isinstance(values, pl.Series)}
        schema |= {ORIGINAL + name: pl.String() for name in readers}
        schema |= {WHOLE_LINE: pl.String()} if self.grid.has_lines and not self.names.margins else {}
        return scan_batches(lambda columns: self._frames(columns, typed), schema)

    def _readers(self, columns: Collection[str]) -> dict[str, Reader]:
        samples = {name: self.grid.sample[self.names.positions[name]] for name in columns if name in self.needs}
        return {
            name: reader_for(self.needs[name], sample, Numbers(name, sample.name, self.notation), self.missing)
            for name, sample in samples.items()
            if sample.dtype == pl.String
        }

    def _typed(self, columns: Sequence[str]) -> dict[str, pl.Series | DataError]:
        if not columns:
            return {}
        text = {self.names.positions[name]: pl.String for name in columns}
        batches = [batch.select(LINE, *text) for batch in self._batches(lambda: text)]
        cells = pl.concat(batches) if batches else self.grid.sample.clear()

        def typed(name: str, position: str) -> pl.Series | DataError:
            try:
                return self.names.doubts.get(name) or typed_by_content(
                    cells[position],
                    cells[LINE],
                    Numbers(name, position, self.notation),
                    self.missing,
                    is_categorical=name in self.categorical,
                )
            except DataError as doubt:
                return doubt

        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            return dict(zip(columns, pool.map(typed, columns, text), strict=True))

    def _frames(self, columns: list[str], typed: Mapping[str, pl.Series | DataError]) -> Iterator[pl.DataFrame]:
        held = {}
        for name in columns:
            if isinstance(values := typed.get(name), DataError):
                raise values
            if values is not None:
                held[name] = values
        if len(held) == len(columns):
            yield pl.DataFrame(held)
            return

        readers = self._readers(columns)
        known = self.names.positions | {"": AS_CSV}
        places = {name: known[name.removeprefix(ORIGINAL)] for name in columns if name not in held}
        as_written = {position: pl.String for name, position in places.items() if name not in readers}
        done = 0
        for batch in self._batches(lambda: {places[n]: reader.parse_as for n, reader in readers.items()} | as_written):
            frame = {name: values.slice(done, batch.height) for name, values in held.items()}
            frame |= {name: batch[position] for name, position in places.items()}
            frame |= {name: reader.read(frame[name], batch[LINE]) for name, reader in readers.items()}
            done += batch.height
            yield pl.DataFrame({name: frame[name] for name in columns})

    def _batches(self, types: Callable[[], Types]) -> Iterator[pl.DataFrame]:
        """The grid's batches, once nothing in the margins is lost and no total or note passes for data."""
        first = next(iter(self.names.positions.values()))
        watched = dict.fromkeys([first, *self.names.margins], pl.String)
        last = None
        for batch in self.grid.batches(lambda: {**watched, **types()}):
            for position in self.names.margins:
                if (stray := batch.filter(pl.col(position).str.strip_chars() != "")).height:
                    raise self.grid.error(
                        stray[LINE][0],
                        f"{stray[position][0]!r} is in column {int(position) + 1}, which has no name; "
                        "name the column, or put quotes around a cell that holds the separator",
                    )
            refuse_garbled(self.grid, batch)
            if batch.height:
                last = batch
                yield batch
        if self.refuse_footer and last is not None:
            refuse_footer(self.grid, last, first)
