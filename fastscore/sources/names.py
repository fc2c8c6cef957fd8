"""What a file's name says: whether it holds rows, and in which format."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence

from fastscore.errors import DataError, listed
from fastscore.sources.files import Entry
from fastscore.sources.formats import format_of

_PARQUET = re.compile(r"\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd|lz4|br))?$", re.IGNORECASE)
_MARKER = re.compile(
    r"_(SUCCESS|temporary|spark_metadata|(common_)?metadata|(started|committed)_.*|fastscore.*)|.*\.crc"
)
_PROSE = re.compile(r"(readme|licen[cs]e)(\.\w+)?", re.IGNORECASE)
# A name that is not listed here counts as data, so that an odd one fails aloud and loses no rows.
_SIDE_FILE = re.compile(
    rf"{_PROSE.pattern}|.*\.(crc|json|md|txt|ya?ml|toml|xml|html|pdf|png|log|py|sql|tmp|md5|sha\d*)",
    re.IGNORECASE,
)
_SIDE_OR_DATA = {".txt": "csv", ".json": "jsonl"}  # data where they hold a table, or where there is nothing else
_QUOTED = re.compile(rb'"[^"]*"')
_LINES_JUDGED = 5
HEAD_BYTES = 64 << 10

_log = logging.getLogger("fastscore")


def is_hidden(name: str) -> bool:
    """Hadoop's rule for markers and work in progress. `_day=1` is a Hive key, and `~$` starts Excel's lock files."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name) or name.endswith("_$folder$")


def is_side_file(path: str) -> bool:
    return _SIDE_FILE.fullmatch(_name(path)) is not None


def is_marker(path: str) -> bool:
    """Whether this is a writer's marker, which a shell's `lake/*` passes along with the data."""
    return _MARKER.fullmatch(_name(path)) is not None


def is_folder_object(path: str, size: int) -> bool:
    """Whether this is the empty object that consoles leave for a folder. Listings drop its final slash."""
    return size == 0 and named_format(path) is None


def named_format(path: str, format: str | None = None) -> str | None:
    """The format that was asked for, else the one that the name tells, if any."""
    return "parquet" if not format and _PARQUET.search(path) else format_of(path, format or None)


def is_parquet(path: str, format: str | None) -> bool:
    """Parquet is the default, because Hive and Athena give their files no suffix."""
    named = named_format(path, format)
    return named == "parquet" or not (named or _is_side_or_data(path))


def data_files(place: str, entries: Sequence[Entry], format: str | None, head: Callable[[Entry], bytes]) -> list[Entry]:
    """The files of a folder or glob that hold rows, in the order of their paths. `head` reads the start of one."""
    data = [entry for entry in entries if not is_side_file(entry.path)]
    doubtful = [entry for entry in entries if _is_side_or_data(entry.path)]
    tables = [entry for entry in doubtful if not data or _is_table(entry.path, head(entry))]
    if others := sorted({*doubtful} - {*tables}):
        names = listed([entry.path for entry in others], 3)
        _log.warning("Not read, as no table was found there: %s. To read such a file, name it as an input.", names)
    data = sorted(data + tables)
    if format:
        chosen = [entry for entry in data if _likely_format(entry.path) in (named_format("", format), None)]
        return chosen or data
    examples = {_likely_format(entry.path): entry.path for entry in data}
    if "parquet" in examples and (rivals := examples.keys() - {"parquet", None}):
        raise DataError(
            f"{place} holds both Parquet ({examples['parquet']}) and other tables ({examples[rivals.pop()]}), "
            "which may be the same rows twice. Choose with --format, or name the files."
        )
    return data


def _is_side_or_data(path: str) -> bool:
    return path.lower().endswith(tuple(_SIDE_OR_DATA)) and not _PROSE.fullmatch(_name(path))


def _likely_format(path: str) -> str | None:
    return named_format(path) or _SIDE_OR_DATA.get(path[path.rfind(".") :].lower())


def _is_table(path: str, head: bytes) -> bool:
    """Whether its last whole lines are JSON objects, or mostly hold the same number of one separator."""
    lines = [_QUOTED.sub(b"", line).strip(b" ") for line in head.replace(b"\0", b"").splitlines() if line.strip()]
    lines = (lines[:-1] if len(head) == HEAD_BYTES else lines)[-_LINES_JUDGED:]
    if len(lines) < 2:
        return False
    if _likely_format(path) == "jsonl":
        return all(line.startswith(b"{") and line.endswith(b"}") for line in lines)
    counts = Counter((mark, line.count(mark)) for line in lines for mark in b",;\t|" if mark in line)
    return 2 * max(counts.values(), default=0) > len(lines)


def _name(path: str) -> str:
    return path.rpartition("/")[2]
