"""Names of partition folders that Polars, pyarrow, DuckDB and Spark all read alike."""

import re
from collections.abc import Mapping

import polars as pl

from fastscore.errors import DataError, UsageError

NULL = "__HIVE_DEFAULT_PARTITION__"
_LONGEST_NAME = 255  # bytes, on common file systems
# Characters past ASCII stay as they are: Spark would decode their escapes as Latin-1.
_UNSAFE = re.compile(r"(?![\w.-])[\x00-\x7f]")


def folder_of(partition: Mapping[str, str | None]) -> str:
    return "/".join(_segment(key, value) for key, value in partition.items())


def check_key(name: str, dtype: pl.DataType) -> None:
    if not (dtype.is_integer() or dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Null)):
        raise UsageError(
            f"--partition-by {name}: its type is {dtype}, which no folder name holds exactly. "
            "Choose a column of text, whole numbers, Booleans or dates."
        )
    if name.startswith(("_", ".")):
        raise UsageError(f"--partition-by {name}: readers skip folders that start with _ or a dot. Choose another.")


def _segment(key: str, value: str | None) -> str:
    if value == NULL:
        raise DataError(
            f"Column {key!r} holds the text {NULL}, which readers would take for null in a folder's name. "
            "Choose another column for --partition-by."
        )
    text = NULL if value is None else _escape(value)
    if text.lower() == "null":  # some readers take the bare word for null
        text = f"%{ord(text[0]):02X}{text[1:]}"
    segment = f"{_escape(key)}={text}"
    if len(segment.encode()) > _LONGEST_NAME:
        raise DataError(
            f"Column {key!r} holds a value too long for a folder's name: {text[:40]}... "
            "Choose another column for --partition-by."
        )
    return segment


def _escape(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", text)
