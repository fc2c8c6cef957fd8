"""Writing files that survive a power cut, and that no more people can read than could before."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from fastscore.errors import DataError, UsageError

_WRITE_BACK = 8 << 20


def refuse_existing(path: str | PathLike[str], *, overwrite: bool) -> None:
    if Path(path).expanduser().exists() and not overwrite:
        raise UsageError(f"{path} exists; add --overwrite to replace it, or choose another name with -o")


def flush(path: str | PathLike[str]) -> None:
    """Wait until a file's bytes, or a folder's names, are on the disk."""
    if os.name == "nt" and Path(path).is_dir():  # Windows cannot open a folder
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def start_flush(path: str, offset: int = 0) -> None:
    """Set the disk to work on what a growing file holds so far, so that `flush` has little to wait for."""
    if hasattr(os, "posix_fadvise"):
        with suppress(FileNotFoundError), Path(path).open("rb") as file:
            os.posix_fadvise(file.fileno(), offset, 0, os.POSIX_FADV_DONTNEED)  # on Linux, this starts the write


@contextmanager
def steady_writer(path: str) -> Iterator[Callable[[bytes], None]]:
    """Writes a new file, and starts to flush it as it grows."""
    with Path(path).open("xb") as file:
        sent = 0

        def write(data: bytes) -> None:
            nonlocal sent
            file.write(data)
            if file.tell() - sent >= _WRITE_BACK:
                start_flush(path, sent)
                sent = file.tell()

        yield write


def copy_access(old: Path, new: Path) -> None:
    """Give a replacement the group, mode and access lists of what it replaces, if that exists."""
    if not old.exists():
        return
    times = new.stat()
    with suppress(PermissionError, AttributeError):  # not our group, or Windows
        os.chown(new, -1, old.stat().st_gid)
    shutil.copystat(old, new)
    os.utime(new, ns=(times.st_atime_ns, times.st_mtime_ns))


def write_file(path: str | PathLike[str], content: bytes, *, overwrite: bool) -> None:
    """The file appears whole or not at all."""
    refuse_existing(path, overwrite=overwrite)
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise DataError(f"cannot write {path}: it is not a regular file")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                copy_access(target, draft)
                file.write(content)
            flush(draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror}") from None
