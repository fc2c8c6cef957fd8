"""A folder or one file in a bucket.

A folder cannot be swapped, so a journal says at each moment how to make it whole: at first by dropping the new parts,
and once they are all there, by dropping the old ones. Whoever holds the lease next carries the journal out.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from fastscore.batch import record
from fastscore.batch.destinations.inventory import (
    SUCCESS,
    Inventory,
    marker_bytes,
    marker_name,
    read_record,
    sidecar_name,
)
from fastscore.batch.destinations.partitions import Partitions
from fastscore.batch.destinations.prefix import Copy, Prefix
from fastscore.batch.destinations.protocol import Existing, Output, Survey
from fastscore.batch.destinations.remote_staging import RemoteStaging
from fastscore.batch.destinations.tagging import placement_of
from fastscore.batch.layout import format_of_out
from fastscore.batch.pieces import Partition
from fastscore.batch.record import Record
from fastscore.errors import UsageError
from fastscore.parquet.footer import add_key_values
from fastscore.sources.files import Entry
from fastscore.sources.names import is_folder_object
from fastscore.sources.remote import RemoteFiles
from fastscore.sources.stores import StorageOptions
from fastscore.sources.tables import DELTA_LOG


class Bucket(RemoteStaging):
    def __init__(self, out: str, storage_options: StorageOptions) -> None:
        super().__init__(out, storage_options)
        self._format = format_of_out(self.out)
        self._folder = self.parent / self.name
        self._home = Prefix(self.home, storage_options)

    def existing(self) -> Existing | None:
        if self._format:
            return self._existing_file()
        self._settle()
        self._inventory = Inventory(self.out, self._stored(), self._system)
        if any(name.startswith(f"{DELTA_LOG}/") for name in self._inventory.files):
            raise UsageError(f"{self.out} is a Delta table. Pass --delta to write to it, or choose another OUT.")
        return self._inventory.existing if self._inventory.files else None

    def survey(self, record: Record) -> Survey:
        return self._inventory.survey(record)

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        self.lease.renew()
        if self._format:
            self._commit_file(output, on_publish)
            return
        old = self._inventory.replaced(output)
        placement = placement_of(output, old, self._folder, self.work)
        marker = marker_name(output)
        try:
            self._plan(drop=[copy.name for copy in placement.copies], markers=[], whole=bool(old))
            self._folder.delete([SUCCESS])
            self._folder.copy_in(placement.copies)
            files = self._stored()
            parts = {name: files[stored] for name, stored in placement.stored.items()}
            text = output.record({name: entry.stamp for name, entry in parts.items()})
            self._home.write("marker0", marker_bytes(self._system, next(iter(parts.values())), text))
            self.lease.renew()
            on_publish()
            self._plan(drop=old - {*placement.stored.values(), marker}, markers=[marker], whole=True)
        finally:
            self._settle()

    @property
    def _system(self) -> RemoteFiles:
        return RemoteFiles(self.out, self.parent.options)

    def _stored(self) -> dict[str, Entry]:
        return {name: entry for name, entry in self._folder.entries().items() if not is_folder_object(name, entry.size)}

    def _plan(self, drop: Iterable[str], markers: Sequence[str], whole: bool) -> None:
        self._home.write("journal", json.dumps({"drop": list(drop), "markers": markers, "whole": whole}).encode())

    def _settle(self) -> None:
        """Carry out the journal. Every step may be repeated."""
        if (text := self._home.read("journal")) is None:
            return
        self.lease.renew()
        journal = json.loads(text)
        markers = {f"marker{number}": name for number, name in enumerate(journal.get("markers", ()))}
        markers |= {"marker": journal["marker"]} if journal.get("marker") else {}  # left by version 0.1
        self._folder.copy_in([Copy(self._home.key(staged), name, 0) for staged, name in markers.items()])
        self._folder.delete(self._stored().keys() & set(journal["drop"]))
        if journal["whole"]:
            self._folder.write(SUCCESS, b"")
        self._home.delete(["journal"])
        self._home.delete(markers)

    def _existing_file(self) -> Existing | None:
        if not (found := self._system.file(self.out)):
            return None
        if self._format == "parquet":
            return Existing(read_record(self._system, found))
        return Existing(Record.parse(self.parent.read(sidecar_name(self.name))))

    def _commit_file(self, output: Output, on_publish: Callable[[], None]) -> None:
        (part,) = output.parts.values()
        if self._format == "csv":
            on_publish()
            sidecar = sidecar_name(self.name)
            self.parent.delete([sidecar])  # a kill may leave a file without a record, but never with another's
            self.parent.copy_in([Copy(self.work.key(part.name), self.name, part.size)])
            self.parent.write(sidecar, output.record().encode())
            return
        with self.work.downloaded(self.work.key(part.name)) as local:  # an object cannot be edited in place
            add_key_values(local, {record.KEY: output.record().encode()})
            on_publish()
            self.parent.write(self.name, local)


class SharedBucket(Bucket):
    def existing(self) -> Existing | None:
        self._settle()
        files = self._stored()
        if any(name.startswith(f"{DELTA_LOG}/") for name in files):
            raise UsageError(f"{self.out} is a Delta table. Pass --delta to write to it, or choose another OUT.")
        self._partitions = Partitions(
            self.out, files, self._system, {"storage_options": dict(self.parent.options or {})}
        )
        self._was_whole = bool(files)
        return self._partitions.existing

    def history(self, partitions: Collection[Partition] | None = None) -> Iterator[Record]:
        return self._partitions.history(partitions)

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        self.lease.renew()
        output = self._partitions.placed(output)
        placement, markers = placement_of(output, (), self._folder, self.work), list(self._partitions.markers(output))
        try:
            self._plan(drop=[copy.name for copy in placement.copies], markers=[], whole=self._was_whole)
            self._folder.delete([SUCCESS])
            self._folder.copy_in(placement.copies)
            for number, (_, first, text) in enumerate(markers):
                entry = Entry(f"{self.out}/{placement.stored[first]}", output.parts[first].size, "")
                self._home.write(f"marker{number}", marker_bytes(self._system, entry, text))
            self.lease.renew()
            on_publish()
            self._plan(drop=self._partitions.replaced(output), markers=[name for name, _, _ in markers], whole=True)
        finally:
            self._settle()
