"""A local directory, a local file and standard output. Each is published in one step."""

import os
import posixpath
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from fastscore.batch import record
from fastscore.batch.destinations.inventory import Inventory, marker_bytes, marker_name, read_record, sidecar_name
from fastscore.batch.destinations.partitions import Partitions
from fastscore.batch.destinations.protocol import Existing, Output, Survey
from fastscore.batch.destinations.staging import Staging
from fastscore.batch.destinations.swap import swap
from fastscore.batch.pieces import Partition
from fastscore.batch.record import Record
from fastscore.errors import UsageError
from fastscore.parquet.footer import add_key_values
from fastscore.saving import copy_access, flush
from fastscore.sources.files import Entry
from fastscore.sources.local import LocalFiles


class Folder(Staging):
    def existing(self) -> Existing | None:
        self._replaces = self.out.exists()
        if not self._replaces:
            return None
        if not self.out.is_dir():
            raise UsageError(f"{self.out} is a file, but OUT is one only if it ends in .parquet, .csv or .xlsx.")
        self._inventory = self._take_inventory()
        return self._inventory.existing

    def survey(self, record: Record) -> Survey:
        return self._inventory.survey(record)

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        new = self.home / "new"
        shutil.rmtree(new, ignore_errors=True)
        self._assemble(new, output)
        if self._replaces:
            _publish(new, self.out, self._inventory.replaced(output), on_publish)
        else:
            _flush_folders(new)
            on_publish()
            new.rename(self.out)  # which fails if another program has filled OUT meanwhile
        self.flush_parents()

    def _take_inventory(self) -> Inventory:
        return Inventory(str(self.out), dict(_entries(str(self.out))), LocalFiles())

    def _assemble(self, new: Path, output: Output) -> None:
        for folder in {name.rpartition("/")[0] for name in output.parts}:
            (new / folder).mkdir(parents=True, exist_ok=True)
        for name, part in output.parts.items():
            if part.name in output.kept:  # a link leaves the old output whole until the swap
                os.link(f"{self.out}/{part.name}", f"{new}/{name}")
            else:
                os.rename(f"{self.work}/{part.name}", f"{new}/{name}")  # noqa: PTH104 (Path is slow)
        entries = dict(_entries(str(new)))
        text = output.record({name: entry.stamp for name, entry in entries.items()})
        marker = new / marker_name(output)
        marker.write_bytes(marker_bytes(LocalFiles(), entries[next(iter(output.parts))], text))
        flush(marker)


class SharedFolder(Staging):
    """The smallest folder that holds every changed partition is swapped, so the commit is one step here too."""

    def existing(self) -> Existing | None:
        if self.out.is_file():
            raise UsageError(f"{self.out} is a file, but OUT is one only if it ends in .parquet, .csv or .xlsx.")
        files = dict(_entries(str(self.out))) if self.out.exists() else {}
        self._partitions = Partitions(self.out.as_posix(), files, LocalFiles(), {})
        return self._partitions.existing

    def history(self, partitions: Collection[Partition] | None = None) -> Iterator[Record]:
        return self._partitions.history(partitions)

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        output, whole = self._partitions.placed(output), self.home / "new"
        replaced = self._partitions.replaced(output)
        if not (changed := [*output.parts, *replaced]):
            return
        shutil.rmtree(whole, ignore_errors=True)
        root = Path(posixpath.commonpath([posixpath.dirname(name) for name in changed]))
        while root.name and not (self.out / root.parent).exists():
            root = root.parent
        old, new = self.out / root, whole / root
        new.mkdir(parents=True)
        for name, part in output.parts.items():
            (whole / name).parent.mkdir(parents=True, exist_ok=True)
            (self.work / part.name).rename(whole / name)
        for name, first, text in self._partitions.markers(output):
            part_entry = Entry(str(whole / first), output.parts[first].size, "")
            (whole / name).write_bytes(marker_bytes(LocalFiles(), part_entry, text))
            flush(whole / name)
        _publish(new, old, {posixpath.relpath(name, root.as_posix()) for name in replaced}, on_publish)
        flush(old.parent)
        self.flush_parents()
        with suppress(OSError):
            old.rmdir()  # if it was cleared, and got no rows


