"""Listing and reading local files. Paths stay strings, since making a Path of each costs more than listing it."""

import glob
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from fastscore.errors import DataError
from fastscore.sources.files import Entry
from fastscore.sources.names import is_hidden


class LocalFiles:
    """The local file system, as a listing sees it."""

    def file(self, path: str) -> Entry | None:
        try:
            status = os.stat(path)  # noqa: PTH116
        except (FileNotFoundError, NotADirectoryError):
            return None
        return None if stat.S_ISDIR(status.st_mode) else _entry(path, status)

    def is_folder(self, path: str) -> bool:
        return Path(path or "/").is_dir()

    def names(self, folder: str) -> list[str]:
        return os.listdir(folder) if os.access(folder, os.R_OK) and self.is_folder(folder) else []  # noqa: PTH208

    def walk(self, folder: str) -> list[Entry]:
        return list(_walk(folder, frozenset()))

    def glob(self, folder: str, pattern: str) -> list[Entry]:
        entries = []
        for match in glob.glob(pattern, root_dir=folder or "/", recursive=True):  # noqa: PTH207
            match = match.replace(os.sep, "/")
            if not any(map(is_hidden, match.split("/"))):
                path = f"{folder}/{match}".rstrip("/")
                entries += self.walk(path) if self.is_folder(path) else [_entry(path, Path(path).stat())]
        return list(set(entries))

    def holds(self, folder: str, name: str) -> bool:
        return os.access(f"{folder}/{name}", os.F_OK)

    def content(self, path: str) -> bytes:
        return Path(path).read_bytes()

    @contextmanager
    def open(self, path: str, size: int) -> Iterator["LocalFile"]:
        with open(path, "rb", buffering=0) as handle:  # noqa: PTH123
            yield LocalFile(handle, size)


class LocalFile:
    block = 1 << 20  # stays in the processor's cache between a read and a write

    def __init__(self, handle: BinaryIO, size: int) -> None:
        self._handle, self.size = handle, size

    def read(self, start: int, length: int) -> bytes:
        self._handle.seek(start)
        return self._handle.read(length)


def link_follower() -> Callable[[str], str]:
    """`realpath`, which asks about each folder once, however many files lie under it."""

    @cache
    def followed(path: str) -> str:
        folder, _, name = path.rpartition("/")
        is_plain = folder and name not in ("", ".", "..") and not os.path.islink(path)  # noqa: PTH114
        return f"{followed(folder).rstrip('/')}/{name}" if is_plain else os.path.realpath(path).replace(os.sep, "/")

    return followed


def starts_as_parquet(path: str) -> bool:
    if not Path(path).is_file():  # looking into a pipe would use it up
        return False
    with Path(path).open("rb") as file:
        return file.read(4) == b"PAR1"


def _walk(folder: str, above: frozenset[tuple[int, int]]) -> Iterator[Entry]:
    status = os.stat(folder)  # noqa: PTH116
    identity = (status.st_dev, status.st_ino)
    if identity in above:
        raise DataError(f"{folder} links to a folder that holds it. Remove the link.")
    with os.scandir(folder) as listing:
        children = [child for child in listing if not is_hidden(child.name)]
    for child in children:
        if child.is_dir():
            yield from _walk(f"{folder}/{child.name}", above | {identity})
        else:
            yield _entry(f"{folder}/{child.name}", child.stat())


def _entry(path: str, status: os.stat_result) -> Entry:
    if not path.isascii() and path.encode(errors="replace").decode() != path:
        raise DataError(f"The name {path!a} is not UTF-8. Rename it.")
    # The change time catches a rewrite that kept the size and put the old modification time back.
    return Entry(path, status.st_size, f"{status.st_mtime_ns}-{status.st_ctime_ns}")
