"""Writing parts whose kept columns are copied from the input, and whose other columns alone are encoded."""

from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, TypeVar

import polars as pl

from fastscore.batch.pieces import Part
from fastscore.batch.sinks import Sink, encoded
from fastscore.parquet import key_values
from fastscore.parquet.footer import Footer, InMemory
from fastscore.parquet.key_values import ARROW_SCHEMA, GEO, SPARK_SCHEMA, KeyValues
from fastscore.parquet.splicing import Splicer
from fastscore.parquet.structs import MalformedError
from fastscore.sources import SourceFile
from fastscore.sources.failures import unreadable
from fastscore.sources.systems import open_stored

Group = TypeVar("Group")

# The types that need no entry in a footer to be read back as they were, with Spark's name for each.
_PLAIN: Mapping[Any, str] = {
    pl.Boolean: "boolean", pl.Int8: "byte", pl.Int16: "short", pl.Int32: "integer", pl.Int64: "long",
    pl.Float32: "float", pl.Float64: "double", pl.String: "string", pl.Date: "date",
}  # fmt: skip


def write_parts(
    sink: Sink, copied: Collection[str], rows: pl.LazyFrame, pieces: Sequence[Sequence[SourceFile]]
) -> list[Part]:
    """A part for each piece, in its files' row groups. `rows` are the columns that are not `copied`."""
    sizes = [size for files in pieces for file in files if file.outline for size in file.outline.group_rows]
    blank = encoded(pl.DataFrame(schema=rows.collect_schema()))
    with closing(_ahead(map(encoded, _ahead(_regrouped(rows.collect_batches(), sizes))))) as groups:
        parts = [_part(sink, copied, files, blank, groups) for files in pieces]
        for _ in groups:
            raise MalformedError("the input has more rows than its footers state")
    return parts


def join(sink: Sink, parts: Sequence[Part]) -> Part:
    """One part from several of one schema."""
    with sink.create() as (name, write):
        splicer, entries = Splicer(write), list[KeyValues]()
        for part in parts:
            with open_stored(sink.path(part.name), part.size, sink.storage_options) as stored:
                donor = splicer.donor(stored)
                if not entries:
                    splicer.begin(donor.footer, dict.fromkeys(donor.footer.columns, donor.footer))
                entries.append(donor.footer.key_values)
                for group in donor.footer.row_groups:
                    splicer.add(group.rows, dict.fromkeys(donor.footer.columns, (donor, group)))
        agreed = {key: value for key, value in entries[0].items() if all(of.get(key) == value for of in entries)}
        # Any one part's Arrow schema holds for all.
        hint = {key: value for of in entries for key, value in of.items() if key == ARROW_SCHEMA}
        splicer.finish(hint | agreed)
    return sink.finished(name, splicer.rows)


def _part(
    sink: Sink, copied: Collection[str], files: Sequence[SourceFile], blank: bytes, groups: Iterator[bytes]
) -> Part:
    with sink.create() as (name, write):
        splicer, entries = Splicer(write), list[KeyValues]()
        for file in files:
            try:
                with open_stored(file.path, file.size, sink.storage_options) as stored:
                    old = splicer.donor(stored)
                    if not entries:
                        model, types = old.footer, splicer.donor(InMemory(blank)).footer
                        splicer.begin(model, {column: model if column in copied else types for column in sink.schema})
                    entries.append(old.footer.key_values)
                    for group in old.footer.row_groups:
                        new = splicer.donor(InMemory(next(groups, blank)))
                        if len(new.footer.row_groups) != 1:
                            raise MalformedError("it has fewer rows than its footer states")
                        added = dict.fromkeys(new.footer.columns, (new, new.footer.row_groups[0]))
                        splicer.add(group.rows, dict.fromkeys(copied, (old, group)) | added)
            except MalformedError as error:
                raise unreadable(file, error, {"storage_options": sink.storage_options}) from None
        splicer.finish(_key_values(sink, copied, model, entries))
    return sink.finished(name, splicer.rows)


def _key_values(sink: Sink, copied: Collection[str], model: Footer, files: Sequence[KeyValues]) -> dict[str, bytes]:
    """The inputs' entries, brought up to date."""
    first = files[0]
    int96 = {name for name in copied if "INT96" in model.columns[name].special_types}  # Polars would cut its years
    are_plain = all(dtype in _PLAIN for name, dtype in sink.schema.items() if name not in copied)
    entries: dict[str, bytes | None] = {GEO: key_values.geo(files, copied), **dict(sink.calendar)}
    if ARROW_SCHEMA in first or int96 or not are_plain:
        entries[ARROW_SCHEMA] = key_values.arrow_schema(
            sink.arrow_schema, first.get(ARROW_SCHEMA), frozenset(copied) - int96
        )
    if SPARK_SCHEMA in first and are_plain:
        types = {name: None if name in copied else _PLAIN[dtype.base_type()] for name, dtype in sink.schema.items()}
        entries[SPARK_SCHEMA] = key_values.spark_schema(first[SPARK_SCHEMA], types)
    others = key_values.carried(files, has_all_columns=all(name in copied for name in model.columns))
    return others | {key: value for key, value in entries.items() if value is not None}


def _regrouped(batches: Iterable[pl.DataFrame], sizes: Iterable[int]) -> Iterator[pl.DataFrame]:
    """The same rows in frames of these sizes, and then any that are left."""
    sizes = iter(sizes)
    size, held, height = next(sizes, 1), [], 0
    for batch in batches:
        held.append(batch)
        height += batch.height
        while height >= size:
            rows = pl.concat(held)
            yield rows.head(size)
            held, height, size = [rows.slice(size)], height - size, next(sizes, 1)


def _ahead(groups: Iterator[Group]) -> Generator[Group, None, None]:
    """The next row group is made while this one is used, so that scoring, encoding and copying overlap."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, groups, None)
        while (group := coming.result()) is not None:
            coming = pool.submit(next, groups, None)
            yield group
