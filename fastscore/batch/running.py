"""`fs.run`: check the call, claim OUT, and see the work through."""

import hashlib
import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Unpack, cast

from fastscore import sources
from fastscore.batch import overlap, record
from fastscore.batch.destinations import destination_of
from fastscore.batch.destinations.protocol import Destination, Existing
from fastscore.batch.gates import Gates
from fastscore.batch.job import SHARING, Job, Mode, Stamp
from fastscore.batch.layout import format_of_out
from fastscore.batch.publishing import Run
from fastscore.batch.summary import Summary
from fastscore.card import Cards, as_cards, bound
from fastscore.engine import Extras
from fastscore.errors import DataError, FastscoreError, UsageError
from fastscore.flags import flag_of
from fastscore.signatures import spelt_out
from fastscore.sources import Data, Paths, ReadOptions, SourceFile
from fastscore.sources.changes import Watch
from fastscore.sources.failures import READ_ERRORS
from fastscore.sources.files import STDIN
from fastscore.sources.secrets import cause_of, refuse_credentials

logger = logging.getLogger(__name__)


@spelt_out
def run(
    card: Cards,
    data: Data,
    out: str | os.PathLike[str],
    *,
    keep: Sequence[str] | None = None,
    points: bool = False,
    reasons: int = 0,
    prefix: str = "",
    max_invalid: float = 0.0,
    max_missing: float | None = None,
    max_jump: float = 0.5,
    max_shrink: float = 0.5,
    partition_by: Sequence[str] | None = None,
    overwrite: bool = False,
    incremental: bool = False,
    replace_partitions: bool = False,
    append: bool = False,
    rejects: str | os.PathLike[str] | None = None,
    stamp: bool = False,
    delta: bool = False,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    on_publish: Callable[[], None] | None = None,
    **read: Unpack[ReadOptions],
) -> Summary:
    """Score data with one or more cards, and publish it. The output appears only once it has passed the gates.

    Args:
        card: A card, its file, or a list of these.
        data: Files, folders, globs, URLs or a frame.
        out: One file if it ends in .parquet, .csv or .xlsx; CSV on standard output for `-`; else a directory.
        keep: The input columns to keep. Default: all.
        points: Add what each item earned.
        reasons: Add so many main reasons.
        prefix: Start the new columns' names with this.
        max_invalid: The largest share of rows with an invalid value.
        max_missing: The largest missing share of any item.
        max_jump: The largest rise in an item's missing or other share.
        max_shrink: The largest share of its rows that an existing `out` may lose.
        partition_by: The columns that make `out`'s folders. Default: the input's Hive keys.
        overwrite: Replace an existing `out` whole.
        incremental: Score only new and changed files.
        replace_partitions: Replace just the partitions that this run produces.
        append: Add to an existing `out`.
        rejects: Where the unscored rows go instead.
        stamp: Add the card's hash, the run's id and the time to each row.
        delta: Write a Delta table.
        cluster: A Dask scheduler's address, or "local".
        progress: Is called with the input bytes done and to do.
        on_publish: Is called just before the step that makes the new output live.

    Returns:
        A `Summary`. A gate raises a GateError, whose `summary` counts what was not published.

    Example:
        fs.run("card.yaml", "lake/", "scores/", incremental=True)
    """
    started, mark = time.perf_counter(), Stamp(os.urandom(8).hex(), datetime.now(UTC))
    sources.check_options(run, read | {"storage_options": None}, data)  # which serve OUT too
    out, gates = _path(out), Gates(max_invalid, max_missing, max_jump, max_shrink)
    mode = _mode(overwrite=overwrite, incremental=incremental, replace_partitions=replace_partitions, append=append)
    job = Job(
        bound(as_cards(card), read), _names(keep), Extras(points, reasons, prefix), _names(partition_by) or (), read
    )
    job = replace(job, stamp=mark if stamp else None, only=None if rejects is None else "scored")
    inputs = [] if sources.is_frame(data) else _paths(cast(Paths, data))
    _check_call(job, inputs, out, mode)
    outs = [out] if rejects is None else [out, _path(rejects)]
    overlap.check_apart(outs)
    for each in outs:
        overlap.check_inputs(each, inputs)
    files = sources.files_of(data, read)
    for each in outs:
        overlap.check_files(each, inputs, (file.path for file in files if inputs))

    with ExitStack() as claims:

        def claimed(job: Job, out: str, mode: Mode, gates: Gates | None, *, delta: bool) -> Run:
            request = record.request_of(job, inputs)
            destination, existing = claims.enter_context(_claim(out, mode, request, read, delta=delta))
            return Run(
                job,
                request,
                out,
                mode,
                mark,
                destination,
                existing,
                gates,
                cluster,
                progress if gates else None,
                started,
            )

        runs = [claimed(job, out, mode, gates, delta=delta)]
        if rejects is not None:
            is_file = format_of_out(outs[1])
            unscored = replace(job, keep=None, only="unscored", partition_by=() if is_file else job.partition_by)
            runs.append(claimed(unscored, outs[1], "renew" if is_file else mode, None, delta=False))
        summary = _publish(runs, files, on_publish or (lambda: None))
    logger.info("%s: %d rows, from %d files, are published", out, summary.rows, summary.files)
    return replace(summary, seconds=time.perf_counter() - started)


