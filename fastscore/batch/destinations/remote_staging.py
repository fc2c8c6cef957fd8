"""A claimed, hidden prefix beside an OUT in a bucket, where a run does its work."""

import time
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Literal

import polars as pl

from fastscore.batch.destinations.prefix import Prefix
from fastscore.batch.pieces import Partition
from fastscore.batch.record import Record
from fastscore.errors import DataError, UsageError
from fastscore.sources.stores import PARALLEL_REQUESTS, StorageOptions, library, split


class RemoteStaging:
    """The part of a destination that all remote ones share."""

    special_types, fixed_shape = True, False
    key_style: Literal["folder", "log", "column"] = "folder"

    def __init__(self, out: str, storage_options: StorageOptions, claim: str = "") -> None:
        library("obstore", "cloud")
        from fastscore.batch.destinations.lease import Lease

        bucket, key = split(out)
        if not key:
            raise UsageError(f"OUT {out} is a whole bucket. Name a folder in it, such as {bucket}/scores.")
        self.out = f"{bucket}/{key}"
        parent, _, self.name = self.out.rpartition("/")
        self.parent = Prefix(parent, storage_options)
        # Beside OUT, not inside it, where Polars and DuckDB would read it.
        home = self.parent / f".{self.name}{claim}.fastscore"
        self.home = home.url
        self.work, self._notes = home / "work", home / "notes"
        self.staging = self.work.url
        self.lease = Lease(home, self.out)
        self._claimed = False

    def open(self) -> None:
        self.lease.take()
        self._claimed = True

    def history(self, partitions: Collection[Partition] | None = None) -> Iterator[Record]:
        return iter(())

    def storable(self, schema: pl.Schema) -> pl.Schema:
        return schema

    def resume(self) -> list[str]:
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            return [note.decode() for note in pool.map(self._notes.read, sorted(self._notes.sizes())) if note]

    def reset(self) -> None:
        for folder in (self._notes, self.work):
            folder.delete(folder.sizes())

    def note(self, line: str) -> None:
        self._notes.write(str(time.time_ns()), line.encode())

    def staged(self) -> Mapping[str, int]:
        return self.work.sizes()

    def close(self, *, keep_work: bool) -> None:
        if not self._claimed:
            return
        # A failure here must not hide the run's own outcome, and the next run clears what is left.
        with suppress(DataError):
            self.lease.renew()  # staging is not ours to clear once another run has taken over
            try:
                if not keep_work:
                    self.reset()
            finally:
                self.lease.release()
