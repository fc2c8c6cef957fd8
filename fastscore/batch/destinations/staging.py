"""A locked, hidden folder beside a local OUT, where a run does its work."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from fastscore.batch.destinations.protocol import Survey
from fastscore.batch.pieces import Partition
from fastscore.batch.record import Record
from fastscore.errors import DataError
from fastscore.saving import flush


class Staging:
    """The part of a destination that all local ones share."""

    special_types, fixed_shape = True, False
    key_style: Literal["folder", "log", "column"] = "folder"

    def __init__(self, out: Path, claim: str = "") -> None:
        """Runs with different claims on one OUT do not shut each other out."""
        self.given, self.out = out, Path(os.path.realpath(out))
        # Beside OUT, so that one rename publishes; not inside it, where Polars and DuckDB would read it.
        self.home = self.out.parent / f".{self.out.name}{claim}.fastscore"
        self.work = self.home / "work"
        self.staging = self.work.as_posix()
        self._notes = self.work / "notes"
        self._new_parents = [folder for folder in self.out.parents if not folder.exists()]
        self._lock_path = self.home / "lock"
        self._lock: BinaryIO | None = None
        self._opened = False

    def open(self) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        self._lock = self._lock_path.open("ab")
        if not self._holds(self._lock):
            raise DataError(f"Another run is writing {self.out}. Wait for it to end, or choose another OUT.")
        self._opened = True
        self._shut_out_strangers()
        self.work.mkdir(exist_ok=True)

    def survey(self, record: Record) -> Survey:
        return Survey(())

    def history(self, partitions: Collection[Partition] | None = None) -> Iterator[Record]:
        return iter(())

    def storable(self, schema: pl.Schema) -> pl.Schema:
        return schema

    def resume(self) -> list[str]:
        return self._notes.read_text(errors="replace").splitlines() if self._notes.exists() else []

    def reset(self) -> None:
        if any(self.work.iterdir()):
            shutil.rmtree(self.work)
            self.work.mkdir()

    def note(self, line: str) -> None:
        with self._notes.open("a") as notes:
            notes.write(f"\n{line}")  # the break comes first, to end a line that a kill cut short

    def staged(self) -> Mapping[str, int]:
        with os.scandir(self.work) as entries:
            return {entry.name: entry.stat().st_size for entry in entries}

    def flush_parents(self) -> None:
        """The publish is on the disk before the old output goes."""
        for path in (self.out, *self._new_parents):
            flush(path.parent)

    def close(self, *, keep_work: bool) -> None:
        # A signal may have cut `open` short at any step.
        with suppress(OSError), self._lock or self._lock_path.open("ab") as lock:
            if not (self._opened or self._holds(lock)) or (self.work.exists() and (keep_work or not self._opened)):
                return
            for folder in self.home.glob("*/"):
                shutil.rmtree(folder, ignore_errors=True)
            if sys.platform == "win32":  # where an open file cannot be removed
                lock.close()
            self._lock_path.unlink()
        for folder in (self.home, *self._new_parents):
            with suppress(OSError):
                folder.rmdir()

    def _holds(self, lock: BinaryIO) -> bool:
        """Take the lock if it is free. The kernel drops it when its process dies, so it is never stale."""
        try:
            _take(lock)
            # A run that was just ending may have removed the file that we locked.
            return os.path.samestat(os.fstat(lock.fileno()), self._lock_path.stat())
        except (BlockingIOError, PermissionError, FileNotFoundError):
            return False

    def _shut_out_strangers(self) -> None:
        """Whoever cannot read OUT cannot enter its staging. Another group than OUT's counts as strangers."""
        if not self.out.exists():
            return
        out, home = self.out.stat(), self.home.stat()
        group = out.st_mode & 0o040 and (out.st_gid == home.st_gid or out.st_mode & 0o004)
        mode = home.st_mode & ~(0 if group else 0o070) & ~(0 if out.st_mode & 0o004 else 0o007)
        if mode != home.st_mode:
            self.home.chmod(mode)


def _take(lock: BinaryIO) -> None:
    try:
        from fcntl import LOCK_EX, LOCK_NB, flock
    except ImportError:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            os.lockf(lock.fileno(), os.F_TLOCK, 0)
    else:
        flock(lock, LOCK_EX | LOCK_NB)
