"""Data of any kind becomes LazyFrames."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, cast

import polars as pl

from fastscore.card.absence import absence
from fastscore.errors import DataError, listed
from fastscore.sources.failures import READ_ERRORS, unreadable
from fastscore.sources.files import Paths, SourceFile, Wanted, is_url, rough_rows
from fastscore.sources.formats import STATISTICS, format_of
from fastscore.sources.frames import Data, frame_as_file, is_frame
from fastscore.sources.listing import list_files
from fastscore.sources.options import DEFAULTS, ReadOptions
from fastscore.sources.parquet import verify_checksums
from fastscore.sources.where import where_of

if TYPE_CHECKING:
    from fastscore.card import Card

_FILES_NAMED = 5


class Scans(dict[str, pl.LazyFrame]):
    """`data` in order, as one frame for each run of files that share their types, under the first one's path."""

    def __init__(self, data: Data, wanted: Wanted = Wanted(), read: ReadOptions = DEFAULTS) -> None:
        self._wanted, self._read = wanted, read
        self._files = describe(files_of(data, read), wanted, read)
        self.rows = rough_rows(self._files)
        """Roughly how many they hold, or 0 if none can tell."""
        numbers = [pl.selectors.by_name(name).cast(pl.Int64) for name in _whole_number_keys(self._files, wanted)]
        for run in runs(self._files):
            rows = scan_files(run, wanted, read)
            self[run[0].path] = rows.with_columns(numbers) if numbers else rows

    @contextmanager
    def reading(self) -> Iterator[Scans]:
        with reading(self._files, self._wanted, self._read):
            yield self

    def labels(self) -> dict[str, list[str]]:
        """The value labels of statistics files, by column, as `1 = Never` and in the order of the codes."""
        found: dict[str, dict[str, None]] = {}
        for file in self._files:
            if not file.outline and (format := format_of(file.path, self._read.get("format"))) in STATISTICS:
                from fastscore.sources.text.table import labels_in

                for name, labels in labels_in(file.path, str(format), self._read).items():
                    found.setdefault(name, {}).update(dict.fromkeys(map(" = ".join, labels.items())))
        return {name: list(labels) for name, labels in found.items()}

    def joined(self) -> pl.LazyFrame:
        """One frame, whose types widen across files."""
        parts = list(self.values())
        if len(parts) == 1:
            return parts[0]
        try:
            levels = pl.selectors.enum() | pl.selectors.categorical()  # each file may have its own
            whole = pl.concat([part.with_columns(levels.cast(pl.String)) for part in parts], how="diagonal_relaxed")
            whole.collect_schema()
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise DataError(f"The files disagree on a column's type: {cause}. Read them one kind at a time.") from None
        return whole


def scan(
    data: Data, cards: Sequence[Card] = (), columns: Collection[str] = (), read: ReadOptions = DEFAULTS
) -> pl.LazyFrame:
    """All of `data` as one frame, with text typed by its content."""
    return Scans(data, Wanted(cards, columns, "all", rest=True), read).joined()


def files_of(data: Data, read: ReadOptions) -> list[SourceFile]:
    return [frame_as_file(data)] if is_frame(data) else list_files(cast(Paths, data), read)


def describe(files: Sequence[SourceFile], wanted: Wanted = Wanted(), read: ReadOptions = DEFAULTS) -> list[SourceFile]:
    """Read the footers, so that a bad file or an absent column is found before any work."""
    described = [
        file
        for format, group in groupby(files, lambda file: file.format)
        for file in format.describe(list(group), read)
    ]
    needed = _with_where(wanted, described, read).needed
    faults = [
        fault
        for file in described
        if file.schema is not None and not all(name in file.schema for name in needed)
        if (fault := absence(file.path, [*file.schema, *file.key_names], needed))
    ]
    if faults:
        raise DataError(listed(faults, _FILES_NAMED, "\n"))
    return [replace(file, rows=None) if is_filtered(file, read) else file for file in described]


