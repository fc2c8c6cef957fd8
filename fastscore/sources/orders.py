"""The order of a column's levels. Polars keeps that of an Enum, but not of pandas' or Arrow's ordered categories."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from fastscore.sources.files import FRAME, is_url
from fastscore.sources.formats import format_of


def orders_of(data: Any, parts: Mapping[str, pl.LazyFrame]) -> dict[str, list[str]]:
    """For each column whose order all parts agree on."""
    found = [dict(_orders(data, path, part)) for path, part in parts.items()]
    return {name: order for name, order in found[0].items() if all(other.get(name) == order for other in found)}


def _orders(data: Any, path: str, part: pl.LazyFrame) -> Iterator[tuple[str, list[str]]]:
    schema = part.collect_schema()
    yield from ((name, list(type.categories)) for name, type in schema.items() if isinstance(type, pl.Enum))
    names = [name for name, type in schema.items() if type == pl.Categorical]
    if not names or isinstance(data, pl.DataFrame | pl.LazyFrame) or is_url(path) or path == "-":
        return
    for name, levels in _ordered_dictionaries(data, path, names):
        order = list(map(str, levels))
        held = part.select(pl.selectors.by_name(name).cast(pl.String).drop_nulls().unique()).collect().to_series()
        if held.is_in(order).all():  # a later file may have more
            yield name, order


def _ordered_dictionaries(data: Any, path: str, names: list[str]) -> Iterator[tuple[str, list[Any]]]:
    import pyarrow as pa
    from pyarrow import dataset

    if path != FRAME:
        file = dataset.dataset(path, format="ipc" if format_of(path) == "ipc" else "parquet")
        table = file.head(1, [name for name in names if name in file.schema.names])
    elif hasattr(data, "iloc"):
        table = pa.Table.from_pandas(data.iloc[:1].rename(columns=str)[names])
    elif isinstance(data, pa.Table | pa.RecordBatch):
        table = pa.table(data).select(names)
    else:
        return
    for field, values in zip(table.schema, table.columns, strict=True):
        if pa.types.is_dictionary(field.type) and field.type.ordered and values.num_chunks:
            yield field.name, values.chunk(0).dictionary.to_pylist()
