"""Reaching a file, wherever it lies."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import TypeVar

from fastscore.parquet.footer import Stored
from fastscore.sources.files import FileSystem, SourceFile, is_url
from fastscore.sources.local import LocalFiles
from fastscore.sources.remote import RemoteFiles
from fastscore.sources.stores import PARALLEL_REQUESTS, StorageOptions

Result = TypeVar("Result")


def system_of(path: str, storage_options: StorageOptions) -> FileSystem:
    return RemoteFiles(path, storage_options) if is_url(path) else LocalFiles()


def open_stored(path: str, size: int, storage_options: StorageOptions) -> AbstractContextManager[Stored]:
    return system_of(path, storage_options).open(path, size)


def for_each(ask: Callable[[SourceFile], Result], files: Sequence[SourceFile]) -> list[Result]:
    """Buckets are slow to answer, so they are asked in parallel."""
    if not any(is_url(file.path) for file in files):
        return list(map(ask, files))
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        return list(pool.map(ask, files))
