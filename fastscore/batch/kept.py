"""Which kept columns are copied as they are stored, and what is lost of those that must be written anew."""

import logging
from collections.abc import Collection, Sequence

import polars as pl

from fastscore.batch.job import Job
from fastscore.errors import DataError, listed
from fastscore.sources import SourceFile
from fastscore.sources.outline import StoredType
from fastscore.sources.parquet import LARGEST_GROUP, wide_groups

# A chunk costs as much to copy as some thousands of values do to rewrite, and readers are slow on tiny row groups too.
_TINY_ROWS, _TINY_BYTES, _FEW_GROUPS = 10_000, 256 << 10, 16
_COLUMNS_NAMED = 5
_SAME_IN_BOTH_CALENDARS = 1900  # from this year on, to Spark

logger = logging.getLogger(__name__)


def copyable(files: Sequence[SourceFile], kept: pl.Schema, *, special_types: bool) -> dict[str, StoredType]:
    """The columns that every file stores alike, and that need no cast to be as `kept` has them."""
    if not all(file.outline and file.outline.can_donate and file.rows == file.outline.rows for file in files):
        return {}
    found: dict[str, StoredType] | None = None
    for file in _distinct(files):
        assert file.outline
        own = {
            name: type
            for name, type in file.outline.types.items()
            if name in kept and file.outline.schema[name] == kept[name] and (special_types or not type.special)
            if name not in file.key_names and name not in file.stored_names
        }
        found = own if found is None else {name: type for name, type in found.items() if own.get(name) == type}
    return found or {}


def repays_copying(job: Job, files: Sequence[SourceFile], copied: Collection[str]) -> bool:
    """Not for a host of tiny row groups, nor where one row group of the other columns would fill the memory."""
    groups = sum(len(file.outline.group_rows) for file in files if file.outline)
    rows, size = sum(file.rows or 0 for file in files), sum(file.size for file in files)
    if groups > _FEW_GROUPS and rows < _TINY_ROWS * groups and size < _TINY_BYTES * groups:
        return False
    for file in files:
        if file.outline and file.outline.largest_group > LARGEST_GROUP:
            others = job.without(copied, file).keep
            if others and any(size > LARGEST_GROUP for _, size in wide_groups(file, others, job.read)):
                return False
    return True


def report_lost_types(files: Sequence[SourceFile], rewritten: pl.Schema) -> None:
    lost = {
        f"{name} ({', '.join(sorted(type.special))}) as {rewritten[name]}": None
        for file in _distinct(files)
        if file.outline
        for name, type in file.outline.types.items()
        if type.special and name in rewritten
    }
    if lost:
        logger.warning(
            "These columns keep their values but not their Parquet types, and are written as shown: %s. A type is kept "
            "where all files have it, and OUT is Parquet without --partition-by.",
            listed(list(lost), _COLUMNS_NAMED, "; "),
        )


def refuse_mixed_calendars(job: Job, files: Sequence[SourceFile], kept: pl.Schema) -> None:
    """One file can state one calendar. Where the inputs differ it states none, which is right for modern dates."""
    if len({file.outline.calendar if file.outline else () for file in files}) == 1:
        return
    for file in (file for file in files if file.outline and file.outline.calendar):
        years = (pl.selectors.date() | pl.selectors.datetime()) & pl.selectors.by_name(kept, require_all=False)
        earliest = job.scan([file]).select(years.as_expr().min().dt.year()).collect(engine="streaming")
        for column in earliest:
            if (column < _SAME_IN_BOTH_CALENDARS).any():
                raise DataError(
                    f"{file.path} has dates before {_SAME_IN_BOTH_CALENDARS} in Spark's legacy calendar (column "
                    f"{column.name!r}), and other inputs have another calendar. Write a directory, and not one file."
                )


def _distinct(files: Sequence[SourceFile]) -> Collection[SourceFile]:
    return {
        (file.outline and (id(file.outline.types), file.outline.int96_unit), file.key_names, *file.stored_names): file
        for file in files
    }.values()
