"""Making the new output in a claimed destination: reuse, score and judge."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import polars as pl

from fastscore import sources
from fastscore.batch import history
from fastscore.batch.destinations.protocol import Destination, Existing, Output
from fastscore.batch.executors import run_units
from fastscore.batch.gates import Earlier, Gates, Scored
from fastscore.batch.job import SHARING, Job, Mode, Stamp
from fastscore.batch.kept import repays_copying
from fastscore.batch.layout import Layout, format_of_out, layout_of
from fastscore.batch.pieces import (
    Piece,
    as_note,
    entry_of,
    from_notes,
    new_names,
    partition_key,
    reusable,
    with_parts,
    without_split_compaction,
)
from fastscore.batch.record import Fields, Record, recipe_of
from fastscore.batch.shape import shared_keys
from fastscore.batch.sinks import Sink
from fastscore.batch.summary import Summary, summarise
from fastscore.batch.units import units_of
from fastscore.batch.worker import merge, score_unit
from fastscore.engine import Workload
from fastscore.errors import DataError, UsageError
from fastscore.sources import SourceFile
from fastscore.sources.files import STDIN
from fastscore.sources.frames import Opened
from fastscore.sources.text import Text
from fastscore.version import __version__

_RECENT_RUNS = 7  # whose rows --max-jump compares with, in a shared table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    """Rows that are staged and have passed the gates, or none if OUT is up to date."""

    summary: Summary
    pieces: Sequence[Piece]
    output: Output | None = None


@dataclass(frozen=True)
class Run:
    job: Job
    request: Fields
    out: str
    mode: Mode
    stamp: Stamp
    destination: Destination
    existing: Existing
    gates: Gates | None
    cluster: str | None
    progress: Callable[[int, int], None] | None
    started: float

    def prepare(
        self, files: Sequence[SourceFile], on_start: Callable[[], object], unwritten: Collection[str] = ()
    ) -> Prepared:
        """`on_start` is called if there is work to do. The `unwritten` paths have no row to write, and are not read."""
        kept = self._still_good(files)
        if self._is_up_to_date(kept, files):
            return Prepared(self._judged(kept, files, reused=len(files)), kept)
        on_start()
        run, shape = self, self.existing.shape
        if shape and self._must_fit:
            run = replace(self, job=shape.suit(self.job, shared_keys(files)))
        return run._make(files, kept, unwritten)

    @property
    def _previous(self) -> Record | None:
        """The record of the output that this one replaces."""
        return None if self.mode in SHARING else self.existing.record

    @property
    def _must_fit(self) -> bool:
        return self.mode in SHARING or self.destination.fixed_shape

    @property
    def _incremental(self) -> bool:
        return self.mode == "incremental"

    def _still_good(self, files: Sequence[SourceFile]) -> list[Piece]:
        """The published pieces whose inputs and parts are both as they were."""
        if not (self._incremental and self._previous):
            return []
        intact, compacted = self.destination.survey(self._previous)
        whole = [piece for piece in self._previous.pieces if all(part.name in intact for part in piece.parts)]
        return without_split_compaction(reusable(whole, files), compacted)

    def _is_up_to_date(self, kept: Sequence[Piece], files: Sequence[SourceFile]) -> bool:
        """Known without opening an input, and then nothing is written."""
        return (
            self._previous is not None
            and self._previous.fields["version"] == __version__
            and len(kept) == len(self._previous.pieces)
            and sum(len(piece.inputs) for piece in kept) == len(files)
        )

    def _make(self, files: Sequence[SourceFile], kept: Sequence[Piece], unwritten: Collection[str]) -> Prepared:
        files, facts = self._described(files), self._facts(files)
        if self.mode == "append":
            history.refuse_taken(
                self.out, self.destination.history(), facts, [(each.path, each.size) for each in files]
            )
        layout = layout_of(self.job, files, self.out, self.destination, self.existing.shape, must_fit=self._must_fit)
        if self.mode == "replace_partitions" and not layout.keys:
            raise UsageError(
                f"--replace-partitions needs partitions, and {self.out} would have none. Score a partitioned input, "
                "pass --partition-by for a new table, or use --append."
            )
        recipe = recipe_of(self.request, layout)
        if not self._previous or self._previous.fields["recipe"] != recipe:
            kept = []
        if self._incremental:
            kept = reusable([*from_notes(recipe, self.destination.resume(), self.destination.staged()), *kept], files)
        else:
            self.destination.reset()
        reused = {entry.path for piece in kept for entry in piece.inputs}
        waiting = [file for file in files if file.path not in reused]
        logger.info("%s: scoring %d of %d files", self.out, len(waiting), len(files))
        pieces = [*kept, *(Piece((entry_of(file),), (), {}) for file in waiting if file.path in unwritten)]
        pieces += self._score([file for file in waiting if file.path not in unwritten], layout, recipe)
        order = {file.path: index for index, file in enumerate(files)}
        pieces.sort(key=lambda piece: order[piece.inputs[0].path])
        summary = self._judged(pieces, files, len(reused))
        if self.gates and facts["filtered"] and not summary.rows + summary.rejected:
            raise DataError(f"No row passes --where {self.job.read['where']}. Nothing was published.")
        output = self._output(pieces, layout, facts | {"recipe": recipe})
        if output.rows != summary.rows:
            raise DataError(f"{summary.rows:,} rows were scored, but {output.rows:,} written. Nothing was published.")
        return Prepared(summary, pieces, output)

    def _facts(self, files: Sequence[SourceFile]) -> Fields:
        return {
            "created": self.stamp.time.isoformat(timespec="seconds"),
            "run_id": self.stamp.run_id,
            "mode": self.mode,
            **self.request,
            "card_data": [card.to_dict() for card in self.job.cards],
            "input_versions": dict(filter(None, (file.format.version for file in files))),
            "filtered": any(sources.is_filtered(file, self.job.read) for file in files),
            "digests": history.digests(files, self.job.read) if self.mode in SHARING else {},
        }

    def _described(self, files: Sequence[SourceFile]) -> list[SourceFile]:
        files = sources.describe(files, self.job.wanted, self.job.read)
        if self.cluster and any(file.path == STDIN for file in files):
            raise DataError("A cluster cannot read standard input. Save it as a file, or drop --cluster.")
        if len(files) == 1 and files[0].format == Text() and not self.cluster:  # opening a workbook reads it
            return [replace(files[0], format=Opened(sources.opened(files, self.job.wanted, self.job.read)))]
        return files

    def _score(self, files: Sequence[SourceFile], layout: Layout, recipe: str) -> list[Piece]:
        units = units_of(
            files,
            one_file=bool(format_of_out(self.out)),
            repartitioned=bool(self.job.partition_by),
            incremental=self._incremental,
            filtered=bool(self.job.only),
        )
        has_special = any(type.special for type in layout.copied.values())
        if not (has_special or repays_copying(self.job, files, layout.copied)):
            layout = replace(layout, copied={})
        pieces: list[Piece] = []
        done, whole = 0, sum(unit.size for unit in units)

        def finished(more: list[Piece]) -> None:
            nonlocal done
            if more:
                self.destination.note(as_note(recipe, more))
            pieces.extend(more)
            done += sum(entry.size for piece in more for entry in piece.inputs)
            logger.debug("%s: %d of %d bytes are scored", self.out, done, whole)
            if self.progress:
                self.progress(done, whole)

        finished([])
        job = replace(self.job, workload=Workload(sources.rough_rows(files)))
        is_whole = len(units) == 1 and not self.job.only
        run_units(
            partial(score_unit, job, layout, self._sink(layout, whole_output=is_whole)), units, finished, self.cluster
        )
        return pieces

    def _judged(self, pieces: Sequence[Piece], files: Sequence[SourceFile], reused: int) -> Summary:
        previous = self._previous if self._incremental else None
        before = {entry for piece in previous.pieces for entry in piece.inputs} if previous else set()
        removed = len({entry.path for entry in before} - {file.path for file in files})
        seconds = time.perf_counter() - self.started
        summary = summarise(self.out, self.job.cards, pieces, reused, removed, seconds, self.stamp.run_id)
        # Rows that are scored again, for a wider schema or a lost part, would dilute those that have just arrived.
        arrived = [piece for piece in pieces if not before.issuperset(piece.inputs)]
        if self.gates:
            self.gates.judge(self.job, summary, Scored(pieces, arrived, files), self._earlier(pieces))
        return summary

    def _earlier(self, pieces: Sequence[Piece]) -> Earlier:
        is_named = bool(self.request["input"]) and STDIN not in self.request["input"]
        if self.mode not in SHARING:
            previous = self._previous
            is_same = previous and is_named and not previous.difference(self.request, of_cards=False)
            return Earlier([previous] if previous else [], previous.rows if previous and is_same else 0)
        recent = list(islice(self.destination.history(), _RECENT_RUNS))
        if self.mode == "append" or not is_named:
            return Earlier(recent, 0)
        partitions = {partition_key(part.partition) for piece in pieces for part in piece.parts if part.rows}
        return Earlier(
            recent, history.rows_last_written(self.destination.history(partitions), self.request, partitions)
        )

    def _output(self, pieces: list[Piece], layout: Layout, facts: Fields) -> Output:
        one_file = bool(format_of_out(self.out))
        if not one_file:
            pieces = [with_parts(piece, (part for part in piece.parts if part.rows)) for piece in pieces]
        elif len(pieces) > 1 or self.job.only:
            with ThreadPoolExecutor(1) as pool:  # off the main thread, as units are, for the sake of Ctrl-C
                sinks = self._sink(layout, whole_output=False), self._sink(layout, whole_output=True)
                pieces = [pool.submit(merge, pieces, *sinks).result()]
        if not self._must_fit and not any(piece.parts for piece in pieces):
            # Readers still need a schema, and no folder holds the keys.
            layout = Layout(pl.Schema({**layout.schema, **layout.keys}), pl.Schema())
            empty = self._sink(layout, whole_output=False).stream(pl.LazyFrame(schema=layout.schema))
            pieces[0] = replace(pieces[0], parts=(empty,), published=False)
        staged = self.destination.staged()
        if any(staged.get(part.name) != part.size for piece in pieces if not piece.published for part in piece.parts):
            raise DataError(
                f"Files that the workers wrote are not in {self.destination.staging}, so nothing was published. "
                "On a cluster, every machine must see OUT at the same path."
            )
        name = self.out.rpartition("/")[2]
        names = {pieces[0].parts[0].name: name} if one_file else new_names(pieces, facts["recipe"])
        parts = (part for piece in pieces for part in piece.parts if self.mode == "replace_partitions")
        return Output(
            pieces,
            names,
            layout.schema,
            layout.keys,
            facts,
            layout.computed,
            {partition_key(part.partition) for part in parts},
        )

    def _sink(self, layout: Layout, *, whole_output: bool) -> Sink:
        options, file_format = self.job.read.get("storage_options"), format_of_out(self.out) if whole_output else None
        return Sink(
            self.destination.staging, options, layout.schema, file_format, self.destination.key_style == "column"
        )
