"""Hive keys: the `name=value` folders of a path."""

from functools import lru_cache
from urllib.parse import unquote

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.files import Keys, SourceFile

NULL = "__HIVE_DEFAULT_PARTITION__"


def key_root(folder: str) -> str:
    """The folder under which keys count: `lake` for `lake/year=2024`, so that naming a partition keeps its key."""
    parent, _, name = folder.rpartition("/")
    return key_root(parent) if _is_key(name) and not parent.endswith(":/") else folder


@lru_cache(maxsize=1024)
def keys_of(folder: str, root: str) -> Keys:
    """The keys that the folders between `root` and `folder` spell."""
    keys: dict[str, str | None] = {}
    for part in filter(_is_key, folder[len(root) :].split("/")):
        raw_name, _, raw = part.partition("=")
        try:
            name, value = unquote(raw_name, errors="strict"), None if raw == NULL else unquote(raw, errors="strict")
        except UnicodeDecodeError:
            raise DataError(f"{folder}: the escapes in {part} are not UTF-8. Rename the folder.") from None
        if keys.setdefault(name, value) != value:
            raise DataError(f"{folder}: the path gives the key {name} two values. Rename one of the folders.")
    return tuple(keys.items())


def polars_reads_keys(file: SourceFile) -> bool:
    """Whether Polars, which parses the whole path and has no way to spell the text NULL, finds just these keys."""
    return (
        file.path.count("=") == len(file.keys)
        and all(f"/{name}=" in file.path and value != NULL for name, value in file.keys)
        and keys_of(file.path.rpartition("/")[0], "") == file.keys  # a Delta table's keys come from its log
    )


def with_keys(frame: pl.LazyFrame, keys: Keys) -> pl.LazyFrame:
    """The folder's spelling replaces a stored column of the same name, as in Spark."""
    return frame.with_columns(pl.lit(value, pl.String).alias(name) for name, value in keys) if keys else frame


def _is_key(part: str) -> bool:
    return part.find("=") > 0
