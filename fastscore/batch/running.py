"""`fs.run`: check the call, claim OUT, and see the work through."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Unpack, cast

from fastscore import sources
from fastscore.batch import overlap, record
from fastscore.batch.destinations import destination_of, file_format
from fastscore.batch.destinations.protocol import Existing
from fastscore.batch.gates import Gates
from fastscore.batch.job import Job
from fastscore.batch.publishing import Run
from fastscore.batch.record import Record
from fastscore.batch.summary import Summary
from fastscore.card import Cards, as_cards
from fastscore.engine import Extras
from fastscore.errors import DataError, UsageError
from fastscore.sources import Data, Paths, ReadOptions
from fastscore.sources.failures import READ_ERRORS
from fastscore.sources.files import STDIN
from fastscore.sources.secrets import cause_of, refuse_credentials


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
    delta: bool = False,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    on_publish: Callable[[], None] | None = None,
    **read: Unpack[ReadOptions],
) -> Summary:
    """Score `data` (files, folders, globs, URLs or a frame) with one or more cards, and publish it as `out`.

    An `out` that ends in .parquet, .csv or .xlsx is one file, `-` is CSV on standard output, and any other is a
    directory that keeps the input's Hive partitions. It appears only when it is complete and has passed the gates:
    `max_invalid` bounds the share of rows with an invalid value, `max_missing` each item's missing share, `max_jump`
    the rise in an item's missing or other share, and `max_shrink` the share of its rows that an existing `out` loses.

    An existing `out` is refused, unless `overwrite` replaces it or `incremental` scores only new and changed files.
    `cluster` is a Dask scheduler's address, or "local". `progress` is called with the input bytes done and to do,
    and `on_publish` just before the step that makes the new output live.
    """
    started = time.perf_counter()
    sources.check_options(run, read, data)
    out = _path(out)
    gates = Gates(max_invalid, max_missing, max_jump, max_shrink)
    job = Job(as_cards(card), _names(keep), Extras(points, reasons, prefix), _names(partition_by) or (), read)
    inputs = [] if sources.is_frame(data) else _paths(cast(Paths, data))
    _check_call(job, inputs, out, overwrite=overwrite, incremental=incremental)
    overlap.check_inputs(out, inputs)
    files = sources.files_of(data, read)
    overlap.check_files(out, inputs, (file.path for file in files if inputs))

    request = record.request_of(job, inputs)
    with _explained(out, read):
        destination = destination_of(out, delta=delta, storage_options=read.get("storage_options"))
        keep_work = False
        try:
            destination.open()
            previous = _admitted(out, destination.existing(), request, overwrite=overwrite, incremental=incremental)
            hook = on_publish or (lambda: None)
            work = Run(job, request, out, destination, previous, gates, incremental, cluster, progress, hook, started)
            return work.publish(files)
        except UsageError:  # a mistyped call must not cost a killed run its work
            keep_work = bool(destination.resume())
            raise
        except BaseException as error:  # a failure leaves nothing behind, but an interrupted incremental run resumes
            keep_work = incremental and not isinstance(error, Exception)
            raise
        finally:
            with ThreadPoolExecutor(1) as pool:  # Ctrl-C reaches the main thread alone, so it cannot cut this short
                pool.submit(destination.close, keep_work=keep_work).result()


def _admitted(
    out: str, existing: Existing | None, request: record.Fields, *, overwrite: bool, incremental: bool
) -> Record | None:
    """Refuse an OUT that this run may not replace, or return its record."""
    if existing is None:
        return None
    if existing.foreign:
        raise UsageError(
            f"{out} exists, and fastscore did not write it, so not even --overwrite replaces it. "
            "Choose another OUT, or remove this one."
        )
    if not (overwrite or incremental):
        update = "" if file_format(out) else ", or --incremental to bring it up to date"
        raise UsageError(f"{out} exists. Pass --overwrite to replace it{update}.")
    previous = existing.record
    if previous and previous.fields["format"] != record.FORMAT:
        raise UsageError(f"{out} was written by a later version of fastscore. Upgrade, or choose another OUT.")
    if previous and incremental and (difference := previous.difference(request)):
        raise UsageError(f"--incremental cannot update {out}: {difference}. Pass --overwrite in its place, once.")
    return previous


@contextmanager
def _explained(out: str, read: ReadOptions) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except READ_ERRORS as error:
        cause = cause_of(error, read.get("storage_options"))
        raise DataError(f"{out} could not be written: {cause}. Mend that, and run again.") from None


def _check_call(job: Job, inputs: Sequence[str], out: str, *, overwrite: bool, incremental: bool) -> None:
    if not out:
        raise UsageError("OUT is empty. Name a directory or a file with -o.")
    if overwrite and incremental:
        raise UsageError("--overwrite and --incremental exclude each other. Pass one.")
    if file_format(out) and (incremental or job.partition_by):
        flag = "--incremental" if incremental else "--partition-by"
        raise UsageError(f"{flag} needs a directory, but {out} is one file. Give an OUT without that suffix.")
    if incremental and (not inputs or STDIN in inputs):
        raise UsageError("--incremental needs input files, to tell what has changed. Pass --overwrite instead.")


def _names(columns: Sequence[str] | None) -> tuple[str, ...] | None:
    if columns is None:
        return None
    return (columns,) if isinstance(columns, str) else tuple(dict.fromkeys(columns))


def _paths(data: Paths) -> list[str]:
    return [_path(path) for path in ([data] if isinstance(data, str | os.PathLike) else data)]


def _path(path: str | os.PathLike[str]) -> str:
    refuse_credentials(os.fspath(path))
    return os.path.expanduser(path)  # noqa: PTH111 (Path would fold the slashes of a URL)
