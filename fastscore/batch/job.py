"""What a run computes, in a form that can be sent to a worker."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, NamedTuple

import polars as pl

from fastscore import engine, sources
from fastscore.card import Card
from fastscore.plan.reach import NOT_APPLICABLE
from fastscore.sources import ReadOptions, SourceFile, Wanted

# To renew is to overwrite only what came from the same INPUT, as a file of rejects is.
Mode = Literal["create", "overwrite", "renew", "incremental", "replace_partitions", "append"]
SHARING: tuple[Mode, ...] = ("replace_partitions", "append")  # these leave the rest of OUT alone, whoever wrote it


class Stamp(NamedTuple):
    """What tells one run from another."""

    run_id: str
    time: datetime


@dataclass(frozen=True)
class Job:
    cards: tuple[Card, ...]
    keep: tuple[str, ...] | None
    extras: engine.Extras
    partition_by: tuple[str, ...]
    # Out of the repr, which Dask logs when a task fails: it may hold credentials.
    read: ReadOptions = field(repr=False)
    stamp: Stamp | None = None  # if the rows are to bear it
    only: Literal["scored", "unscored"] | None = None  # the rows that are written, if not all
    workload: engine.Workload | None = None

    @property
    def wanted(self) -> Wanted:
        return Wanted(self.cards, self.keep or (), rest=self.keep is None, lines=self.keep is None)

    def keeps(self, name: str) -> bool:
        return self.keep is None or name in self.keep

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
        scored = engine.scored(self.cards, lazy, self.extras, kept, written, decoded=decoded, work=self.workload)
        if self.stamp is None:
            return scored
        stamps = self._stamps(self.stamp)
        engine.kept_names(kept, None, stamps)
        types = pl.DataFrame().select(**stamps).schema
        return replace(
            scored,
            schema=pl.Schema(scored.schema | types),
            rows=lambda watch: scored.rows(watch).with_columns(**stamps),
        )

    @property
    def is_written(self) -> pl.Expr | None:
        """A row is unscored if any card that applies leaves it so."""
        causes = (engine.column(self._output_name(card, "unscored")) for card in self.cards)
        is_scored = pl.all_horizontal(cause.is_null() | (cause.cast(pl.String) == NOT_APPLICABLE) for cause in causes)
        return {None: None, "scored": is_scored, "unscored": ~is_scored}[self.only]

    def _stamps(self, stamp: Stamp) -> dict[str, pl.Expr]:
        texts = {self._output_name(card, "card_hash"): card.rules_hash for card in self.cards}
        texts[f"{self.extras.prefix}run_id"] = stamp.run_id
        time = {f"{self.extras.prefix}scored_at": pl.lit(stamp.time, pl.Datetime("us", "UTC"))}
        return {name: pl.lit(text, pl.Enum([text])) for name, text in texts.items()} | time

    def _output_name(self, card: Card, output: str) -> str:
        return self.extras.name_of(output, card, len(self.cards))
