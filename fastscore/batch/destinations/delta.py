"""A Delta table, local or in a bucket. The staged parts become its files as they are, in one transaction."""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import polars as pl

from fastscore.batch import record
from fastscore.batch.destinations import delta_rules
from fastscore.batch.destinations.delta_types import delta_schema, logged_schema
from fastscore.batch.destinations.inventory import REDO, is_intact
from fastscore.batch.destinations.prefix import Prefix
from fastscore.batch.destinations.protocol import Existing, Output, Survey
from fastscore.batch.destinations.remote_staging import RemoteStaging
from fastscore.batch.destinations.staging import Staging
from fastscore.batch.destinations.tagging import Placement, placement_of, untagged
from fastscore.batch.record import Record
from fastscore.errors import DataError, UsageError
from fastscore.saving import flush
from fastscore.sources.delta import column_mapping, delta_errors, open_table, table_uri, typed_key
from fastscore.sources.files import is_url
from fastscore.sources.hive import with_keys
from fastscore.sources.names import is_folder_object
from fastscore.sources.stores import StorageOptions, library, polars_access, settings
from fastscore.sources.systems import system_of
from fastscore.sources.tables import DELTA_LOG

if TYPE_CHECKING:
    from deltalake import DeltaTable

_JOURNAL = "delta-journal"
_TAG_KEY = "fastscoreRun"


