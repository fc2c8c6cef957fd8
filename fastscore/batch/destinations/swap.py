"""Swap two directories in one step, which Python's `os` cannot."""

import ctypes
import errno
import os
import sys
from pathlib import Path

_AT_FDCWD = -100
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def swap(first: Path, second: Path) -> None:
    if sys.platform == "win32":
        raise OSError(errno.ENOTSUP, "Windows cannot swap two directories, so write to a new OUT")
    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform == "darwin":
        failed = libc.renamex_np(bytes(first), bytes(second), _SWAP)
    else:
        failed = libc.renameat2(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _SWAP)
    if failed:
        code = ctypes.get_errno()
        raise OSError(code, f"this file system would not swap two directories ({os.strerror(code)})")
