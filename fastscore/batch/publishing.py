"""Making the new output in a claimed destination: reuse, score, judge, commit."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from fastscore import sources
from fastscore.batch.destinations import file_format
from fastscore.batch.destinations.protocol import Destination, Output
from fastscore.batch.executors import run_units
from fastscore.batch.gates import Gates
from fastscore.batch.job import Job
from fastscore.batch.kept import repays_copying
from fastscore.batch.layout import Layout, layout_of
from fastscore.batch.pieces import (
    Piece,
    as_note,
    from_notes,
    new_names,
    reusable,
    with_parts,
    without_split_compaction,
)
from fastscore.batch.record import Fields, Record, recipe_of
from fastscore.batch.sinks import Sink
from fastscore.batch.summary import Summary, summarise
from fastscore.batch.units import units_of
from fastscore.batch.worker import merge, score_unit
from fastscore.engine import Workload
from fastscore.errors import DataError, FastscoreError
from fastscore.sources import SourceFile
from fastscore.sources.changes import Watch
from fastscore.sources.failures import READ_ERRORS
from fastscore.sources.files import STDIN
from fastscore.sources.frames import Opened
from fastscore.version import __version__


@dataclass(frozen=True)
class Run:
    job: Job
    request: Fields
    out: str
    destination: Destination
    previous: Record | None  # of the output that this one replaces
    gates: Gates
    incremental: bool
    cluster: str | None
    progress: Callable[[int, int], None] | None
    on_publish: Callable[[], None]
    started: float

    def publish(self, files: Sequence[SourceFile]) -> Summary:
        kept = self._still_good(files)
        if self._is_up_to_date(kept, files):
            return self._judged(kept, files, reused=len(files))
        watch = Watch(files, self.job.read)
        try:
            output, summary = self._make(files, kept)
        except (FastscoreError, *READ_ERRORS):
            watch.refuse_changes()  # which may be the cause
            raise
        watch.refuse_changes()
        self.destination.commit(output, self.on_publish)
        return replace(summary, seconds=time.perf_counter() - self.started)

    def _still_good(self, files: Sequence[SourceFile]) -> list[Piece]:
        """The published pieces whose inputs and parts are both as they were."""
        if not (self.incremental and self.previous):
            return []
        intact, compacted = self.destination.survey(self.previous)
        whole = [piece for piece in self.previous.pieces if all(part.name in intact for part in piece.parts)]
        return without_split_compaction(reusable(whole, files), compacted)

    def _is_up_to_date(self, kept: Sequence[Piece], files: Sequence[SourceFile]) -> bool:
        """Known without opening an input, and then nothing is written."""
        return (
            self.previous is not None
            and self.previous.fields["version"] == __version__
            and len(kept) == len(self.previous.pieces)
            and sum(len(piece.inputs) for piece in kept) == len(files)
        )

    def _make(self, files: Sequence[SourceFile], kept: Sequence[Piece]) -> tuple[Output, Summary]:
        files = self._described(files)
        layout = layout_of(self.job, files, self.out, file_format(self.out), self.destination)
        recipe = recipe_of(self.request, layout)
        if not self.previous or self.previous.fields["recipe"] != recipe:
            kept = []
        if self.incremental:
            kept = reusable([*from_notes(recipe, self.destination.resume(), self.destination.staged()), *kept], files)
        else:
            self.destination.reset()
        reused = {entry.path for piece in kept for entry in piece.inputs}
        pieces = [*kept, *self._score([file for file in files if file.path not in reused], layout, recipe)]
        order = {file.path: index for index, file in enumerate(files)}
        pieces.sort(key=lambda piece: order[piece.inputs[0].path])
        if (condition := self.job.read.get("where")) and not any(piece.rows for piece in pieces):
            raise DataError(f"No row passes --where {condition}. Nothing was published.")
        summary = self._judged(pieces, files, len(reused))
        output = self._output(pieces, layout, recipe)
        if output.rows != summary.rows:
            raise DataError(f"{summary.rows:,} rows were scored, but {output.rows:,} written. Nothing was published.")
        return output, summary

    def _described(self, files: Sequence[SourceFile]) -> list[SourceFile]:
        files = sources.describe(files, self.job.wanted, self.job.read)
        if self.cluster and any(file.path == STDIN for file in files):
            raise DataError("A cluster cannot read standard input. Save it as a file, or drop --cluster.")
        if len(files) == 1 and files[0].outline is None and not self.cluster and not self.job.read.get("where"):
            return [replace(files[0], format=Opened(self.job.scan(files)))]  # opening a workbook reads it: do that once
        return files

    def _score(self, files: Sequence[SourceFile], layout: Layout, recipe: str) -> list[Piece]:
        one_file, repartitioned = bool(file_format(self.out)), bool(self.job.partition_by)
        units = units_of(files, one_file=one_file, repartitioned=repartitioned, incremental=self.incremental)
        if not any(type.special for type in layout.copied.values()) and not repays_copying(
            self.job, files, layout.copied
        ):
            layout = replace(layout, copied={})
        pieces: list[Piece] = []
        done, whole = 0, sum(unit.size for unit in units)

        def finished(more: list[Piece]) -> None:
            nonlocal done
            if more:
                self.destination.note(as_note(recipe, more))
            pieces.extend(more)
            done += sum(entry.size for piece in more for entry in piece.inputs)
            if self.progress:
                self.progress(done, whole)

        finished([])
        job = replace(self.job, workload=Workload(sources.rough_rows(files)))
        work = partial(score_unit, job, layout, self._sink(layout, whole_output=len(units) == 1))
        run_units(work, units, finished, self.cluster)
        return pieces

    def _judged(self, pieces: Sequence[Piece], files: Sequence[SourceFile], reused: int) -> Summary:
        before = {entry for piece in self.previous.pieces for entry in piece.inputs} if self.previous else set()
        before = before if self.incremental else set()
        removed = len({entry.path for entry in before} - {file.path for file in files})
        summary = summarise(self.out, self.job.cards, pieces, reused, removed, time.perf_counter() - self.started)
        # Rows that are scored again, for a wider schema or a lost part, would dilute those that have just arrived.
        arrived = [piece for piece in pieces if not before.issuperset(piece.inputs)]
        self.gates.judge(self.job, summary, pieces, arrived, files, self.previous, self.request)
        return summary

    def _output(self, pieces: list[Piece], layout: Layout, recipe: str) -> Output:
        one_file = bool(file_format(self.out))
        if not one_file:
            pieces = [with_parts(piece, (part for part in piece.parts if part.rows)) for piece in pieces]
        elif len(pieces) > 1:
            with ThreadPoolExecutor(1) as pool:  # off the main thread, as units are, for the sake of Ctrl-C
                sinks = self._sink(layout, whole_output=False), self._sink(layout, whole_output=True)
                pieces = [pool.submit(merge, pieces, *sinks).result()]
        if not any(piece.parts for piece in pieces):  # readers still need a schema, and no folder holds the keys
            layout = Layout(pl.Schema({**layout.schema, **layout.keys}), pl.Schema())
            empty = self._sink(layout, whole_output=False).stream(pl.LazyFrame(schema=layout.schema))
            pieces[0] = replace(pieces[0], parts=(empty,), published=False)
        staged = self.destination.staged()
        if any(staged.get(part.name) != part.size for piece in pieces if not piece.published for part in piece.parts):
            raise DataError(
                f"Files that the workers wrote are not in {self.destination.staging}, so nothing was published. "
                "On a cluster, every machine must see OUT at the same path."
            )
        names = {pieces[0].parts[0].name: self.out.rpartition("/")[2]} if one_file else new_names(pieces, recipe)
        return Output(pieces, names, layout.schema, layout.keys, self.request, recipe)

    def _sink(self, layout: Layout, *, whole_output: bool) -> Sink:
        options = self.job.read.get("storage_options")
        return Sink(self.destination.staging, options, layout.schema, file_format(self.out) if whole_output else None)
