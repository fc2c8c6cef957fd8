"""A local directory, a local file and standard output. Each is published in one step."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fastscore.batch.destinations.marker import fill_record, find_record, marker_bytes, marker_name
from fastscore.batch.destinations.protocol import RECORD_FILE, Existing, Output
from fastscore.batch.destinations.staging import Staging
from fastscore.batch.destinations.swap import swap
from fastscore.errors import UsageError


class Folder(Staging):
    def existing(self) -> Existing | None:
        self._replaces = self.out.exists()
        if not self._replaces:
            return None
        if not self.out.is_dir():
            raise UsageError(f"{self.out} is a file, but OUT is one only if it ends in .parquet, .csv or .xlsx.")
        sizes = dict(_sizes(str(self.out)))
        record = find_record(sizes, lambda name: (self.out / name).read_bytes())
        if record is not None:
            sizes = {name: size for name, size in sizes.items() if not name.endswith(RECORD_FILE)}
        return Existing(sizes, record)

    def commit(self, output: Output) -> None:
        new = self.home / "new"
        shutil.rmtree(new, ignore_errors=True)
        for folder in {part.name.rpartition("/")[0] for part in output.parts}:
            (new / folder).mkdir(parents=True, exist_ok=True)
        for part in output.parts:
            if part.kept:  # a link leaves the old output whole until the swap
                os.link(f"{self.out}/{part.source}", f"{new}/{part.name}")
            else:
                os.rename(f"{self.work}/{part.source}", f"{new}/{part.name}")  # noqa: PTH104 (Path is slow)
        (new / marker_name(output)).write_bytes(marker_bytes(output))
        if self._replaces:
            shutil.copymode(self.out, new)
            swap(new, self.out)
        else:
            new.rename(self.out)


class File(Staging):
    def existing(self) -> Existing | None:
        if not self.out.exists():
            return None
        if not self.out.is_file():
            raise UsageError(f"{self.out} is not a plain file, as its suffix says. End it in / to mean a directory.")
        return Existing({self.out.name: self.out.stat().st_size}, None)

    def commit(self, output: Output) -> None:
        (part,) = output.parts
        new = self.work / part.source
        if self.out.exists():
            shutil.copymode(self.out, new)
        if part.name.lower().endswith(".parquet"):
            fill_record(new, output.record)
            new.replace(self.out)
            return
        staged, record = self.work / "record", self.out.with_name(f".{self.out.name}.fastscore.json")
        staged.write_text(output.record)
        record.unlink(missing_ok=True)  # a kill may leave a file without a record, but never with another's
        new.replace(self.out)
        staged.replace(record)


class StandardOutput(Staging):
    """Rows wait in a temporary file, so that a run which fails or meets a gate prints none."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="fastscore-")
        super().__init__(Path(self._folder.name, "out"))

    def existing(self) -> None:
        return None

    def commit(self, output: Output) -> None:
        with (self.work / output.parts[0].source).open("rb") as rows:
            shutil.copyfileobj(rows, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    def close(self, *, keep_work: bool) -> None:
        super().close(keep_work=False)
        self._folder.cleanup()


def _sizes(folder: str, prefix: str = "") -> Iterator[tuple[str, int]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _sizes(entry.path, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name, entry.stat(follow_symlinks=False).st_size
