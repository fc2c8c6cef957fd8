"""Telling a directory's own files from those that others put there, and sound parts from damaged ones.

Polars refuses a folder that holds any other kind of file, and readers of Hive partitions refuse a file outside
the partitions. So a directory's record is in the marker: a Parquet file of no rows, beside the first part.
"""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase

from fastscore.batch import record
from fastscore.batch.destinations.protocol import Existing, Output, Survey
from fastscore.batch.destinations.tagging import untagged
from fastscore.batch.record import Record
from fastscore.errors import DataError, listed
from fastscore.parquet.footer import MAGIC, Footer, footer_bytes, without_rows
from fastscore.parquet.structs import FOOTER_WITHOUT_CHUNKS, MalformedError
from fastscore.sources.files import Entry, FileSystem, is_url
from fastscore.sources.names import is_hidden, named_format
from fastscore.sources.tables import DELTA_LOG

MARKER = "_fastscore.parquet"
SUCCESS = "_SUCCESS"
_FILES_NAMED = 3
REDO = "To write beside the work of others, use --replace-partitions or --append in place of --incremental."


class Inventory:
    """`files` are all those under `out`, by their relative names."""

    def __init__(self, out: str, files: Mapping[str, Entry], system: FileSystem) -> None:
        self._out, self.files, self._system = out, files, system
        self.record: Record | None = None
        self._marker = ""
        self._nested = {name.partition(f"/{DELTA_LOG}/")[0] + "/" for name in files if f"/{DELTA_LOG}/" in name}
        for name in (name for name in files if posixpath.basename(name) == MARKER and ".fastscore/" not in name):
            if found := read_record(system, files[name]):
                root = name.removesuffix(posixpath.join(found.fields.get("folder", ""), MARKER))
                if root:
                    self._nested.add(root)
                else:
                    self.record, self._marker = found, name

    @property
    def existing(self) -> Existing:
        if self.record or not self.files:
            return Existing(self.record)
        records = list(filter(None, (read_record(self._system, self.files[name]) for name in self._run_markers())))
        ours = {name for found in records for name in found.parts}
        is_ours = records and all(untagged(name) in ours for name in self._strays())
        return Existing(records[-1]) if is_ours else Existing(None, foreign=True)

    def survey(self, record: Record) -> Survey:
        if strays := list(self._strays()):
            raise DataError(
                f"{self._out} holds rows that fastscore did not write there: {listed(strays, _FILES_NAMED)}. "
                f"Nothing was changed. Move them out. {REDO}"
            )
        stored = {untagged(name): entry for name, entry in self.files.items()}
        return Survey({name for name in record.parts if is_intact(self._system, stored.get(name), record, name)})

    def replaced(self, output: Output) -> set[str]:
        """The files that make way for a new output: the old one's, and any other rows. The rest is for others."""
        for name in output.parts if self._nested else ():
            if name.startswith(tuple(self._nested)):
                raise DataError(
                    f"{self._out}/{posixpath.dirname(name)} holds another output, and this run has rows for that "
                    "partition too. Nothing was changed. Move or remove that output."
                )
        parts = self.record.parts if self.record else {}
        ours = {name for name in self.files if untagged(name) in parts or name == self._marker}
        return ours | {*self._strays(), *self._run_markers()}

    def _run_markers(self) -> list[str]:
        return sorted(name for name in self.files if is_run_marker(name) and not name.startswith(tuple(self._nested)))

    def _strays(self) -> Iterator[str]:
        """Files that readers of the folder take for its rows, though no record lists them."""
        parts, nested = self.record.parts if self.record else {}, tuple(self._nested)
        for name in self.files:
            is_listed = untagged(name) in parts or name.startswith(nested)
            if not is_listed and not any(map(is_hidden, name.split("/"))) and named_format(name) == "parquet":
                yield name


def is_intact(system: FileSystem, entry: Entry | None, record: Record, name: str) -> bool:
    """Whether the file is as it was written. One that is sound but differs was edited, and may not be lost."""
    if entry is None:
        return False
    part = record.parts[name]
    is_same = (entry.size, entry.stamp) == (part.size, record.stamp_of(name))
    if is_same and is_url(entry.path):  # an ETag changes with any write
        return True
    with suppress(MalformedError), system.open(entry.path, entry.size) as stored:
        if is_same:  # a power cut zeroes a file and leaves its time
            return stored.read(entry.size - len(MAGIC), len(MAGIC)) == MAGIC
        if Footer(footer_bytes(stored), FOOTER_WITHOUT_CHUNKS).rows != part.rows or entry.size != part.size:
            raise DataError(
                f"{entry.path} was rewritten by another program, and --incremental would undo that. "
                f"Nothing was changed. Remove the file to have it written again. {REDO}"
            )
    return False


def read_record(system: FileSystem, entry: Entry) -> Record | None:
    """The record in a Parquet file's footer."""
    with suppress(MalformedError), system.open(entry.path, entry.size) as stored:
        return Record.parse(Footer(footer_bytes(stored), FOOTER_WITHOUT_CHUNKS).key_values.get(record.KEY))
    return None


def run_marker_name(run_id: str) -> str:
    """Of a run that wrote only some partitions."""
    return f"_fastscore.{run_id}.parquet"


def is_run_marker(name: str) -> bool:
    return fnmatchcase(posixpath.basename(name), run_marker_name("*"))


def marker_name(output: Output) -> str:
    return posixpath.join(posixpath.dirname(next(iter(output.parts))), MARKER)


def marker_bytes(system: FileSystem, first_part: Entry, text: str) -> bytes:
    """Readers take a folder's schema from the file that sorts first, so it has exactly the schema of the parts."""
    with system.open(first_part.path, first_part.size) as stored:
        return without_rows(footer_bytes(stored), {record.KEY: text.encode()})


def sidecar_name(file_name: str) -> str:
    """Where the record of a CSV file or a workbook lies."""
    return f".{file_name}.fastscore.json"
