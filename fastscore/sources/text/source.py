"""A file's bytes and text, as often as a query asks for them."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any, AnyStr, TextIO

import chardet

from fastscore.errors import DataError, UsageError

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
ENCODING_SAMPLE = 4 << 20
GZIP_MAGIC = b"\x1f\x8b"


@dataclass(frozen=True)
class Source:
    name: str
    data: Path | bytes
    given_encoding: str | None = None

    @classmethod
    def of(cls, path: str, content: bytes | None, encoding: str | None) -> "Source":
        if path == "-":
            return cls("standard input", Path(_spooled(sys.stdin).name), encoding)
        return cls(path, Path(path) if content is None else content, encoding)

    @contextmanager
    def binary(self) -> Iterator[Any]:
        """The bytes, unzipped."""
        try:
            with io.BytesIO(self.data) if isinstance(self.data, bytes) else self.data.open("rb") as stream:
                zipped = stream.read(2) == GZIP_MAGIC
                stream.seek(0)
                yield gzip.GzipFile(fileobj=stream) if zipped else stream
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise DataError(f"{self.name}: cannot be read ({cause}); check the path, or copy the file again") from None

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return self.given_encoding
        with self.binary() as stream:
            head = stream.read(ENCODING_SAMPLE)
        found = chardet.detect(head, max_bytes=ENCODING_SAMPLE, include_encodings=ENCODINGS)["encoding"]
        if found is None:
            raise DataError(f"{self.name}: is not text; name its format with --format, or its encoding with --encoding")
        return "utf-8" if found == "ascii" else found  # accents may come later

    @property
    def is_guessed(self) -> bool:
        """Nothing in a file tells one 8-bit encoding from another, nor from UTF-8 with a stray byte."""
        return not self.given_encoding and not self.encoding.lower().startswith("utf")

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[TextIO]:
        """The text, with its line ends as written."""
        with self.binary() as stream:
            try:
                text = io.TextIOWrapper(stream, self.encoding, errors, newline="")
            except LookupError:
                raise UsageError(f"--encoding {self.encoding!r} is unknown; try utf-8, utf-16 or cp1252") from None
            try:
                yield text
            except UnicodeError:
                raise self.undecodable() from None

    def blocks(self, skipped_lines: int, sizes: Iterable[int]) -> Iterator[bytes]:
        """Whole lines, as UTF-8."""
        with self.text() as text:
            skipped = "".join(islice(text, skipped_lines))
            if self.encoding.lower() not in ("utf-8", "utf-8-sig"):
                yield from map(str.encode, _blocks(text, sizes))
                return
        with self.binary() as stream:  # decoding and encoding again would cost half as much as parsing
            has_mark = stream.read(len(BOM_UTF8)) == BOM_UTF8
            stream.seek(len(skipped.removeprefix("\ufeff").encode()) + len(BOM_UTF8) * has_mark)
            yield from _blocks(stream, sizes)

    def undecodable(self) -> DataError:
        return DataError(
            f"{self.name}, line {self.undecodable_line(self.encoding)}: is not {self.encoding} text; "
            "name the encoding, as in --encoding cp1252"
        )

    def undecodable_line(self, encoding: str) -> int:
        with self.binary() as stream:
            lines = io.TextIOWrapper(stream, encoding, "replace", newline="")
            try:
                return next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), 1)
            except UnicodeError:  # UTF-16 without its byte-order mark
                return 1


def _blocks(file: IO[AnyStr], sizes: Iterable[int]) -> Iterator[AnyStr]:
    return takewhile(len, (file.read(size) + file.readline() for size in sizes))


@lru_cache(maxsize=1)
def _spooled(pipe: TextIO) -> IO[bytes]:
    """A pipe can be read only once, so its bytes wait in a file that goes when the process ends."""
    spool = tempfile.NamedTemporaryFile(prefix="fastscore-")  # noqa: SIM115
    shutil.copyfileobj(pipe.buffer, spool)
    spool.flush()
    return spool
