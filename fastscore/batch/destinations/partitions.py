"""A Hive folder that others write to as well. Each run leaves its record in each partition that it wrote."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import polars as pl

from fastscore import sources
from fastscore.batch import hive
from fastscore.batch.destinations.inventory import MARKER, is_run_marker, read_record, run_marker_name
from fastscore.batch.destinations.protocol import Existing, Output
from fastscore.batch.pieces import Part, Partition, Piece, partition_key, with_parts
from fastscore.batch.record import Record
from fastscore.batch.shape import Shape
from fastscore.errors import DataError, UsageError
from fastscore.sources import ReadOptions, SourceFile
from fastscore.sources.files import Entry, FileSystem
from fastscore.sources.hive import keys_of
from fastscore.sources.names import is_hidden, is_side_file
from fastscore.sources.parquet import Parquet
from fastscore.sources.tables import DELTA_LOG, tables_around


class Partitions:
    """`files` are all those under `out`, by their relative names."""

    def __init__(self, out: str, files: Mapping[str, Entry], system: FileSystem, read: ReadOptions) -> None:
        self._out, self._files, self._system, self._read = out, files, system, read
        for _, kind in tables_around(system, [out], set()):
            raise UsageError(f"{out} is {kind}, whose readers go by its log. Name it as such, or choose another OUT.")
        for name in files:
            if f"/{DELTA_LOG}/" in name:
                raise UsageError(f"{out} holds a Delta table, in {name.partition('/')[0]}. Choose another OUT.")
        self._data: dict[str, list[str]] = {}  # by folder
        for name in sorted(files):
            if not any(map(is_hidden, name.split("/"))) and not is_side_file(name):
                self._data.setdefault(posixpath.dirname(name), []).append(name)

    @property
    def existing(self) -> Existing | None:
        if not self._data:
            return None
        layouts = {tuple(name for name, _ in partition): folders[0] for partition, folders in self._folders.items()}
        if len(layouts) > 1:
            first, second = list(layouts.values())[:2]
            raise DataError(f"{self._out} is no one table: it has rows in both {first or '.'}/ and {second or '.'}/.")
        (keys,), latest = layouts, self._files[self._data[max(self._data)][-1]]
        (sample,) = sources.describe([SourceFile(*latest, Parquet())], read=self._read)
        schema = pl.Schema({**(sample.schema or {}), **dict.fromkeys(keys, pl.String())})
        return Existing(None, shape=Shape(self._out, schema, keys))

    def history(self, partitions: Collection[Partition] | None) -> Iterator[Record]:
        markers = [name for name in self._files if posixpath.basename(name) == MARKER or is_run_marker(name)]
        if partitions is not None:
            folders = {folder for partition in partitions for folder in self._folders.get(partition, ())}
            markers = [name for name in markers if posixpath.dirname(name) in folders or not is_run_marker(name)]
        for name in sorted(markers, key=lambda name: (is_run_marker(name), name), reverse=True):
            if found := read_record(self._system, self._files[name]):
                yield found

    def placed(self, output: Output) -> Output:
        """With each part in the folder that its partition has already, however that is spelt."""
        names = {
            part.name: posixpath.join(self.folder_of(partition_key(part.partition)), posixpath.basename(name))
            for name, part in output.parts.items()
        }
        return replace(output, names=names)

    def folder_of(self, partition: Partition) -> str:
        return self._folders[partition][0] if partition in self._folders else hive.folder_of(dict(partition))

    def replaced(self, output: Output) -> set[str]:
        """The rows of the partitions that are cleared, and their records. A record of the whole folder stays."""
        folders = {folder for partition in output.partitions for folder in self._folders.get(partition, ())}
        names = {name for folder in folders for name in self._data[folder]}
        for name in (name for name in self._files if posixpath.dirname(name) in folders):
            folder, base = posixpath.split(name)
            is_own_record = base == MARKER and not self._describes_more(name)
            is_checksum = posixpath.join(folder, base.removeprefix(".").removesuffix(".crc")) in names
            names |= {name} if is_run_marker(name) or is_own_record or is_checksum else set()
        return names

    def markers(self, output: Output) -> Iterator[tuple[str, str, str]]:
        """For each partition: its marker's name, its first part's, and the record."""
        pieces: dict[str, list[Piece]] = {}
        for piece in output.pieces:
            by_folder: dict[str, list[Part]] = {}
            for part in piece.parts:
                by_folder.setdefault(posixpath.dirname(output.names[part.name]), []).append(part)
            for folder, parts in by_folder.items():
                pieces.setdefault(folder, []).append(with_parts(piece, parts))
        for folder, own in pieces.items():
            inputs = {entry.path for piece in own for entry in piece.inputs}
            digests = {path: mark for path, mark in output.facts["digests"].items() if path in inputs}
            share = replace(output, pieces=own)
            name = posixpath.join(folder, run_marker_name(output.facts["run_id"]))
            yield name, next(iter(share.parts)), share.record(digests=digests)

    @cached_property
    def _folders(self) -> dict[Partition, list[str]]:
        found: dict[Partition, list[str]] = {}
        for folder in self._data:
            found.setdefault(keys_of(f"/{folder}", ""), []).append(folder)
        return found

    def _describes_more(self, marker: str) -> bool:
        found = read_record(self._system, self._files[marker])
        return bool(found and found.fields.get("folder"))
