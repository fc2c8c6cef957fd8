"""Scoring one unit. The same function runs on a local thread and on a Dask worker."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from fastscore import sources
from fastscore.batch import copying
from fastscore.batch.job import Job
from fastscore.batch.layout import Layout
from fastscore.batch.meter import Meter
from fastscore.batch.pieces import Part, Piece, entry_of, with_parts
from fastscore.batch.sinks import LINES, Sink
from fastscore.batch.splitting import Splitter
from fastscore.batch.units import ROW, Unit
from fastscore.engine import Tally, total
from fastscore.errors import DataError
from fastscore.parquet.key_values import without_int96
from fastscore.sources import SourceFile
from fastscore.sources.files import WHOLE_LINE
from fastscore.sources.outline import Outline
from fastscore.sources.parquet import wide_groups


def score_unit(
    job: Job, layout: Layout, sink: Sink, unit: Unit, nearly_done: Callable[[], None] | None = None
) -> list[Piece]:
    """Write the unit's rows to staging and count them, in one pass over its files."""
    job = job.without(layout.copied, unit.files[0]) if layout.copied else job
    lazy = job.scan(unit.files)
    if sink.file_format == "csv" and job.keep is None and WHOLE_LINE in lazy.collect_schema():
        job, layout, lazy = _copying_lines(job, layout, lazy, unit.files[0])
    keys = [*job.partition_by, *(name for name in layout.keys if name in layout.schema)]
    scored = job.scored(lazy if unit.one_piece else lazy.with_row_index(ROW), unit.files, [*keys, ROW])
    meter = Meter(unit, nearly_done)
    rows = scored.rows(meter.count)
    if (is_written := job.is_written) is not None:
        rows = rows.map_batches(partial(meter.written, is_written), streamable=True)
    rows = layout.conform(rows, scored.schema, with_keys=bool(job.partition_by))
    sink = _suited(sink, job, layout, unit)
    with sources.reading(unit.files, job.wanted, job.read):
        if layout.copied:
            written = [[part] for part in copying.write_parts(sink, layout.copied, rows, unit.pieces)]
        elif unit.one_piece and not job.partition_by:
            written = [[sink.stream(rows)]]
        else:
            splitter = Splitter(sink, unit, list(layout.keys) if job.partition_by else [])
            rows.sink_batches(splitter.add, engine="streaming")
            splitter.flush()
            written = splitter.parts
    tallies = map(scored.tally, meter.rows, meter.sums)
    return list(map(partial(_piece, job, layout, meter.left_out), unit.pieces, written, tallies))


def merge(pieces: Sequence[Piece], parts: Sink, whole: Sink) -> Piece:
    """Join staged pieces into the one file of OUT."""
    staged = [part for piece in pieces for part in piece.parts]
    if not staged:
        joined = whole.stream(pl.LazyFrame(schema=whole.schema))
    elif whole.file_format == "parquet":
        joined = copying.join(whole, staged)
    else:
        joined = whole.stream(parts.scan(*(part.name for part in staged)))
    inputs = tuple(entry for piece in pieces for entry in piece.inputs)
    return Piece(inputs, (joined,), total(piece.counts for piece in pieces))


def _copying_lines(job: Job, layout: Layout, lazy: pl.LazyFrame, file: SourceFile) -> tuple[Job, Layout, pl.LazyFrame]:
    """From CSV to CSV, each line is written back with the new cells after it."""
    names = lazy.collect_schema().names()
    stored = names[: names.index(WHOLE_LINE)]
    if any(key in stored for key in file.key_names):  # the folder's value replaces that cell
        return job, layout, lazy
    schema = pl.Schema(
        {LINES: pl.String(), **{name: dtype for name, dtype in layout.schema.items() if name not in stored}}
    )
    lines = lazy.with_columns(pl.col(WHOLE_LINE).alias(LINES))
    return replace(job, keep=(LINES, *file.key_names)), replace(layout, schema=schema), lines


def _suited(sink: Sink, job: Job, layout: Layout, unit: Unit) -> Sink:
    """The sink, told of the calendar and the width of the unit's rows."""
    outline = unit.files[0].outline
    if outline is None:
        return sink
    groups = [] if layout.copied else [group for file in unit.files for group in wide_groups(file, job.keep, job.read)]
    calendar = without_int96(outline.calendar) if _rewrites_int96(layout, outline) else outline.calendar
    return replace(sink, calendar=calendar, row_bytes=max((size / rows for rows, size in groups), default=0))


def _rewrites_int96(layout: Layout, outline: Outline) -> bool:
    rewritten = (type for name, type in outline.types.items() if name in layout.schema and name not in layout.copied)
    return any("INT96" in type.special for type in rewritten)


def _piece(
    job: Job, layout: Layout, left_out: int, files: Sequence[SourceFile], parts: Sequence[Part], counts: Tally
) -> Piece:
    piece = Piece(tuple(map(entry_of, files)), tuple(parts), counts)
    _check_rows(files, piece.rows + left_out, counts)
    if job.partition_by or not layout.keys:
        return piece
    partition = layout.partition_of(files[0])
    return with_parts(piece, (part._replace(partition=partition) for part in parts))


def _check_rows(files: Sequence[SourceFile], written: int, counts: Tally) -> None:
    expected = {card["rows"] for card in counts.values()}
    if all(file.rows is not None for file in files):
        expected.add(sum(file.rows or 0 for file in files))
    if expected - {written}:
        raise DataError(
            f"{files[0].path}: {max(expected - {written}):,} rows were expected, but "
            f"{written:,} were written, so nothing was published. If the input was being changed, run again."
        )
