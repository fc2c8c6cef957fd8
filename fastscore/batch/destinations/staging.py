"""A locked, hidden folder beside a local OUT, where a run does its work."""

import fcntl
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import polars as pl

from fastscore.errors import DataError


class Staging:
    """The part of a destination that all local ones share."""

    def __init__(self, out: Path) -> None:
        self.out = Path(os.path.realpath(out))
        # Beside OUT, so that one rename publishes; not inside it, where Polars and DuckDB would read it.
        self.home = self.out.parent / f".{self.out.name}.fastscore"
        self.work = self.home / "work"
        self.staging = str(self.work)
        self._notes = self.work / "notes"
        self._new_parents = [folder for folder in self.out.parents if not folder.exists()]

    def open(self) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        path = self.home / "lock"
        # The kernel drops this lock when its process dies, so it is never stale.
        self._lock = path.open("ab")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A run that was just ending may have removed the file that we locked.
            held = os.path.samestat(os.fstat(self._lock.fileno()), path.stat())
        except (BlockingIOError, FileNotFoundError):
            held = False
        if not held:
            self._lock.close()
            raise DataError(f"Another run is writing {self.out}. Wait for it to end, or choose another OUT.")
        self.work.mkdir(exist_ok=True)

    def storable(self, schema: pl.Schema) -> pl.Schema:
        return schema

    def resume(self) -> list[str]:
        return self._notes.read_text().splitlines() if self._notes.exists() else []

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

    def close(self, *, keep_work: bool) -> None:
        with self._lock:
            if keep_work:
                return
            for folder in self.home.glob("*/"):
                shutil.rmtree(folder, ignore_errors=True)
            (self.home / "lock").unlink(missing_ok=True)
        with suppress(OSError):
            for folder in (self.home, *self._new_parents):
                folder.rmdir()
