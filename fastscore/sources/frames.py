"""Frames in memory: Polars, pandas, and anything that speaks Arrow."""

import os
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, TypeAlias, cast

import polars as pl

from fastscore.errors import DataError, UsageError
from fastscore.sources.files import FRAME, Paths, SourceFile, Wanted
from fastscore.sources.options import ReadOptions


class ArrowStream(Protocol):
    """An Arrow table, a pandas frame, a DuckDB relation."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Data: TypeAlias = pl.DataFrame | pl.LazyFrame | ArrowStream | Paths


@dataclass(frozen=True, eq=False)
class Opened:
    """The format of rows that are a LazyFrame already."""

    rows: pl.LazyFrame
    version: ClassVar[None] = None

    def describe(self, files: Sequence[SourceFile], read: ReadOptions) -> Iterable[SourceFile]:
        return files

    def scan(self, files: Sequence[SourceFile], wanted: Wanted, read: ReadOptions) -> pl.LazyFrame:
        return self.rows


def frame_as_file(frame: Any) -> SourceFile:
    lazy = as_lazy(frame)
    rows = None if isinstance(frame, pl.LazyFrame) else lazy.select(pl.len()).collect().item()
    return SourceFile(FRAME, 0, "", Opened(lazy), rows=rows)


def is_frame(data: object) -> bool:
    """Whether `data` is a frame rather than paths."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame) or hasattr(data, "__arrow_c_stream__"):
        return True
    if isinstance(data, str | os.PathLike | Sequence):
        return False
    raise UsageError(f"The data must be a Polars, Arrow or pandas frame, or paths, and not {type(data).__name__}.")


def as_lazy(frame: Any, columns: Collection[str] | None = None) -> pl.LazyFrame:
    """A frame as a LazyFrame. Of a pandas frame, which must be copied, only `columns` are taken (default: all)."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy()
    if "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame):
        return _from_pandas(frame, columns).lazy()
    try:
        return pl.DataFrame(frame).lazy()
    except pl.exceptions.PolarsError as error:
        raise DataError(f"The frame cannot be read: {error}") from None


def _from_pandas(frame: Any, columns: Collection[str] | None) -> pl.DataFrame:
    converted: dict[str, pl.Series] = {}
    for label, values in frame.items():
        name = str(label)
        if columns is not None and name not in columns:
            continue
        if name in converted:
            raise DataError(f"The frame has two columns named {name!r}. Rename one.")
        try:
            converted[name] = cast(pl.Series, pl.from_pandas(values))
        except (TypeError, ValueError, OverflowError, NotImplementedError, pl.exceptions.PolarsError) as error:
            raise DataError(f"The column {name!r} cannot be read: {error}. Give it one type with astype.") from None
    return pl.DataFrame(converted, height=len(frame))
