"""What a run computes, in a form that can be sent to a worker."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import polars as pl

from fastscore import engine, sources
from fastscore.card import Card
from fastscore.sources import ReadOptions, SourceFile
from fastscore.sources.text import originals


@dataclass(frozen=True)
class Job:
    cards: tuple[Card, ...]
    keep: tuple[str, ...] | None
    extras: engine.Extras
    partition_by: tuple[str, ...]
    # Out of the repr, which Dask logs when a task fails: it may hold credentials.
    read: ReadOptions = field(repr=False)
    frame: pl.LazyFrame | None = field(default=None, repr=False)  # the whole input, if it is already open
    workload: engine.Workload | None = None

    @property
    def needed(self) -> list[str]:
        """The columns that every input must have."""
        return list(dict.fromkeys([*(name for card in self.cards for name in card.columns), *(self.keep or ())]))

    def scan(self, files: Sequence[SourceFile]) -> pl.LazyFrame:
        if self.frame is not None:
            return self.frame
        return sources.scan_files(files, self.cards, self.keep or (), **self.read)

    def reading(self, files: Sequence[SourceFile]) -> AbstractContextManager[None]:
        columns = None if self.keep is None else [*self.needed, *self.partition_by]
        return sources.reading(files, columns, **self.read)

    def scored(self, lazy: pl.LazyFrame, files: Sequence[SourceFile], keys: Sequence[str] = ()) -> engine.Scored:
        """The kept columns, any of `keys` that `lazy` has, and the outputs."""
        schema = lazy.collect_schema()
        written = originals(schema)
        keep = [name for name in schema if name not in written.values()] if self.keep is None else self.keep
        kept = list(dict.fromkeys([*keep, *(name for name in keys if name in schema)]))
        return engine.scored(
            self.cards, lazy, self.extras, kept, written, decoded=files[0].kind == "text", work=self.workload
        )
