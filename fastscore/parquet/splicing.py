"""A new file from the column chunks of others. Their bytes are copied, and only the footer is written anew."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fastscore.parquet.footer import MAGIC, Footer, Stored, ending, footer_bytes, span_of, whole_footer
from fastscore.parquet.structs import FOOTER, MalformedError, Struct

_TYPE_ORDER = Struct(TYPE_ORDER=Struct())
_UNDERSTATES_SIZES = re.compile(rb"parquet-mr( version 1\.[0-2]\.|$)")  # PARQUET-816


class Donor(NamedTuple):
    """A file whose chunks are copied."""

    stored: Stored
    footer: Footer


def can_donate(footer: Footer) -> bool:
    return footer.fields.encryption is None and not _UNDERSTATES_SIZES.match(footer.fields.created_by or b"")


class Splicer:
    """Call `begin`, `add` for each row group, and `finish`. All donors of a column must store it in the same type."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write, self._spec = write, FOOTER
        self._groups: list[Struct] = []
        self._place = len(MAGIC)
        self.rows = 0

    def donor(self, stored: Stored) -> Donor:
        footer, self._spec = whole_footer(footer_bytes(stored), self._spec)
        return Donor(stored, footer)

    def begin(self, model: Footer, columns: Mapping[str, Footer]) -> None:
        """Each column has its type from its footer. The file claims `model`'s writer, whose faults readers know."""
        self._model, self._names = model, list(columns)
        self._elements = [element for name, footer in columns.items() for element in footer.columns[name].elements]
        self._orders = [order for name, footer in columns.items() for order in _orders(footer, name)]
        self._has_all = all(columns.get(name) is model for name in model.columns)
        self._write(MAGIC)

    def add(self, rows: int, columns: Mapping[str, tuple[Donor, Struct]]) -> None:
        """A row group, whose every column is taken from a row group of some donor."""
        start, chunks = self._place, list[tuple[Stored, Struct]]()
        for name in self._names:
            donor, group = columns[name]
            if group.rows != rows:
                raise MalformedError(f"a row group has {group.rows:,} rows, where {rows:,} were read")
            for leaf, order in zip(donor.footer.columns[name].leaves, _orders(donor.footer, name), strict=True):
                chunk = _chunk(donor, group, leaf)
                if donor.footer is not self._model:
                    chunk = chunk.but(
                        metadata=self._vetted(chunk.metadata, donor.footer, order, self._orders[len(chunks)])
                    )
                chunks.append((donor.stored, chunk))
        self._copy([(stored, *span_of(chunk.metadata)) for stored, chunk in chunks])
        moved = [self._moved(chunk) for _, chunk in chunks]
        size = sum(chunk.metadata.uncompressed_size or 0 for chunk in moved)
        self._groups.append(
            Struct(
                chunks=moved, uncompressed_size=size, rows=rows, file_offset=start, compressed_size=self._place - start
            )
        )
        self.rows += rows

    def finish(self, key_values: Mapping[str, bytes]) -> None:
        model = self._model.fields
        # A field that we do not know might tell of a column that was left out.
        base = model if self._has_all else Struct(version=model.version, created_by=model.created_by)
        schema = [model.schema[0].but(children=len(self._names)), *self._elements]
        fields = base.but(schema=schema, rows=self.rows, row_groups=self._groups, column_orders=self._orders)
        self._write(ending(fields, key_values, self._spec))

    def _copy(self, spans: Sequence[tuple[Stored, int, int]]) -> None:
        """Chunks that are neighbours in their file are read together."""
        joined: list[tuple[Stored, int, int]] = []
        for stored, start, length in spans:
            is_next = joined and joined[-1][0] is stored and joined[-1][2] == start
            joined.append((stored, joined.pop()[1] if is_next else start, start + length))
        for stored, start, end in joined:
            for place in range(start, end, stored.block):
                length = min(stored.block, end - place)
                if len(block := stored.read(place, length)) != length:
                    raise MalformedError("it ends too early")
                self._write(block)

    def _moved(self, chunk: Struct) -> Struct:
        """The chunk as the next in the new file. Its page indexes and Bloom filter lie elsewhere, and stay behind."""
        old = chunk.metadata
        start, length = span_of(old)
        metadata = old.but(
            data_page_offset=old.data_page_offset - start + self._place,
            dictionary_page_offset=self._place if start < old.data_page_offset else None,
            index_page_offset=None,
            bloom_filter_offset=None,
            bloom_filter_length=None,
        )
        self._place += length
        return chunk.but(
            metadata=metadata,
            file_offset=0,
            offset_index_offset=None,
            offset_index_length=None,
            column_index_offset=None,
            column_index_length=None,
        )

    def _vetted(self, metadata: Struct, footer: Footer, order: Struct, stated: Struct) -> Struct:
        """Bounds hold only in the order that the file states, and the old kind only as its writer made them."""
        if vars(order).keys() != vars(stated).keys():
            return metadata.but(statistics=None)
        if metadata.statistics and footer.fields.created_by != self._model.fields.created_by:
            return metadata.but(statistics=metadata.statistics.but(min=None, max=None))
        return metadata


def _orders(footer: Footer, name: str) -> list[Struct]:
    stated = footer.fields.column_orders or ()
    return [stated[leaf] if leaf < len(stated) else _TYPE_ORDER for leaf in footer.columns[name].leaves]


def _chunk(donor: Donor, group: Struct, leaf: int) -> Struct:
    chunk: Struct = group.chunks[leaf] if leaf < len(group.chunks or ()) else Struct()
    if chunk.file_path:
        raise MalformedError("its columns lie in other files")
    if not chunk.metadata or None in (chunk.metadata.data_page_offset, chunk.metadata.compressed_size):
        raise MalformedError("its metadata is damaged")
    start, length = span_of(chunk.metadata)
    if not len(MAGIC) <= start < start + length <= donor.stored.size - donor.footer.length:
        raise MalformedError("its metadata places a column outside the file")
    return chunk