class Delta:
    special_types = False

    def __init__(self, out: str, storage_options: StorageOptions) -> None:
        library("deltalake", "delta")
        self._staging = RemoteStaging(out, storage_options) if is_url(out) else Staging(Path(out))
        self._out, self._options = str(self._staging.out), storage_options
        self._uri = table_uri(self._out)
        self._folder = Prefix(self._out, storage_options)
        self._home = Prefix(str(self._staging.home), storage_options)
        self._live: dict[str, int | None] = {}  # the rows of each file of the latest version
        self._compacted: set[str] = set()  # those that others wrote from our parts
        self._incremental = False

    def __getattr__(self, name: str) -> Any:
        """Claiming OUT, staging and notes are as for any folder in the same place."""
        return getattr(self._staging, name)

    def storable(self, schema: pl.Schema) -> pl.Schema:
        return delta_schema(schema)

    def existing(self) -> Existing | None:
        self._settle()
        with delta_errors(self._out, "read", self._options):
            self._table = self._latest()
            if self._table is None:
                sizes = self._folder.sizes()
                if Path(self._out).is_file() or not all(is_folder_object(*found) for found in sizes.items()):
                    raise UsageError(f"{self._out} exists and is no Delta table. Choose another OUT, or remove it.")
                return None
            found = Record.parse(_last_run(self._table).get(record.KEY))
            adds = pl.DataFrame(self._table.get_add_actions())
            self._live = dict(zip(map(unquote, adds["path"]), adds["num_records"], strict=True)) if len(adds) else {}
        if found and column_mapping(self._table) != "none":
            raise UsageError(f"{self._out} now has column mapping, which fastscore does not write. Choose another OUT.")
        return Existing(found, foreign=found is None)

    def survey(self, record: Record) -> Survey:
        self._incremental = True
        with delta_errors(self._out, "read", self._options):
            for commit in self._changes_by_others():
                raise DataError(
                    f"The rows of {self._out} were changed by commit {commit['version']} "
                    f"({commit.get('operation', 'of another writer')}), and --incremental would undo that. "
                    f"Nothing was changed. Choose another OUT. {REDO}"
                )
        files, system = self._folder.entries(), system_of(self._out, self._options)
        ours = {untagged(name): name for name in self._live if untagged(name) in record.parts}
        intact = {name for name, stored in ours.items() if is_intact(system, files.get(stored), record, name)}
        merged, theirs = record.parts.keys() - ours.keys(), self._live.keys() - ours.values()
        rows = sum(record.parts[name].rows for name in merged)
        if theirs - files.keys() or sum(self._live[name] or 0 for name in theirs) != rows:
            return Survey(intact)
        self._compacted = theirs
        return Survey(intact | merged, merged)

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        columns = delta_schema(pl.Schema({**output.schema, **output.keys}))
        with delta_errors(self._out, "written", self._options):
            schema = logged_schema(columns, self._table, keep_others=self._incremental)
            if self._table is not None:
                delta_rules.enforce(self._out, self._table, schema, self._staged_rows(output, columns))
                if self._table.metadata().partition_columns != list(output.keys):
                    self._repartition(output, columns, schema, on_publish)
                    return
        placement = placement_of(output, self._live, self._folder, Prefix(self.staging, self._options))
        added = [copy.name for copy in placement.copies]
        try:
            self._home.write(_JOURNAL, json.dumps({"tag": placement.tag, "added": added}).encode())
            self._folder.copy_in(placement.copies)
            self._flush({"", *(str(folder) for name in added for folder in Path(name).parents)})
            self._about_to_commit(on_publish)
            with delta_errors(self._out, "written", self._options):
                self._transact(output, placement, schema)
                self._flush_log()
        finally:
            self._settle()

    def _transact(self, output: Output, placement: Placement, schema: Any) -> None:
        from deltalake.transaction import AddAction, RemoveAction, create_table_with_add_actions

        now, files = time.time_ns() // 1_000_000, self._folder.entries()
        new = {stored: output.parts[name] for name, stored in placement.stored.items() if stored not in self._live}
        adds = [
            AddAction(name, part.size, _logged(part.partition), now, True, json.dumps({"numRecords": part.rows}))
            for name, part in new.items()
        ]
        staying = self._live.keys() & set(placement.stored.values())
        if len(placement.stored) < len(output.parts):
            staying |= self._compacted
        rows = sum(part.rows for part in new.values()) + sum(self._live[name] or 0 for name in staying)
        if rows != output.rows:
            raise DataError(f"{self._out} would hold {rows:,} rows, and not {output.rows:,}. Pass --overwrite, once.")
        text = output.record({name: files[stored].stamp for name, stored in placement.stored.items()})
        common: dict[str, Any] = {
            "partition_by": list(output.keys),
            "commit_properties": _properties(text, placement.tag),
        }
        if self._table is None:
            access = settings(self._out, self._options)
            create_table_with_add_actions(self._uri, schema, adds, storage_options=access, **common)
        elif not staying:
            delta_rules.allow_types(self._table, schema)
            self._table.create_write_transaction([*adds], "overwrite", schema, **common)
        elif schema != self._table.schema():
            raise DataError(f"Others have changed the type of a column of {self._out}. Pass --overwrite, once.")
        else:
            removes = [RemoveAction(name, True, now) for name in self._live.keys() - staying]
            self._table.create_write_transaction([*adds, *removes], "append", schema, **common)

    def _repartition(self, output: Output, columns: pl.Schema, schema: Any, on_publish: Callable[[], None]) -> None:
        """Only deltalake's writer changes partition columns and keeps the table. Its files count as compacted."""
        import pyarrow as pa
        from deltalake import write_deltalake

        assert self._table is not None
        arrow = pa.schema(schema.to_arrow())
        rows = delta_rules.in_schema(self._staged_rows(output, columns), schema)
        batches = (batch for frame in rows.collect_batches() for batch in frame.to_arrow().cast(arrow).to_batches())
        self._about_to_commit(on_publish)
        write_deltalake(
            self._table,
            pa.RecordBatchReader.from_batches(arrow, batches),
            mode="overwrite",
            schema_mode="overwrite",
            partition_by=list(output.keys),
            commit_properties=_properties(output.record(), ""),
        )
        self._flush(map(unquote, pl.DataFrame(self._table.get_add_actions())["path"]))
        self._flush_log()

    def _staged_rows(self, output: Output, columns: pl.Schema) -> pl.LazyFrame:
        access = polars_access(self.staging, self._options)
        scans = [
            with_keys(
                pl.scan_parquet(f"{self.staging}/{part.name}", glob=False, schema=output.schema, **access),
                tuple(_logged(part.partition).items()),
            )
            for part in output.parts.values()
            if part.name not in output.kept
        ]
        if not scans:
            return pl.LazyFrame(schema=columns)
        return pl.concat(scans).with_columns(typed_key(name, columns[name]) for name in output.keys)

    def _changes_by_others(self) -> Iterator[dict[str, Any]]:
        """The commits since our last that added or removed rows. A compaction marks its files as no change."""
        assert self._table is not None
        for commit in self._table.history():
            if record.KEY in commit:
                return
            lines = (self._folder.read(f"{DELTA_LOG}/{commit['version']:020}.json") or b"").splitlines()
            actions = (json.loads(line) for line in lines if line.strip())
            if any(each[kind].get("dataChange", True) for each in actions for kind in each.keys() & {"add", "remove"}):
                yield commit

    def _about_to_commit(self, on_publish: Callable[[], None]) -> None:
        if isinstance(self._staging, RemoteStaging):
            self._staging.lease.renew()
        on_publish()

    def _flush(self, names: Any) -> None:
        for name in () if is_url(self._out) else names:
            flush(Path(self._out, name))

    def _flush_log(self) -> None:
        if isinstance(self._staging, Staging):
            since = 0 if self._table is None else self._table.version()
            logs = sorted(Path(self._out, DELTA_LOG).glob("[0-9]*"))
            self._flush([*(log for log in logs if int(log.name[:20]) >= since), DELTA_LOG, ""])
            self._staging.flush_parents()

    def _latest(self) -> DeltaTable | None:
        return open_table(self._out, self._options) if (self._folder / DELTA_LOG).sizes() else None

    def _settle(self) -> None:
        """Remove the files of a transaction that was prepared but never committed."""
        if (text := self._home.read(_JOURNAL)) is None:
            return
        journal = json.loads(text)
        with delta_errors(self._out, "read", self._options):
            table = self._latest()
            committed = table is not None and _last_run(table).get(_TAG_KEY) == journal["tag"]
        if not committed:
            self._folder.delete(self._folder.sizes().keys() & set(journal["added"]))
        self._home.delete([_JOURNAL])


def _properties(text: str, tag: str) -> Any:
    """No retries: if anyone else has committed since the table was read, this run fails and changes nothing."""
    from deltalake import CommitProperties

    return CommitProperties({record.KEY: text, _TAG_KEY: tag}, max_commit_retries=0)


def _logged(partition: Mapping[str, str | None]) -> dict[str, str | None]:
    """Delta's protocol reads an empty partition value as null, and readers agree only if it is written so."""
    return {name: value or None for name, value in partition.items()}


def _last_run(table: DeltaTable) -> dict[str, Any]:
    """The newest commit that fastscore made, or nothing."""
    return next((commit for commit in table.history() if record.KEY in commit), {})
