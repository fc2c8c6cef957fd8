"""Data of any kind becomes LazyFrames."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, Unpack, cast

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.delta import scan_live_files, scan_whole_table
from fastscore.sources.files import FRAME, Paths, SourceFile, is_url, rough_rows
from fastscore.sources.footers import absence, describe, require_columns
from fastscore.sources.frames import Data, as_lazy, is_frame
from fastscore.sources.listing import list_files
from fastscore.sources.options import ReadOptions
from fastscore.sources.parquet import scan_parquet, with_keys
from fastscore.sources.remote import RemoteFiles

if TYPE_CHECKING:
    from fastscore.card import Card

Typed: TypeAlias = Collection[str] | Literal["all"]


class Scans(dict[str, pl.LazyFrame]):
    """Frames by the path that names each in messages. `rows` is roughly how many they hold, or 0 if none can tell."""

    def __init__(self, frames: Mapping[str, pl.LazyFrame], rows: int) -> None:
        super().__init__(frames)
        self.rows = rows


def scan(
    data: Data, cards: Sequence[Card] = (), columns: Collection[str] = (), **read: Unpack[ReadOptions]
) -> pl.LazyFrame:
    """All of `data` as one frame. Types widen across files, and text is typed by its content."""
    parts = list(scans(data, cards, columns, typed="all", **read).values())
    if len(parts) == 1:
        return parts[0]
    try:
        levels = pl.selectors.enum() | pl.selectors.categorical()  # each file may have its own
        whole = pl.concat([part.with_columns(levels.cast(pl.String)) for part in parts], how="diagonal_relaxed")
        whole.collect_schema()
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise DataError(f"The files disagree on a column's type: {cause}. Read them one kind at a time.") from None
    return whole


def scans(
    data: Data,
    cards: Sequence[Card] = (),
    columns: Collection[str] = (),
    typed: Typed = (),
    **read: Unpack[ReadOptions],
) -> Scans:
    """`data` in order, as one frame for each run of files that share their types, under the first one's path.

    Every file must have the cards' columns and `columns`. Hive keys, and the columns of a text file that no card
    reads, stay text unless they are in `typed`.
    """
    needed = _needed(cards, columns)
    if is_frame(data):
        lazy = _checked(FRAME, as_lazy(data), needed)
        return Scans({FRAME: lazy}, 0 if isinstance(data, pl.LazyFrame) else lazy.select(pl.len()).collect().item())
    files = describe(list_files(cast(Paths, data), **read), **read)
    require_columns(files, needed)
    numbers = [pl.selectors.by_name(name).cast(pl.Int64) for name in _whole_number_keys(files, cards, typed)]
    parts = {run[0].path: scan_files(run, cards, columns, typed, **read) for run in runs(files)}
    typed_parts = {path: part.with_columns(numbers) for path, part in parts.items()} if numbers else parts
    return Scans(typed_parts, rough_rows(files))


def runs(files: Iterable[SourceFile]) -> list[list[SourceFile]]:
    """Described files in order, with neighbours that one scan can read put together."""
    groups: list[list[SourceFile]] = []
    for file in files:
        if groups and _alike(groups[-1][0], file):
            groups[-1].append(file)
        else:
            groups.append([file])
    return groups


def scan_files(
    files: Sequence[SourceFile],
    cards: Sequence[Card] = (),
    columns: Collection[str] = (),
    typed: Typed = (),
    **read: Unpack[ReadOptions],
) -> pl.LazyFrame:
    """One of `runs` as a frame: the stored columns, then the Hive keys."""
    first = files[0]
    match first.kind:
        case "parquet":
            frame = scan_parquet(files, read)
        case "text":
            frame = with_keys(_scan_text(first.path, cards, columns, typed, read), first.keys)
        case "delta":
            frame = scan_live_files(files, read)
        case "delta table":
            frame = with_keys(scan_whole_table(first, read), first.keys)
    return _checked(first.path, frame, _needed(cards, columns))


def _scan_text(
    path: str, cards: Sequence[Card], columns: Collection[str], typed: Typed, read: ReadOptions
) -> pl.LazyFrame:
    from fastscore.sources.text import scan_table

    content = RemoteFiles(path, read.get("storage_options")).content(path) if is_url(path) else None
    return scan_table(path, cards, typed, columns=columns, content=content, **read)


def _alike(one: SourceFile, other: SourceFile) -> bool:
    same_columns = one.schema is other.schema or one.schema == other.schema
    same_place = not (is_url(one.path) or is_url(other.path)) or one.path.split("/")[:3] == other.path.split("/")[:3]
    same_kind = one.kind == other.kind and one.kind in ("parquet", "delta")
    return same_kind and same_place and same_columns and one.key_names == other.key_names


def _needed(cards: Sequence[Card], columns: Collection[str]) -> list[str]:
    return list(dict.fromkeys([*(column for card in cards for column in card.columns), *columns]))


def _checked(place: str, frame: pl.LazyFrame, needed: Collection[str]) -> pl.LazyFrame:
    for fault in absence(place, frame.collect_schema(), needed):
        raise DataError(fault)
    return frame


def _whole_number_keys(files: Sequence[SourceFile], cards: Sequence[Card], typed: Typed) -> list[str]:
    """The keys in `typed` that lose no spelling as numbers: `year=2024`, but not `zone=05`."""
    if not typed or any(file.kind == "delta" for file in files):
        return []
    keys = pl.DataFrame([dict(file.keys) for file in files], dict.fromkeys(files[0].key_names, pl.String))
    shared = set(keys.columns).intersection(*(file.key_names for file in files))
    wanted = (shared if typed == "all" else shared & set(typed)) - set(_needed(cards, ()))
    return [key.name for key in keys if key.name in wanted and key.cast(pl.Int64, strict=False).cast(str).equals(key)]
