"""The objects under one URL, or the files under one local folder, by their relative names."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from fastscore.sources.files import Entry, is_url
from fastscore.sources.stores import (
    PARALLEL_REQUESTS,
    StorageOptions,
    library,
    list_objects,
    split,
    store_errors,
    store_of,
)

if TYPE_CHECKING:
    from obstore.store import ObjectStore

LARGEST_COPY = 5 * 10**9  # S3 copies no more in one request


class Copy(NamedTuple):
    source: str  # a key in the same store
    name: str
    size: int


class Prefix:
    def __init__(self, url: str, storage_options: StorageOptions) -> None:
        self.url = url.rstrip("/")
        self.options = storage_options
        self._key = split(url)[1] if is_url(url) else url.strip("/")

    @property
    def store(self) -> ObjectStore:
        return self._store(patient=False)

    def _store(self, *, patient: bool) -> ObjectStore:
        if is_url(self.url):
            return store_of(self.url, self.options, patient=patient)
        library("obstore", "cloud")
        from obstore.store import LocalStore

        return LocalStore(automatic_cleanup=True)

    def __truediv__(self, name: str) -> Prefix:
        return Prefix(f"{self.url}/{name}", self.options)

    def key(self, name: str) -> str:
        return f"{self._key}/{name}".lstrip("/")

    def errors(self, action: str) -> AbstractContextManager[None]:
        return store_errors(self.url, action, self.options)

    def sizes(self) -> dict[str, int]:
        return {name: entry.size for name, entry in self.entries().items()}

    def entries(self) -> dict[str, Entry]:
        with self.errors("listed"):
            objects = list_objects(self.url, self.options) if is_url(self.url) else self.store.list(self._key).collect()
        start = len(self.key(""))
        named = ((found["path"][start:], found) for found in objects)
        return {name: Entry(f"{self.url}/{name}", found["size"], found["e_tag"] or "") for name, found in named if name}

    def read(self, name: str) -> bytes | None:
        with self.errors("read"):
            try:
                return bytes(self.store.get(self.key(name)).bytes())
            except FileNotFoundError:
                return None

    def write(self, name: str, content: bytes | Path) -> None:
        """The object appears whole or not at all."""
        with self.errors("written"):
            self._store(patient=True).put(self.key(name), content)

    def delete(self, names: Iterable[str]) -> None:
        """An object may be absent already, which is an error on Azure, on GCS and on a disk."""

        def delete_one(key: str) -> None:
            with suppress(FileNotFoundError):
                self.store.delete(key)

        keys = [self.key(name) for name in names]
        with self.errors("cleared"):
            try:
                if keys:
                    self.store.delete(keys)
            except FileNotFoundError:
                with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
                    list(pool.map(delete_one, keys))

    def copy_in(self, copies: Sequence[Copy]) -> None:
        """The store does the copying, in parallel; a local copy is a hard link."""
        store = self._store(patient=True)
        too_large = {copy for copy in copies if copy.size > LARGEST_COPY and is_url(self.url)}
        with self.errors("written"), ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            list(pool.map(lambda copy: store.copy(copy.source, self.key(copy.name)), set(copies) - too_large))
        for copy in too_large:
            with self.downloaded(copy.source) as local:
                self.write(copy.name, local)

    @contextmanager
    def downloaded(self, key: str) -> Iterator[Path]:
        """A temporary local copy of an object in the same store."""
        with TemporaryDirectory(prefix="fastscore-") as folder:
            local = Path(folder, "copy")
            with self.errors("read"), local.open("wb") as file:
                file.writelines(self._store(patient=True).get(key).stream())
            yield local