def runs(files: Iterable[SourceFile]) -> list[list[SourceFile]]:
    """Described files in order, with neighbours that one scan can read put together."""
    groups: list[list[SourceFile]] = []
    for file in files:
        if groups and _alike(groups[-1][0], file):
            groups[-1].append(file)
        else:
            groups.append([file])
    return groups


def scan_files(files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
    """One of `runs` as a frame: the stored columns, then the Hive keys."""
    frame = opened(files, wanted, read)
    return where_of(str(read["where"])).rows(frame, files[0]) if is_filtered(files[0], read) else frame


def opened(files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
    """The same before any row is filtered out."""
    wanted = _with_where(wanted, files[:1], read)
    frame = files[0].format.scan(files, wanted, read)
    if fault := absence(files[0].path, frame.collect_schema(), wanted.needed):
        raise DataError(fault)
    return frame


@contextmanager
def reading(files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> Iterator[None]:
    """Wrap the queries over described files, and verify their checksums meanwhile.

    A scan of several files does not say which was at fault, so after an error each is tried in turn. An error that no
    file explains passes through as it is.
    """
    wanted = _with_where(wanted, files, read)
    with ThreadPoolExecutor(1) as pool:
        checks = [
            pool.submit(verify_checksums, file, _stored_names(file, wanted.decoded), read)
            for file in files
            if file.outline and file.outline.checksummed
        ]
        try:
            yield
            for check in checks:
                check.result()
        except (*READ_ERRORS, DataError) as error:
            for check in checks if isinstance(error, DataError) else ():
                check.result()  # damage may be the cause
            for file in files:
                if _is_joined(file) if isinstance(error, DataError) else file.outline:
                    _read_through(file, wanted, read)
            raise
        finally:
            pool.shutdown(cancel_futures=True)


def is_filtered(file: SourceFile, read: ReadOptions) -> bool:
    """Whether `--where` passes only some of its rows."""
    return bool(condition := read.get("where")) and where_of(str(condition)).filters_rows(file)


def _with_where(wanted: Wanted, files: Sequence[SourceFile], read: ReadOptions) -> Wanted:
    """With the columns by which rows are filtered, if they are."""
    return where_of(str(read["where"])).wanted(wanted) if any(is_filtered(file, read) for file in files) else wanted


def _stored_names(file: SourceFile, columns: Collection[str] | None) -> Collection[str] | None:
    return None if columns is None else {file.stored_names.get(name, name) for name in columns}


def _read_through(file: SourceFile, wanted: Wanted, read: ReadOptions) -> None:
    try:
        rows = file.format.scan([file], wanted, read)
        for _ in (
            rows if wanted.rest else rows.select(pl.selectors.by_name(wanted.decoded or (), require_all=False))
        ).collect_batches():
            pass
    except READ_ERRORS as error:
        raise unreadable(file, error, read) from None


def _is_joined(file: SourceFile) -> bool:
    return getattr(file.format, "joins_files", False)


def _alike(one: SourceFile, other: SourceFile) -> bool:
    if one.format != other.format:
        return False
    if one.outline is None or other.outline is None:
        return _is_joined(one) and _is_joined(other)
    same_columns = one.schema is other.schema or one.schema == other.schema
    same_place = not (is_url(one.path) or is_url(other.path)) or one.path.split("/")[:3] == other.path.split("/")[:3]
    same_names = one.key_names == other.key_names and one.stored_names == other.stored_names
    return same_place and same_columns and same_names and one.outline.calendar == other.outline.calendar


def _whole_number_keys(files: Sequence[SourceFile], wanted: Wanted) -> list[str]:
    """The typed keys that lose no spelling as numbers: `year=2024`, but not `zone=05`."""
    if not wanted.typed or any(file.format.version for file in files):
        return []
    keys = pl.DataFrame([dict(file.keys) for file in files], dict.fromkeys(files[0].key_names, pl.String))
    shared = set(keys.columns).intersection(*(file.key_names for file in files))
    typed = (shared if wanted.typed == "all" else shared & set(wanted.typed)) - set(Wanted(wanted.cards).needed)
    return [key.name for key in keys if key.name in typed and key.cast(pl.Int64, strict=False).cast(str).equals(key)]
