"""Listing and fetching the objects of a bucket."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from fnmatch import fnmatchcase

from fastscore.errors import DataError
from fastscore.sources.files import Entry
from fastscore.sources.names import is_hidden, is_side_file
from fastscore.sources.stores import StorageOptions, library, list_objects, split, store_errors, store_of

_RANGE_BYTES = 4 << 20  # one connection is slow, so a long read takes several


class RemoteFiles:
    """One bucket, seen as folders and files."""

    def __init__(self, url: str, storage_options: StorageOptions) -> None:
        self._bucket = split(url)[0]
        self._options = storage_options
        self._store = store_of(url, storage_options)
        self._walked: list[str] = []
        self._folders: set[str] = set()

    def file(self, path: str) -> Entry | None:
        with store_errors(path, "read", self._options):
            try:
                found = self._store.head(key) if (key := split(path)[1]) else None
            except FileNotFoundError:
                return None
            except library("obstore", "cloud").exceptions.PermissionDeniedError:
                if self.is_folder(path):  # a policy for lake/* denies all knowledge of an object named lake
                    return None
                raise
        return Entry(path, found["size"], found["e_tag"] or str(found["last_modified"])) if found else None

    def is_folder(self, path: str) -> bool:
        with store_errors(path, "listed", self._options):
            try:
                return bool(next(iter(self._store.list(split(path)[1], chunk_size=1)), None))
            except library("obstore", "cloud").exceptions.InvalidPathError:  # so it holds at least that key
                return True

    def holds(self, folder: str, name: str) -> bool:
        path = f"{folder}/{name}"
        if path.startswith(tuple(self._walked)):
            return path in self._folders
        try:
            return self.is_folder(path)
        except DataError as error:
            if "AccessDenied" in str(error):  # a policy may allow the input but not the folders above it
                return False
            raise

    def names(self, folder: str) -> list[str]:
        with store_errors(folder, "listed", self._options):
            objects = self._store.list_with_delimiter(split(folder)[1])["objects"]
        return [found["path"].rpartition("/")[2] for found in objects]

    def walk(self, folder: str) -> list[Entry]:
        with store_errors(folder, "listed", self._options):
            objects = list_objects(folder, self._options)
        entries = []
        for found in objects:
            entry = Entry(
                f"{self._bucket}/{found['path']}", found["size"], found["e_tag"] or str(found["last_modified"])
            )
            parts = entry.path[len(folder) + 1 :].split("/")
            self._folders.update("/".join([folder, *parts[:depth]]) for depth in range(1, len(parts)))
            if parts != [""] and not any(map(is_hidden, parts)):
                if "" in parts and not is_side_file(entry.path):
                    raise DataError(
                        f"{entry.path} has two slashes in a row, which no reader here can ask for. Rename it."
                    )
                entries.append(entry)
        self._walked.append(f"{folder}/")
        return [entry for entry in entries if not self._is_folder_object(entry)]

    def glob(self, folder: str, pattern: str) -> list[Entry]:
        wanted = pattern.split("/")
        return [entry for entry in self.walk(folder) if _matches(entry.path[len(folder) + 1 :].split("/"), wanted)]

    def content(self, path: str) -> bytes:
        with store_errors(path, "read", self._options):
            return bytes(store_of(path, self._options, patient=True).get(split(path)[1]).bytes())

    def open(self, path: str, size: int) -> AbstractContextManager["RemoteFile"]:
        return nullcontext(RemoteFile(path, size, self._options))

    def _is_folder_object(self, entry: Entry) -> bool:
        """Consoles leave an empty object for a folder. Listings drop its final slash, so that it looks like a file."""
        if entry.size:
            return False
        return entry.path in self._folders or "=" in entry.path.rpartition("/")[2] or self.file(entry.path) is None


class RemoteFile:
    block = 8 * _RANGE_BYTES

    def __init__(self, path: str, size: int, storage_options: StorageOptions) -> None:
        self._path, self.size, self._options = path, size, storage_options

    def read(self, start: int, length: int) -> bytes:
        end = min(start + length, self.size)
        starts = list(range(start, end, _RANGE_BYTES))
        if not starts:
            return b""
        with store_errors(self._path, "read", self._options):
            store, key = store_of(self._path, self._options), split(self._path)[1]
            if len(starts) == 1:
                return bytes(store.get_range(key, start=start, end=end))
            with ThreadPoolExecutor(len(starts)) as pool:
                ends = [*starts[1:], end]
                return b"".join(pool.map(lambda first, last: store.get_range(key, start=first, end=last), starts, ends))


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether the path matches, or lies in a folder that does."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return any(_matches(parts[skipped:], pattern[1:]) for skipped in range(len(parts)))
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
