"""Paths and frames in, LazyFrames out: list the files, read their footers, scan each in its own types."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastscore.sources.checks import check_options as check_options
    from fastscore.sources.files import Paths as Paths
    from fastscore.sources.files import SourceFile as SourceFile
    from fastscore.sources.files import Wanted as Wanted
    from fastscore.sources.files import originals as originals
    from fastscore.sources.files import rough_rows as rough_rows
    from fastscore.sources.frames import Data as Data
    from fastscore.sources.frames import as_lazy as as_lazy
    from fastscore.sources.frames import is_frame as is_frame
    from fastscore.sources.listing import list_files as list_files
    from fastscore.sources.options import ReadOptions as ReadOptions
    from fastscore.sources.scanning import Scans as Scans
    from fastscore.sources.scanning import describe as describe
    from fastscore.sources.scanning import files_of as files_of
    from fastscore.sources.scanning import is_filtered as is_filtered
    from fastscore.sources.scanning import opened as opened
    from fastscore.sources.scanning import reading as reading
    from fastscore.sources.scanning import runs as runs
    from fastscore.sources.scanning import scan as scan
    from fastscore.sources.scanning import scan_files as scan_files
    from fastscore.sources.widening import widen as widen
    from fastscore.sources.widening import widened as widened

# Names load on first use, because `--help` reads the options and must not pay for Polars.
_NAMES = {
    "checks": ("check_options",),
    "files": ("Paths", "SourceFile", "Wanted", "originals", "rough_rows"),
    "frames": ("Data", "as_lazy", "is_frame"),
    "listing": ("list_files",),
    "options": ("ReadOptions",),
    "scanning": ("Scans", "describe", "files_of", "is_filtered", "opened", "reading", "runs", "scan", "scan_files"),
    "widening": ("widen", "widened"),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{module}"), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
