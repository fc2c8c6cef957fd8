"""The entries that writers add to a footer. Some describe the columns, and readers trust those."""

import io
import json
from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

KeyValues: TypeAlias = Mapping[str, bytes]
Calendar: TypeAlias = tuple[tuple[str, bytes], ...]

ARROW_SCHEMA, GEO = "ARROW:schema", "geo"
SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata"
_SPARK = "org.apache.spark."
_VERSION, _JULIAN_DATES, _JULIAN_INT96 = f"{_SPARK}version", f"{_SPARK}legacyDateTime", f"{_SPARK}legacyINT96"
_MODERN_SPARK = (3, 1)
_ABOUT_THE_COLUMNS = (
    ARROW_SCHEMA, GEO, SPARK_SCHEMA, "pandas", "PANDAS_ATTRS", "r", "huggingface", "fastscore", "writer.model.name",
    "avro.schema", "iceberg.schema", "delta.schema", "content_defined_chunking", "thrift.class", "thrift.descriptor",
)  # fmt: skip


def calendar_of(key_values: KeyValues) -> Calendar:
    """The entries from which Spark tells that dates before 1582 are Julian; none if they are not."""
    version = tuple(int(part) for part in key_values.get(_VERSION, b"9").split(b".")[:2] if part.isdigit())
    if version >= _MODERN_SPARK and _JULIAN_DATES not in key_values and _JULIAN_INT96 not in key_values:
        return ()
    keys = (_VERSION, f"{_SPARK}timeZone", _JULIAN_DATES, _JULIAN_INT96)
    return tuple((key, key_values[key]) for key in keys if key in key_values)


def without_int96(calendar: Calendar) -> Calendar:
    """The calendar once INT96 has become ordinary timestamps, for which Spark has another entry."""
    entries = dict(calendar)
    is_julian = _JULIAN_INT96 in entries or entries.get(_VERSION, b"").startswith(b"3.0.")
    return tuple((entries | {_JULIAN_DATES: b""}).items()) if is_julian else calendar


def carried(files: Sequence[KeyValues], *, has_all_columns: bool) -> dict[str, bytes]:
    """The entries that all these files have, and that hold for a file with their rows and further columns."""

    def holds(key: str) -> bool:
        if key in _ABOUT_THE_COLUMNS or key.startswith("parquet."):  # the schemas of Avro and Protocol Buffers
            return False
        return has_all_columns or key.startswith(_SPARK)

    first, *others = files
    return {key: value for key, value in first.items() if holds(key) and all(of.get(key) == value for of in others)}


@lru_cache(maxsize=8)
def arrow_schema(new: bytes, old: bytes | None, copied: frozenset[str]) -> bytes:
    """The schema `new`, with the `copied` columns as `old` has them."""
    import nanoarrow as na
    from nanoarrow.ipc import InputStream, StreamWriter

    def fields(entry: bytes) -> dict[str, Any]:
        schema = na.c_array_stream(InputStream.from_readable(b64decode(entry))).get_schema()
        return {field.name: field for field in schema.children}

    with suppress(RuntimeError, ValueError):  # readers do without an entry that is damaged or of an unknown type, too
        kept = {name: field for name, field in fields(old).items() if name in copied} if old else {}
        schema = na.c_schema(na.struct([])).modify(children=list((fields(new) | kept).values()))
        stream = io.BytesIO()
        StreamWriter.from_writable(stream).write_stream(na.ArrayStream(na.Array.from_chunks([], schema)))
        return b64encode(stream.getvalue())
    return new


def spark_schema(old: bytes, columns: Mapping[str, str | None]) -> bytes | None:
    """`columns` gives Spark's name for the type of each new column, and None for one that is as `old` has it."""
    with suppress(ValueError, LookupError, TypeError):
        known = {field["name"]: field for field in json.loads(old)["fields"]}
        fields = [
            {"name": name, "type": type, "nullable": True, "metadata": {}} if type else known[name]
            for name, type in columns.items()
        ]
        return json.dumps({"type": "struct", "fields": fields}).encode()
    return None


def geo(files: Sequence[KeyValues], copied: Collection[str]) -> bytes | None:
    """GeoParquet's entry for the geometries that are copied, if the files agree on them."""
    entries = [json.loads(key_values.get(GEO, "{}")) for key_values in files]
    columns = [
        {name: _of_any_rows(column, copied) for name, column in entry.get("columns", {}).items() if name in copied}
        for entry in entries
    ]
    if not columns[0] or any(other != columns[0] for other in columns):
        return None
    primary = entries[0].get("primary_column")
    primary = primary if primary in columns[0] else next(iter(columns[0]))
    return json.dumps({"version": entries[0].get("version"), "primary_column": primary, "columns": columns[0]}).encode()


def _of_any_rows(geometry: Mapping[str, Any], copied: Collection[str]) -> dict[str, Any]:
    """Without what is true of one file's rows alone, or tells of a column that is left out."""
    boxes = {path[0] for path in geometry.get("covering", {}).get("bbox", {}).values()}
    stale = {"bbox"} if boxes <= set(copied) else {"bbox", "covering"}
    return {key: value for key, value in geometry.items() if key not in stale} | {"geometry_types": []}
