"""Parquet files as pyarrow sees them, and a table with a column of every common shape."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from tests.cases import card_from

CARD = card_from("items: {x: {cuts: [2]}}")


def parts_of(out):
    return [out] if out.is_file() else sorted(out.rglob("part-*"))


def pages(*paths):
    """The stored bytes of each leaf column, over all row groups."""
    found = {}
    for path in paths:
        whole, metadata = path.read_bytes(), pq.read_metadata(path)
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns if group.num_rows else 0)):
                start = chunk.dictionary_page_offset or chunk.data_page_offset
                found.setdefault(chunk.path_in_schema, []).append(whole[start : start + chunk.total_compressed_size])
    return found


def stored_types(path):
    schema = pq.ParquetFile(path).schema
    return {
        leaf.path: (leaf.physical_type, leaf.length, str(leaf.logical_type), leaf.max_definition_level)
        for leaf in schema
    }


def varied(rows, start=0):
    ids = range(start, start + rows)
    return pa.table(
        {
            "id": ids,
            "x": [number % 5 if number % 11 else None for number in ids],
            "text": [f"name {number:06}" for number in ids],
            "money": pa.array([Decimal(number) / 100 for number in ids], pa.decimal128(12, 2)),
            "day": [date(2020, 1, 1) + timedelta(number) for number in ids],
            "at": [datetime(2020, 1, 1, tzinfo=UTC) + timedelta(seconds=number) for number in ids],
            "numbers": [list(range(number % 4)) if number % 7 else None for number in ids],
            "person": [{"age": number, "tags": [str(number)] * (number % 3)} for number in ids],
            "flag": [number % 2 == 0 for number in ids],
        }
    )
