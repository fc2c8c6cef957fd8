"""What a run computes, in a form that can be sent to a worker."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from fastscore import engine, sources
from fastscore.card import Card
from fastscore.sources import ReadOptions, SourceFile, Wanted


@dataclass(frozen=True)
class Job:
    cards: tuple[Card, ...]
    keep: tuple[str, ...] | None
    extras: engine.Extras
    partition_by: tuple[str, ...]
    # Out of the repr, which Dask logs when a task fails: it may hold credentials.
    read: ReadOptions = field(repr=False)
    workload: engine.Workload | None = None

    @property
    def wanted(self) -> Wanted:
        return Wanted(self.cards, self.keep or (), rest=self.keep is None)

    def without(self, copied: Collection[str], file: SourceFile) -> "Job":
        """The job of making all that is not copied, for files like this described one."""
        kept = [*(file.schema or ()), *file.key_names] if self.keep is None else self.keep
        return replace(self, keep=tuple(name for name in dict.fromkeys(kept) if name not in copied))

    def scan(self, files: Sequence[SourceFile]) -> pl.LazyFrame:
        return sources.scan_files(files, self.wanted, self.read)

    def scored(self, lazy: pl.LazyFrame, files: Sequence[SourceFile], keys: Collection[str] = ()) -> engine.Scored:
        """The kept columns, any of `keys` that `lazy` has, and the outputs."""
        schema = lazy.collect_schema()
        written = sources.originals(schema)
        keep = [name for name in schema if name not in written.values()] if self.keep is None else self.keep
        kept = list(dict.fromkeys([*keep, *(name for name in keys if name in schema)]))
        decoded = files[0].outline is None
        return engine.scored(self.cards, lazy, self.extras, kept, written, decoded=decoded, work=self.workload)
