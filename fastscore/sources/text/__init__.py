"""Tables as people save them: CSV, workbooks, JSON Lines and Arrow files, from a path or a pipe."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from fastscore.sources.files import SourceFile, Wanted, is_url
from fastscore.sources.hive import with_keys
from fastscore.sources.options import ReadOptions
from fastscore.sources.systems import system_of


@dataclass(frozen=True)
class Text:
    """Nothing is known of such a file before it is read, so each has a scan of its own."""

    version: ClassVar[None] = None

    def describe(self, files: Sequence[SourceFile], read: ReadOptions) -> Iterable[SourceFile]:
        return files

    def scan(self, files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
        from fastscore.sources.text.table import scan_table

        (file,) = files
        content = system_of(file.path, read.get("storage_options")).content(file.path) if is_url(file.path) else None
        return with_keys(scan_table(file.path, wanted, read, content), file.keys)