def _publish(runs: Sequence[Run], files: Sequence[SourceFile], on_publish: Callable[[], None]) -> Summary:
    """OUT's run, and then any run of its rejects. Those are committed first, so that no row is ever in neither."""
    main, *rejecting = runs
    watch = cache(lambda: Watch(files, main.job.read))
    try:
        with _explained(main.out, main.job.read):
            prepared = [main.prepare(files, watch)]
        for run in rejecting:
            clean = (piece for piece in prepared[0].pieces if piece.rows == next(iter(piece.counts.values()))["rows"])
            prepared.append(run.prepare(files, watch, {entry.path for piece in clean for entry in piece.inputs}))
    except (FastscoreError, *READ_ERRORS):
        watch().refuse_changes()  # which may be the cause
        raise
    staged = [(run, each.output) for run, each in zip(runs, prepared, strict=True) if each.output]
    if staged:
        watch().refuse_changes()
    partitions = {partition for _, output in staged for partition in output.partitions}
    for run, output in reversed(staged):
        with _explained(run.out, run.job.read):
            own = {partition for partition in partitions if [name for name, _ in partition] == list(output.keys)}
            run.destination.commit(replace(output, partitions=own), on_publish)
    return prepared[0].summary


@contextmanager
def _claim(
    out: str, mode: Mode, request: record.Fields, read: ReadOptions, *, delta: bool
) -> Iterator[tuple[Destination, Existing]]:
    claim = hashlib.sha256(repr([request["input"] or os.urandom(8), read.get("where")]).encode()).hexdigest()[:12]
    with _explained(out, read):
        destination = destination_of(out, mode, claim, delta=delta, storage_options=read.get("storage_options"))
        keep_work = False
        try:
            destination.open()
            yield destination, _admitted(out, destination.existing(), request, mode)
        except UsageError:  # a mistyped call must not cost a killed run its work
            keep_work = bool(destination.resume())
            raise
        except BaseException as error:  # a failure leaves nothing behind, but an interrupted incremental run resumes
            keep_work = mode == "incremental" and not isinstance(error, Exception)
            raise
        finally:
            with ThreadPoolExecutor(1) as pool:  # Ctrl-C reaches the main thread alone, so it cannot cut this short
                pool.submit(destination.close, keep_work=keep_work).result()


def _admitted(out: str, existing: Existing | None, request: record.Fields, mode: Mode) -> Existing:
    """Refuse an OUT that this run may not change."""
    if existing is None or mode in SHARING:
        return existing or Existing(None)
    previous, is_file = existing.record, format_of_out(out)
    sharing = "--replace-partitions to replace only the partitions of this run, or --append to add its rows"
    if existing.foreign:
        raise UsageError(
            f"{out} exists, and fastscore did not write it all, so not even --overwrite replaces it. "
            f"Pass {sharing}; or choose another OUT."
        )
    if mode == "renew" and (not previous or previous.fields["input"] != request["input"]):
        raise UsageError(
            f"{out} exists, and holds no rejects of this INPUT. Give --rejects another name, or a directory."
        )
    if mode == "create":
        is_redo = previous is not None and previous.is_of_the_same_rows(request)
        redo = "--incremental to bring it up to date, or --overwrite to replace it"
        raise UsageError(
            f"{out} exists. Pass {'--overwrite to replace it' if is_file else redo if is_redo else sharing}."
        )
    if previous and previous.fields["format"] != record.FORMAT:
        raise UsageError(f"{out} was written by a later version of fastscore. Upgrade, or choose another OUT.")
    if previous and mode == "incremental" and (difference := previous.difference(request)):
        remedy = "--overwrite in its place, once" if previous.is_of_the_same_rows(request) else sharing
        raise UsageError(f"--incremental cannot update {out}: {difference}. Pass {remedy}.")
    return existing


def _mode(**flags: bool) -> Mode:
    given = [name for name, is_given in flags.items() if is_given]
    if len(given) > 1:
        raise UsageError(f"{flag_of(given[0])} and {flag_of(given[1])} exclude each other. Pass one.")
    return cast(Mode, given[0] if given else "create")


@contextmanager
def _explained(out: str, read: ReadOptions) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except READ_ERRORS as error:
        cause = cause_of(error, read.get("storage_options"))
        raise DataError(f"{out} could not be written: {cause}. Mend that, and run again.") from None


def _check_call(job: Job, inputs: Sequence[str], out: str, mode: Mode) -> None:
    if not out:
        raise UsageError("OUT is empty. Name a directory or a file with -o.")
    if format_of_out(out) and (job.partition_by or mode not in ("create", "overwrite")):
        flag = "--partition-by" if mode in ("create", "overwrite") else flag_of(mode)
        raise UsageError(f"{flag} needs a directory, but {out} is one file. Give an OUT without that suffix.")
    if mode == "incremental" and (not inputs or STDIN in inputs):
        raise UsageError("--incremental needs input files, to tell what has changed. Pass --append to add these rows.")
    if job.only and STDIN in inputs:
        raise UsageError("--rejects reads the input twice, which standard input does not allow. Save it as a file.")


def _names(columns: Sequence[str] | None) -> tuple[str, ...] | None:
    if columns is None:
        return None
    return (columns,) if isinstance(columns, str) else tuple(dict.fromkeys(columns))


def _paths(data: Paths) -> list[str]:
    return [_path(path) for path in ([data] if isinstance(data, str | os.PathLike) else data)]


def _path(path: str | os.PathLike[str]) -> str:
    refuse_credentials(os.fspath(path))
    return os.path.expanduser(path)  # noqa: PTH111 (Path would fold the slashes of a URL)
