"""`fs.run`: check the call, claim OUT, and see the work through."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Unpack, cast

from fastscore import sources
from fastscore.batch import overlap, record
from fastscore.batch.building import Build
from fastscore.batch.destinations import destination_of, file_format
from fastscore.batch.destinations.protocol import Destination
from fastscore.batch.gates import Gates
from fastscore.batch.job import Job
from fastscore.batch.summary import Summary
from fastscore.card import Cards, as_cards
from fastscore.engine import Extras, Workload
from fastscore.errors import DataError, UsageError
from fastscore.sources import Data, Paths, ReadOptions, SourceFile
from fastscore.sources.failures import READ_ERRORS
from fastscore.sources.files import FRAME, STDIN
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
    partition_by: Sequence[str] | None = None,
    overwrite: bool = False,
    incremental: bool = False,
    delta: bool = False,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **read: Unpack[ReadOptions],
) -> Summary:
    """Score `data` (files, folders, globs, URLs or a frame) with one or more cards, and publish it as `out`.

    An `out` that ends in .parquet, .csv or .xlsx is one file, `-` is CSV on standard output, and any other is a
    directory that keeps the input's Hive partitions. It appears only when it is complete and has passed the gates:
    `max_invalid` bounds the share of rows with an invalid value, and `max_missing` each item's missing share.

    An existing `out` is refused, unless `overwrite` replaces it or `incremental` scores only new and changed files.
    `cluster` is a Dask scheduler's address, or "local". `progress` is called with the input bytes done and to do.
    """
    started = time.perf_counter()
    sources.check_options(run, read, data)
    out = _path(out)
    gates = Gates(max_invalid, max_missing)
    job = Job(as_cards(card), _names(keep), Extras(points, reasons, prefix), _names(partition_by) or (), read)
    inputs = [] if sources.is_frame(data) else _paths(cast(Paths, data))
    _check_call(job, inputs, out, overwrite=overwrite, incremental=incremental)
    overlap.check_inputs(out, inputs)

    if sources.is_frame(data):
        scans = sources.scans(data, job.cards, job.keep or ())
        job = replace(job, frame=scans[FRAME], workload=Workload(scans.rows))
        files = [SourceFile(FRAME, 0, "", kind="text")]
    else:
        files = sources.list_files(inputs, **read)
        overlap.check_files(out, inputs, (file.path for file in files))

    destination = destination_of(out, delta=delta, storage_options=read.get("storage_options"))
    request = record.request_of(job, inputs)
    with _explained(out, read), _claimed(destination, resumable=incremental):
        existing = destination.existing()
        previous = record.admit(
            out, existing, request, one_file=bool(file_format(out)), overwrite=overwrite, incremental=incremental
        )
        build = Build(job, request, out, destination, gates, incremental, cluster, progress)
        return build.publish(files, existing, previous, started)


@contextmanager
def _claimed(destination: Destination, *, resumable: bool) -> Iterator[None]:
    """A failure leaves nothing behind, but an interrupted incremental run keeps its finished work."""
    destination.open()
    keep_work = False
    try:
        yield
    except UsageError:  # a mistyped call must not cost a killed run its work
        keep_work = bool(destination.resume())
        raise
    except BaseException as error:
        keep_work = resumable and not isinstance(error, Exception)
        raise
    finally:
        destination.close(keep_work=keep_work)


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
