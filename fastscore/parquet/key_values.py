"""The entries that writers add to a footer. Some describe the columns, and readers trust those."""

from collections.abc import Mapping

ARROW_SCHEMA, GEO = "ARROW:schema", "geo"
SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata"
_SPARK = "org.apache.spark."
_MODERN_SPARK = (3, 1)


def calendar_of(key_values: Mapping[str, bytes]) -> tuple[tuple[str, bytes], ...]:
    """The entries from which Spark tells that dates before 1582 are Julian; none if they are not."""
    version = tuple(int(part) for part in key_values.get(f"{_SPARK}version", b"9").split(b".")[:2] if part.isdigit())
    legacy = (f"{_SPARK}legacyDateTime", f"{_SPARK}legacyINT96")
    if version >= _MODERN_SPARK and not any(key in key_values for key in legacy):
        return ()
    return tuple(
        (key, key_values[key]) for key in (f"{_SPARK}version", f"{_SPARK}timeZone", *legacy) if key in key_values
    )
