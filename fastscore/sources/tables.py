"""Folders with a log of their own, which also hold deleted and unfinished rows."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from fastscore.errors import DataError
from fastscore.sources.files import Entry, FileSystem, parent

DELTA_LOG = "_delta_log"
STREAM_LOG = "_spark_metadata"
DELTA, ICEBERG, STREAM = "a Delta table", "an Iceberg table", "the output of a Spark stream"
_BATCH = re.compile(r"(\d+)(\.compact)?")


def tables_around(system: FileSystem, folders: Iterable[str], plain: set[str]) -> Iterator[tuple[str, str]]:
    """Each table that is one of `folders` or lies above one, and what it is. `plain` collects folders in no table."""
    tables: set[str] = set()
    for folder in folders:
        climbed = []
        while folder and not folder.endswith(":/") and folder not in plain and folder not in tables:
            climbed.append(folder)
            if kind := _kind_of(system, folder):
                tables.add(folder)
                yield folder, kind
                break
            folder = parent(folder)
        (tables if folder in tables else plain).update(climbed)


def committed(system: FileSystem, entries: Sequence[Entry], plain: set[str]) -> list[Entry]:
    """Loose files: none of a table, and of a Spark stream only those that it has committed."""
    kept = list(entries)
    for folder, kind in tables_around(system, [parent(entry.path) for entry in entries], plain):
        if kind == DELTA:
            raise DataError(
                f"{folder} is a Delta table, whose files may hold deleted rows. "
                "Name the table itself as the input, and choose partitions with --where."
            )
        if kind == ICEBERG:
            raise DataError(
                f"{folder} is {kind}, whose files may hold deleted rows. "
                "Name it as iceberg://CATALOG/NAMESPACE.TABLE, or by its current .metadata.json file."
            )
        if kind != STREAM:
            raise DataError(
                f"{folder} is {kind}, whose files may hold deleted rows, and fastscore does not read that format. "
                "Export it to Parquet or Delta, or open it with its own library and pass the frame to fs.score."
            )
        logged = _streamed(system, f"{folder}/{STREAM_LOG}")
        kept = [entry for entry in kept if not entry.path.startswith(f"{folder}/") or _name(entry.path) in logged]
    return kept


def _kind_of(system: FileSystem, folder: str) -> str | None:
    for log, kind in ((DELTA_LOG, DELTA), (".hoodie", "a Hudi table"), (STREAM_LOG, STREAM)):
        if system.holds(folder, log):
            return kind
    names = system.names(f"{folder}/metadata") if system.holds(folder, "metadata") else []
    return ICEBERG if any(".metadata.json" in name for name in names) else None


def _streamed(system: FileSystem, log: str) -> set[str]:
    """The names of the committed files. Each has a UUID, whereas the log's folders are wrong once a lake has moved.

    The log has a file for each batch: a version line, then a JSON line for each file. A compact one sums up all so far.
    """
    batches = sorted((int(match[1]), match[0]) for match in map(_BATCH.fullmatch, system.names(log)) if match)
    start = max((number for number, name in batches if name.endswith(".compact")), default=0)
    names: set[str] = set()
    for path in (f"{log}/{name}" for number, name in batches if number >= start):
        try:
            version, *lines = system.content(path).splitlines()
            if version != b"v1":
                raise ValueError(version)
            names.update(_name(unquote(json.loads(line)["path"])) for line in lines)
        except (ValueError, LookupError, TypeError):
            raise DataError(f"{path} is damaged, so the stream's committed files are unknown. Restore it.") from None
    return names


def _name(path: str) -> str:
    return path.rpartition("/")[2]
