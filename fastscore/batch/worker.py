"""Scoring one unit. The same function runs on a local thread and on a Dask worker."""

from collections.abc import Callable, Sequence
from functools import partial

from fastscore import sources
from fastscore.batch.job import Job
from fastscore.batch.layout import Layout
from fastscore.batch.meter import Meter
from fastscore.batch.pieces import Part, Piece, entry_of, with_parts
from fastscore.batch.sinks import Sink
from fastscore.batch.splitting import Splitter
from fastscore.batch.units import ROW, Unit
from fastscore.engine import Tally, total
from fastscore.errors import DataError
from fastscore.sources import SourceFile


def score_unit(
    job: Job, layout: Layout, sink: Sink, unit: Unit, nearly_done: Callable[[], None] | None = None
) -> list[Piece]:
    """Write the unit's rows to staging and count them, in one pass over its files."""
    lazy = job.scan(unit.files)
    scored = job.scored(lazy if unit.one_piece else lazy.with_row_index(ROW), unit.files, [*job.partition_by, ROW])
    meter = Meter(unit, nearly_done)
    rows = layout.conform(scored.rows(meter.count), scored.schema, job.partition_by)
    with sources.reading(unit.files, job.wanted, job.read):
        if unit.one_piece and not job.partition_by:
            written = [[sink.stream(rows)]]
        else:
            splitter = Splitter(sink, unit, job.partition_by)
            rows.sink_batches(splitter.add, engine="streaming")
            splitter.flush()
            written = splitter.parts
    tallies = map(scored.tally, meter.rows, meter.sums)
    return list(map(partial(_piece, job, layout), unit.pieces, written, tallies))


def merge(pieces: Sequence[Piece], parts: Sink, whole: Sink) -> Piece:
    """Join staged pieces into the one file of OUT."""
    rows = parts.scan(*(part.name for piece in pieces for part in piece.parts))
    inputs = tuple(entry for piece in pieces for entry in piece.inputs)
    merged = Piece(inputs, (whole.stream(rows),), total(piece.counts for piece in pieces))
    _check_rows([], merged.rows, merged.counts)
    return merged


def _piece(job: Job, layout: Layout, files: Sequence[SourceFile], parts: Sequence[Part], counts: Tally) -> Piece:
    piece = Piece(tuple(map(entry_of, files)), tuple(parts), counts)
    _check_rows(files, piece.rows, counts)
    if job.partition_by or not layout.keys:
        return piece
    partition = {name: dict(files[0].keys)[name] for name in layout.keys}
    return with_parts(piece, (part._replace(partition=partition) for part in parts))


def _check_rows(files: Sequence[SourceFile], written: int, counts: Tally) -> None:
    expected = {card["rows"] for card in counts.values()}
    if files and all(file.rows is not None for file in files):
        expected.add(sum(file.rows or 0 for file in files))
    if expected - {written}:
        raise DataError(
            f"{files[0].path if files else 'The input'}: {max(expected - {written}):,} rows were expected, but "
            f"{written:,} were written, so nothing was published. If the input was being changed, run again."
        )
