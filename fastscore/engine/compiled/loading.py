"""What it costs to start using the loops, told without importing numba."""

import os
import sys
from importlib import import_module
from pathlib import Path

_LOOPS = "fastscore.engine.compiled.texts"  # the last to be compiled
_IMPORT_SECONDS, _LOAD_SECONDS, _COMPILE_SECONDS = 0.3, 0.3, 3.0


def warm_up() -> None:
    """Load the scoring loops into this process, and compile them into numba's cache first if they are not there.

    Example:
        fs.warm_up()
    """
    import_module(_LOOPS)


def seconds_to_load() -> float:
    if _LOOPS in sys.modules:
        return 0
    return (0 if "numba" in sys.modules else _IMPORT_SECONDS) + (_LOAD_SECONDS if _is_cached() else _COMPILE_SECONDS)


def _is_cached() -> bool:
    """numba uses the first of these places that it can write to."""
    source = Path(__file__).with_name("texts.py")
    beside = source.with_name("__pycache__")
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders = list(Path(chosen).glob("compiled_*"))
    elif os.access(beside if beside.exists() else source.parent, os.W_OK):
        folders = [beside]
    else:
        folders = list(Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "numba").expanduser().glob("compiled_*"))
    indexes = (index for folder in folders for index in folder.glob("texts._find_long-*.nbi"))
    return any(index.stat().st_mtime >= source.stat().st_mtime for index in indexes)
