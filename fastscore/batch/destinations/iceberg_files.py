"""Staged parts as data files of an Iceberg table, and the table's partitions as a run's keys."""

from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from fastscore.batch.shape import Shape
from fastscore.engine import column
from fastscore.errors import DataError, UsageError
from fastscore.parquet.footer import edit_footer
from fastscore.parquet.structs import Struct
from fastscore.sources.iceberg import KEY_TYPES, polars_schema

_EPOCH = date(1970, 1, 1)
_DAY = 86_400 * 10**6


def shape_of(out: str, metadata: Any) -> Shape:
    schema, keys, derived = polars_schema(metadata.schema()), [], {}
    for field in metadata.spec().fields:
        name, transform = metadata.schema().find_column_name(field.source_id), str(field.transform)
        if transform == "identity" and schema.get(name) in KEY_TYPES:
            keys.append(name)
        elif name in schema and (since_1970 := _since_1970(transform, name, schema[name])) is not None:
            keys.append(field.name)
            derived[field.name] = name, since_1970
        else:
            raise UsageError(f"{out} is partitioned by {transform} of {name}, which fastscore does not write.")
    return Shape(out, schema, tuple(keys), derived)


def partition_values(partition: Mapping[str, str | None], types: Mapping[str, pl.DataType]) -> list[Any]:
    """As a manifest holds them."""

    def value(text: str, dtype: pl.DataType) -> Any:
        if dtype == pl.Date:
            return (date.fromisoformat(text) - _EPOCH).days
        return int(text) if dtype.is_integer() else text == "true" if dtype == pl.Boolean else text

    return [None if text is None else value(text, types[name]) for name, text in partition.items()]


def set_field_ids(path: Path, schema: Any) -> None:
    """Iceberg finds a column by its id. A copied one may have another table's, and so may Arrow's entry."""

    def numbered(fields: Struct) -> Struct:
        root, *elements = fields.schema
        rest = iter(elements)
        renumbered = [root, *_members(rest, root.children, schema.as_struct())]
        paths = list(_paths(iter(renumbered[1:]), root.children))
        for group in fields.row_groups:
            for chunk, leaf in zip(group.chunks, paths, strict=True):
                vars(chunk.metadata)["path"] = leaf
        return fields.but(schema=renumbered, key_values=None)

    edit_footer(path, numbered)


def data_file(out: str, staged: Path, location: str, values: list[Any], metadata: Any) -> Any:
    import pyarrow.parquet as pq
    from pyiceberg.io import pyarrow as io
    from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
    from pyiceberg.typedef import Record

    schema = metadata.schema()
    plan = io.compute_statistics_plan(schema, metadata.properties)
    found = io.data_file_statistics_from_parquet_metadata(
        pq.read_metadata(staged), plan, io.parquet_path_to_id_mapping(schema)
    )
    required = [field.name for field in schema.fields if field.required]
    if required:
        counts = pl.scan_parquet(staged).select(pl.selectors.by_name(required).null_count()).collect()
        for name in (name for name in required if counts[name].item()):
            raise DataError(f"The column {name!r} of {out} is required, but new rows lack it. Nothing was published.")
    file = DataFile.from_args(
        _table_format_version=metadata.format_version,
        content=DataFileContent.DATA,
        file_path=location,
        file_format=FileFormat.PARQUET,
        partition=Record(*values),
        file_size_in_bytes=staged.stat().st_size,
        **found.to_serialized_dict(),
    )
    file.spec_id = metadata.default_spec_id
    return file


def _since_1970(transform: str, name: str, dtype: pl.DataType) -> pl.Expr | None:
    if dtype not in (pl.Date, pl.Datetime):
        return None
    moment = column(name).cast(pl.Datetime("us")) if dtype == pl.Date else column(name)
    years, micros = moment.dt.year() - _EPOCH.year, moment.dt.epoch("us")
    units = {"year": years, "month": years * 12 + moment.dt.month() - 1, "day": micros // _DAY}
    return (units | {"hour": micros // (_DAY // 24)}).get(transform)


def _paths(elements: Iterator[Struct], count: int) -> Iterator[list[bytes]]:
    for _ in range(count):
        element = next(elements)
        below = _paths(elements, element.children) if element.children else [[]]
        yield from ([element.name, *path] for path in below)


def _members(elements: Iterator[Struct], count: int, struct: Any) -> Iterator[Struct]:
    for _ in range(count):
        element = next(elements)
        yield from _numbered(element, elements, struct.field_by_name(element.name.decode()))


def _numbered(element: Struct, rest: Iterator[Struct], field: Any) -> Iterator[Struct]:
    yield element.but(field_id=field.field_id)
    type = field.field_type
    if type.is_struct:
        yield from _members(rest, element.children, type)
    elif not type.is_primitive:
        members = [type.element_field] if hasattr(type, "element_field") else [type.key_field, type.value_field]
        repeated = next(rest)
        if repeated.children != len(members):
            raise DataError(f"The column {field.name!r} is a list of an old form, which Iceberg lacks. Leave it out.")
        names = ("list", "element") if len(members) == 1 else ("key_value", "key", "value")
        yield repeated.but(field_id=None, name=names[0].encode())
        for member, name in zip(members, names[1:], strict=True):
            yield from _numbered(next(rest).but(name=name.encode()), rest, member)
