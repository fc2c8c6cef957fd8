"""Reading Parquet footers, so that a bad file is found before any work."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple, Unpack

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.failures import READ_ERRORS, unreadable
from fastscore.sources.files import SourceFile, is_url
from fastscore.sources.options import ReadOptions
from fastscore.sources.parquet import scan_stored
from fastscore.sources.remote import RemoteFiles
from fastscore.sources.stores import PARALLEL_REQUESTS, split

# pyarrow reads a footer without planning a query, which repays its import from about this many files.
_MANY_FILES = 64
_FILES_NAMED = 5


def describe(files: Sequence[SourceFile], **read: Unpack[ReadOptions]) -> list[SourceFile]:
    """The same files, with the schema and row count of each one that has a footer."""
    pending = [file for file in files if file.kind != "text" and file.rows is None]
    few = len(pending) < _MANY_FILES and not any(is_url(file.path) for file in pending)
    described = (_describe(file, read) for file in pending) if few else _describe_many(pending, read)
    by_path = {file.path: file for file in described}
    return [by_path.get(file.path, file) for file in files]


def require_columns(files: Iterable[SourceFile], columns: Collection[str]) -> None:
    """Refuse described files that lack one of `columns`."""
    faults = []
    for file in files:
        if file.schema is not None and (absent := [name for name in columns if name not in file.schema]):
            faults += absence(file.path, [*file.schema, *file.key_names], absent)
    if len(faults) > _FILES_NAMED:
        faults[_FILES_NAMED:] = [f"So do {len(faults) - _FILES_NAMED:,} more files."]
    if faults:
        raise DataError("\n".join(faults))


def absence(place: str, present: Collection[str], needed: Iterable[str]) -> list[str]:
    """A sentence on the needed columns that `place` lacks, if it lacks any."""
    absent = [name for name in needed if name not in present]
    if not absent:
        return []
    folded = {name.casefold(): name for name in present}
    close = get_close_matches(absent[0].casefold(), folded, n=1, cutoff=0.8)
    hint = f" It has {folded[close[0]]!r}." if close else ""
    return [f"{place} lacks the column{'s' * (len(absent) > 1)} {', '.join(map(repr, absent))}.{hint}"]


def _describe(file: SourceFile, read: ReadOptions) -> SourceFile:
    if file.size == 0:
        raise DataError(f"{file.path} is empty (0 bytes): its writer may have failed. Write it again or remove it.")
    try:
        stored = scan_stored([file], read)
        return replace(file, schema=stored.collect_schema(), rows=stored.select(pl.len()).collect().item())
    except READ_ERRORS as error:
        raise unreadable(file, error, read) from None


def _describe_many(files: Sequence[SourceFile], read: ReadOptions) -> Iterator[SourceFile]:
    """Polars decides the types, but is asked only once for each schema that pyarrow finds."""
    schemas: dict[bytes, pl.Schema | None] = {}
    for file, footer in zip(files, _footers(files, read), strict=True):
        if footer is None:
            yield _describe(file, read)
            continue
        if file.schema is None and footer.schema not in schemas:
            schemas[footer.schema] = _describe(file, read).schema
        yield replace(file, schema=file.schema or schemas[footer.schema], rows=footer.rows)


class _Footer(NamedTuple):
    schema: bytes
    rows: int


def _footers(files: Sequence[SourceFile], read: ReadOptions) -> Iterator[_Footer | None]:
    """Read in parallel. None where pyarrow fails, so that Polars may say why."""
    for bucket, group in groupby(files, key=lambda file: is_url(file.path) and split(file.path)[0]):
        members = list(group)
        remote = RemoteFiles(bucket, read.get("storage_options")) if bucket else None
        threads, step = (PARALLEL_REQUESTS, 1) if remote else (pl.thread_pool_size(), _MANY_FILES)
        with ThreadPoolExecutor(threads) as pool:
            shares = (members[start : start + step] for start in range(0, len(members), step))
            yield from chain.from_iterable(pool.map(partial(_parse, remote), shares))


def _parse(remote: RemoteFiles | None, files: Sequence[SourceFile]) -> list[_Footer | None]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def parse(file: SourceFile) -> _Footer | None:
        reader = pq.ParquetReader()  # `read_metadata` would also index every column's path, in Python
        try:
            with pa.BufferReader(remote.footer(file)) if remote else pa.OSFile(file.path) as handle:
                reader.open(handle, arrow_extensions_enabled=True)
            return _Footer(reader.schema_arrow.remove_metadata().serialize().to_pybytes(), reader.metadata.num_rows)
        except (OSError, ValueError, pa.ArrowException):
            return None

    return list(map(parse, files))
