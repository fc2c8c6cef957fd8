"""A file's bytes and text, as often as a query asks for them."""

import gzip
import io
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Any, TextIO

from fastscore.errors import DataError, UsageError

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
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
        if head.isascii() and b"\0" not in head:
            return "utf-8"  # chardet may say Windows-1252, which would garble later UTF-8 without an error
        import chardet

        found = chardet.detect(head, max_bytes=ENCODING_SAMPLE, include_encodings=ENCODINGS)["encoding"]
        if found is None:
            raise DataError(f"{self.name}: is not text; name its format with --format, or its encoding with --encoding")
        return found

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
                raise DataError(
                    f"{self.name}, line {self.undecodable_line(self.encoding)}: is not {self.encoding} text; "
                    "name the encoding, as in --encoding cp1252"
                ) from None

    def utf8_blocks(self, skipped_lines: int, sizes: Iterable[int]) -> Iterator[bytes]:
        """Whole lines as they are stored, and b"" at the end. It stops early at anything that is not plain UTF-8."""
        with self.binary() as stream:
            if isinstance(stream, gzip.GzipFile) or self.encoding.lower() not in ("utf-8", "utf-8-sig"):
                return
            if b"\r" in b"".join(islice(stream, skipped_lines)).replace(b"\r\n", b""):
                return
            for size in sizes:
                start = stream.tell()
                stream.seek(size, io.SEEK_CUR)
                size += len(stream.readline())
                stream.seek(start)
                data = stream.read(size)
                if not data.isascii() and "\ufffd" in data.decode(errors="replace"):
                    return
                yield data

    def undecodable_line(self, encoding: str) -> int:
        with self.binary() as stream:
            lines = io.TextIOWrapper(stream, encoding, "replace", newline="")
            try:
                return next((number for number, line in enumerate(lines, 1) if "\ufffd" in line), 1)
            except UnicodeError:  # UTF-16 without its byte-order mark
                return 1


@lru_cache(maxsize=1)
def _spooled(pipe: TextIO) -> IO[bytes]:
    """A pipe can be read only once, so its bytes wait in a file that goes when the process ends."""
    spool = tempfile.NamedTemporaryFile(prefix="fastscore-")  # noqa: SIM115
    shutil.copyfileobj(pipe.buffer, spool)
    spool.flush()
    return spool
