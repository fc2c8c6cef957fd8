"""Making the new output in a claimed destination: reuse, score, judge, commit."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from fastscore import __version__, sources
from fastscore.batch import record
from fastscore.batch.destinations import file_format
from fastscore.batch.destinations.protocol import Destination, Existing, Output
from fastscore.batch.executors import run_units
from fastscore.batch.gates import Gates
from fastscore.batch.job import Job
from fastscore.batch.layout import Layout, layout_of
from fastscore.batch.pieces import Piece, as_note, from_notes, place, reusable
from fastscore.batch.sinks import Sink
from fastscore.batch.summary import Summary, summarise
from fastscore.batch.units import units_of
from fastscore.batch.worker import merge, score_unit
from fastscore.engine import Workload
from fastscore.errors import DataError
from fastscore.sources import SourceFile
from fastscore.sources.files import STDIN


@dataclass
class Build:
    job: Job
    request: record.Fields
    out: str
    destination: Destination
    gates: Gates
    incremental: bool
    cluster: str | None
    progress: Callable[[int, int], None] | None

    def publish(
        self, files: Sequence[SourceFile], existing: Existing | None, previous: record.Fields | None, started: float
    ) -> Summary:
        kept = reusable(record.intact(previous, existing), files) if previous and existing else []
        before = {entry["path"] for piece in previous["pieces"] for entry in piece["inputs"]} if previous else set()
        removed = len(before - {file.path for file in files})

        def judged(pieces: Sequence[Piece], files: Sequence[SourceFile], reused: int) -> Summary:
            summary = summarise(self.out, self.job.cards, pieces, reused, removed, time.perf_counter() - started)
            self.gates.judge(self.job, summary, pieces, files)
            return summary

        if previous and existing and _up_to_date(previous, existing, kept, files):
            return judged(kept, files, len(files))
        files = self._described(files)
        layout = layout_of(self.job, files, self.out, file_format(self.out))
        layout = replace(layout, schema=self.destination.storable(layout.schema))
        recipe = record.recipe_of(self.request, layout)
        pieces, reused = self._pieces(files, layout, recipe, kept if previous and previous["recipe"] == recipe else ())
        summary = judged(pieces, files, reused)
        self._commit(pieces, layout, recipe)
        return replace(summary, seconds=time.perf_counter() - started)

    def _described(self, files: Sequence[SourceFile]) -> list[SourceFile]:
        files = sources.describe(files, **self.job.read)
        sources.require_columns(files, self.job.needed)
        if self.cluster and any(file.path == STDIN for file in files):
            raise DataError("A cluster cannot read standard input. Save it as a file, or drop --cluster.")
        if len(files) == 1 and files[0].kind == "text" and not self.cluster:
            self.job = replace(self.job, frame=self.job.scan(files))  # opening a workbook reads it: do that once
        return files

    def _pieces(
        self, files: Sequence[SourceFile], layout: Layout, recipe: str, kept: Sequence[Piece]
    ) -> tuple[list[Piece], int]:
        """All of the new output in row order, and how many files were not scored again."""
        if self.incremental:
            resumed = from_notes(recipe, self.destination.resume(), self.destination.staged())
            kept = reusable([*resumed, *kept], files)
        else:
            self.destination.reset()
        reused = {entry.path for piece in kept for entry in piece.inputs}
        pieces = [*kept, *self._score([file for file in files if file.path not in reused], layout, recipe)]
        order = {file.path: index for index, file in enumerate(files)}
        return sorted(pieces, key=lambda piece: order[piece.inputs[0].path]), len(reused)

    def _score(self, files: Sequence[SourceFile], layout: Layout, recipe: str) -> list[Piece]:
        one_file, repartitioned = bool(file_format(self.out)), bool(self.job.partition_by)
        units = units_of(files, one_file=one_file, repartitioned=repartitioned, incremental=self.incremental)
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
        job = replace(self.job, workload=self.job.workload or Workload(sources.rough_rows(files)))
        work = partial(score_unit, job, layout, self._sink(layout, whole_output=len(units) == 1))
        run_units(work, units, finished, self.cluster)
        return pieces

    def _commit(self, pieces: list[Piece], layout: Layout, recipe: str) -> None:
        one_name = self.out.rpartition("/")[2] if file_format(self.out) else None
        if one_name is None:
            pieces = [replace(piece, outputs=tuple(file for file in piece.outputs if file.rows)) for piece in pieces]
        elif len(pieces) > 1:
            with ThreadPoolExecutor(1) as pool:  # off the main thread, as units are, for the sake of Ctrl-C
                merged = pool.submit(
                    merge, pieces, self._sink(layout, whole_output=False), self._sink(layout, whole_output=True)
                )
                pieces = [merged.result()]
        if not any(piece.outputs for piece in pieces):  # readers still need a schema, and no folder holds the keys
            layout = Layout(pl.Schema({**layout.schema, **layout.keys}), pl.Schema())
            empty = self._sink(layout, whole_output=False).stream(pl.LazyFrame(schema=layout.schema))
            pieces[0] = replace(pieces[0], outputs=(empty,), published=False)
        staged = self.destination.staged()
        if any(file.name not in staged for piece in pieces if not piece.published for file in piece.outputs):
            raise DataError(
                f"Files that the workers wrote are not in {self.destination.staging}, so nothing was published. "
                "On a cluster, every machine must see OUT at the same path."
            )
        pieces, parts = place(pieces, recipe, staged, one_name)
        self.destination.commit(Output(parts, layout.schema, layout.keys, record.write(self.request, recipe, pieces)))

    def _sink(self, layout: Layout, *, whole_output: bool) -> Sink:
        options = self.job.read.get("storage_options")
        return Sink(self.destination.staging, options, layout.schema, file_format(self.out) if whole_output else None)


def _up_to_date(
    previous: record.Fields, existing: Existing, kept: Sequence[Piece], files: Sequence[SourceFile]
) -> bool:
    """Known from the listings alone: no footer is read, and nothing is written."""
    return (
        previous["version"] == __version__
        and len(kept) == len(previous["pieces"])
        and sum(len(piece.inputs) for piece in kept) == len(files)
        and sum(len(piece.outputs) for piece in kept) == len(existing.files)
    )
