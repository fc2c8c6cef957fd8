"""Tables as people save them: CSV, workbooks, JSON, statistics and Arrow files, from a path or a pipe."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import polars as pl

from fastscore.sources.files import SourceFile, Wanted
from fastscore.sources.hive import with_keys
from fastscore.sources.options import ReadOptions

_PEERS = 50


@dataclass(frozen=True)
class Text:
    """Nothing is known of such a file before it is read, so each has a scan of its own."""

    peers: tuple[str, ...] = field(default=(), compare=False)  # some of the files that are read together
    version: ClassVar[None] = None

    def describe(self, files: Sequence[SourceFile], read: ReadOptions) -> Iterable[SourceFile]:
        format = Text(tuple(file.path for file in files[:: math.ceil(len(files) / _PEERS)]))
        files = [replace(file, format=format) for file in files]
        if len(files) == 1:
            return files
        from fastscore.sources.text.joined import joined

        return joined(files, format.peers, read)

    def scan(self, files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
        from fastscore.sources.text.table import scan_table

        (file,) = files
        peers = [path for path in self.peers if path != file.path]
        return with_keys(scan_table(file.path, wanted, read, peers=peers), file.keys)
