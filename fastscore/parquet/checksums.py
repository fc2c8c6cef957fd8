"""The CRC-32 that some writers, such as Spark, put in each page's header. Polars does not look at it."""

import zlib
from collections.abc import Collection

from fastscore.parquet.footer import MAGIC, Footer, Stored, footer_bytes, span_of
from fastscore.parquet.structs import PAGE_HEADER, MalformedError, Struct

_USUAL_HEADER = 512


def has_checksums(file: Stored) -> bool:
    """By the first page, since a writer treats all alike. In doubt, yes."""
    try:
        header, _ = _header(file, len(MAGIC), file.size)
    except MalformedError:
        return True
    return header.crc is not None


def verify(file: Stored, columns: Collection[str] | None) -> None:
    """Raise MalformedError if a page of these columns (default: all) is not as it was written."""
    footer = Footer(footer_bytes(file))
    for number, group in enumerate(footer.row_groups, 1):
        for name, chunk in footer.chunks(group, columns):
            start, length = span_of(chunk)
            if not _is_intact(_Window(file, start + length), start, start + length):
                raise MalformedError(f"a page of the column {name!r} in row group {number} fails its checksum")


def _is_intact(file: Stored, place: int, end: int) -> bool:
    while place < end:
        header, length = _header(file, place, end)
        place += length
        if header.crc is not None and zlib.crc32(file.read(place, header.compressed_size)) != header.crc % 2**32:
            return False
        place += header.compressed_size
    return True


def _header(file: Stored, place: int, end: int) -> tuple[Struct, int]:
    """A header does not state its length, and statistics can make it long."""
    length = _USUAL_HEADER
    while True:
        try:
            header, length = PAGE_HEADER.read(bytes(file.read(place, min(length, end - place))))
            break
        except MalformedError as error:
            if length >= end - place or not isinstance(error.__cause__, EOFError | OverflowError):
                raise
            length *= 16
    if header.compressed_size is None or header.compressed_size < 0:
        raise MalformedError("a page's header is damaged")
    return header, length


class _Window:
    """Reads ahead, as far as `size`, so that a bucket is not asked for each page."""

    def __init__(self, file: Stored, size: int) -> None:
        self.size, self.block = size, file.block
        self._file, self._start, self._held = file, 0, b""

    def read(self, start: int, length: int) -> bytes:
        if start + length > self._start + len(self._held):
            self._start, self._held = start, self._file.read(start, max(length, min(self.block, self.size - start)))
        return self._held[start - self._start : start - self._start + length]