class File(Staging):
    def existing(self) -> Existing | None:
        if not self.out.exists():
            return None
        if not self.out.is_file():
            raise UsageError(f"{self.out} is not a plain file, as its suffix says. End it in / to mean a directory.")
        if self._is_parquet:
            return Existing(read_record(LocalFiles(), Entry(str(self.out), self.out.stat().st_size, "")))
        return Existing(Record.parse(self._sidecar.read_bytes()) if self._sidecar.exists() else None)

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        (part,) = output.parts.values()
        new, sidecar = self.work / part.name, self.work / "record"
        if self._is_parquet:
            add_key_values(new, {record.KEY: output.record().encode()})
        else:
            sidecar.write_text(output.record())
        for file in (new,) if self._is_parquet else (new, sidecar):
            flush(file)
            copy_access(self.out, file)
        on_publish()
        if self._is_parquet:
            new.replace(self.out)
        else:
            self._sidecar.unlink(missing_ok=True)  # a kill may leave a file without a record, but never with another's
            new.replace(self.out)
            sidecar.replace(self._sidecar)
        self.flush_parents()

    @property
    def _is_parquet(self) -> bool:
        return self.given.suffix.lower() == ".parquet"

    @property
    def _sidecar(self) -> Path:
        return self.out.with_name(sidecar_name(self.out.name))


class StandardOutput(Staging):
    """Rows wait in a temporary file, so that a run which fails or meets a gate prints none."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="fastscore-")
        super().__init__(Path(self._folder.name, "out"))

    def existing(self) -> None:
        return None

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        (part,) = output.parts.values()
        with (self.work / part.name).open("rb") as rows:
            shutil.copyfileobj(rows, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        on_publish()  # only now, since a pipe may block, and must stay stoppable

    def close(self, *, keep_work: bool) -> None:
        super().close(keep_work=False)
        self._folder.cleanup()


def _publish(new: Path, old: Path, replaced: Collection[str], on_publish: Callable[[], None]) -> None:
    """Put the folder `new` in the place of `old`, with all that is there and is not `replaced`."""
    if replaces := old.exists():
        _link_others(old, new, replaced)
    _flush_folders(new)
    on_publish()
    if replaces:
        swap(new, old)
        _link_others(new, old, replaced)  # whatever came in the meantime
    else:
        new.rename(old)


def _entries(folder: str, prefix: str = "") -> Iterator[tuple[str, Entry]]:
    """A part's stamp leaves out the change time, which each new link to it moves."""
    with os.scandir(folder) as children:
        for child in children:
            if child.is_dir(follow_symlinks=False):
                yield from _entries(child.path, f"{prefix}{child.name}/")
            else:
                status = child.stat(follow_symlinks=False)
                yield prefix + child.name, Entry(child.path, status.st_size, str(status.st_mtime_ns))


def _link_others(old: Path, new: Path, replaced: Collection[str], prefix: str = "") -> None:
    """Carry over what others keep in a directory, and who may read each folder."""
    with os.scandir(old) as listing:
        children = list(listing)
    if not children:
        new.mkdir(parents=True, exist_ok=True)
    for child in children:
        if child.is_dir(follow_symlinks=False):
            _link_others(old / child.name, new / child.name, replaced, f"{prefix}{child.name}/")
        elif prefix + child.name not in replaced and not os.path.lexists(new / child.name):
            new.mkdir(parents=True, exist_ok=True)
            os.link(child.path, new / child.name, follow_symlinks=False)
    if new.exists():
        copy_access(old, new)


def _flush_folders(root: Path) -> None:
    for folder, _, _ in os.walk(root):
        flush(folder)
