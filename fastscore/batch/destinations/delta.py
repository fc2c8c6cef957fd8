"""A Delta table, local or in a bucket. The staged parts become its files as they are, in one transaction."""

from __future__ import annotations

import json
import os
import posixpath
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote

import polars as pl

from fastscore.batch.destinations import delta_rules
from fastscore.batch.destinations.delta_stats import statistics
from fastscore.batch.destinations.delta_types import delta_schema, logged_schema
from fastscore.batch.destinations.inventory import REDO, is_intact
from fastscore.batch.destinations.ledger import Ledger, record_name
from fastscore.batch.destinations.prefix import Prefix
from fastscore.batch.destinations.protocol import Existing, Output, Survey
from fastscore.batch.destinations.remote_staging import RemoteStaging
from fastscore.batch.destinations.staging import Staging
from fastscore.batch.destinations.tagging import Placement, placement_of, untagged
from fastscore.batch.pieces import Partition
from fastscore.batch.record import KEY, Record
from fastscore.batch.shape import Shape
from fastscore.errors import DataError, UsageError
from fastscore.parquet.footer import Footer, footer_bytes
from fastscore.saving import flush
from fastscore.sources.delta import column_mapping, delta_errors, open_table, table_uri, typed_key
from fastscore.sources.files import is_url
from fastscore.sources.hive import with_keys
from fastscore.sources.names import is_folder_object
from fastscore.sources.stores import PARALLEL_REQUESTS, StorageOptions, library, polars_access, settings
from fastscore.sources.systems import open_stored, system_of
from fastscore.sources.tables import DELTA_LOG

if TYPE_CHECKING:
    from deltalake import DeltaTable

_JOURNAL = "delta-journal"
_APPLICATION = "fastscore"  # its transaction's number is the latest run's id, and outlives the log's commits
_ID_OFFSET = 2**63


class Delta:
    """A table that holds this job's rows and no others."""

    special_types, fixed_shape = False, False
    key_style: Literal["folder", "log", "column"] = "log"

    def __init__(self, out: str, storage_options: StorageOptions, claim: str = "") -> None:
        library("deltalake", "delta")
        self._staging = RemoteStaging(out, storage_options, claim) if is_url(out) else Staging(Path(out), claim)
        self._out, self._options = str(self._staging.out), storage_options
        self._claim = claim
        self._folder = Prefix(self._out, storage_options)
        self._home = Prefix(str(self._staging.home), storage_options)
        self._table: DeltaTable | None = None
        self._live: dict[str, dict[str, Any]] = {}  # the log's entry for each file of the latest version
        self._compacted: set[str] = set()  # those that others wrote from our parts
        self._incremental = False

    def __getattr__(self, name: str) -> Any:
        """Claiming OUT, staging and notes are as for any folder in the same place."""
        return getattr(self._staging, name)

    def storable(self, schema: pl.Schema) -> pl.Schema:
        return delta_schema(schema)

    def existing(self) -> Existing | None:
        self._settle()
        self._load()
        if self._table is None:
            sizes = {name: size for name, size in self._folder.sizes().items() if not self._may_be_a_rivals(name)}
            if Path(self._out).is_file() or not all(is_folder_object(*found) for found in sizes.items()):
                raise UsageError(f"{self._out} exists and is no Delta table. Choose another OUT, or remove it.")
            return None
        if column_mapping(self._table) != "none":
            raise UsageError(f"{self._out} has column mapping, which fastscore does not write. Choose another OUT.")
        return Existing(self._record, foreign=not self._is_ours, shape=self._shape())

    def history(self, partitions: Collection[Partition] | None = None) -> Iterator[Record]:
        if self._ledger.latest:
            return self._ledger.records(None if partitions is None else self._claim)
        return filter(None, [self._record])

    def survey(self, record: Record) -> Survey:
        self._incremental = True
        with delta_errors(self._out, "read", self._options):
            self._list_files()
            commits = list(takewhile(lambda commit: KEY not in commit, self._opened.history()))
            for commit in filter(self._changes_rows, commits):
                raise self._changed_by_others(f"commit {commit['version']} ({commit.get('operation', 'unnamed')})")
        files, system = self._folder.entries(), system_of(self._out, self._options)
        ours = {untagged(name): name for name in self._live if untagged(name) in record.parts}
        intact = {name for name, stored in ours.items() if is_intact(system, files.get(stored), record, name)}
        merged, theirs = record.parts.keys() - ours.keys(), self._live.keys() - ours.values()
        if self._rows_of(theirs) != sum(record.parts[name].rows for name in merged):
            raise self._changed_by_others("a commit that its log no longer holds")
        if theirs - files.keys():
            return Survey(intact)
        self._compacted = theirs
        return Survey(intact | merged, merged)

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        with delta_errors(self._out, "written", self._options):
            if self._table is not None:  # keys that were taken at the start may have expired
                self._table = open_table(self._out, self._options, self._table.version())
                self._list_files()
            schema = logged_schema(self._columns(output), self._table, keep_others=self._incremental)
            if self._table is not None:
                delta_rules.enforce(self._out, self._table, schema, lambda: self._staged_rows(output))
                if self._table.metadata().partition_columns != list(output.keys):
                    self._repartition(output, schema, on_publish)
                    return
        with self._placed(output) as placement:
            self._transact(output, placement, schema, on_publish)

    @contextmanager
    def _placed(self, output: Output) -> Iterator[Placement]:
        """The parts lie in the table's folder for the commit, and go again unless it is made."""
        placement = placement_of(output, self._live, self._folder, Prefix(self.staging, self._options))
        added, run_id = [copy.name for copy in placement.copies], output.facts["run_id"]
        try:
            self._home.write(_JOURNAL, json.dumps({"run": run_id, "added": [*added, record_name(run_id)]}).encode())
            self._folder.copy_in(placement.copies)
            self._flush({str(folder) for name in added for folder in Path(name).parents})
            with delta_errors(self._out, "written", self._options):
                yield placement
                self._flush_log()
        finally:
            self._settle()

    def _transact(self, output: Output, placement: Placement, schema: Any, on_publish: Callable[[], None]) -> None:
        adds, files = self._adds(output, placement), self._folder.entries()
        staying = self._live.keys() & set(placement.stored.values())
        if len(placement.stored) < len(output.parts):
            staying |= self._compacted
        added = (part.rows for name, part in output.parts.items() if placement.stored.get(name) in adds)
        if (rows := sum(added) + self._rows_of(staying)) != output.rows:
            raise DataError(f"{self._out} would hold {rows:,} rows, and not {output.rows:,}. Pass --overwrite, once.")
        stamps = {name: files[stored].stamp for name, stored in placement.stored.items()}
        common = self._recorded(output, output.record(stamps, earlier={}), on_publish)
        if self._table is None:
            self._create(schema, adds.values(), common)
        elif not staying:
            delta_rules.allow_types(self._table, schema)
            self._table.create_write_transaction([*adds.values()], "overwrite", schema, **common)
        elif schema != self._table.schema():
            raise DataError(f"Others have changed the type of a column of {self._out}. Pass --overwrite, once.")
        else:
            removes = self._removes(self._live.keys() - staying)
            self._table.create_write_transaction([*adds.values(), *removes], "append", schema, **common)
        self._folder.delete(map(record_name, self._ledger.runs))

    def _adds(self, output: Output, placement: Placement) -> dict[str, Any]:
        from deltalake.transaction import AddAction

        def add(name: str) -> Any:
            part, stored = output.parts[name], placement.stored[name]
            with open_stored(f"{self._out}/{stored}", part.size, self._options) as file:
                stats = statistics(Footer(footer_bytes(file)), output.schema, output.computed)
            return AddAction(stored, part.size, _logged(part.partition), _now(), True, stats)

        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            new = [name for name, stored in placement.stored.items() if stored not in self._live]
            return {action.path: action for action in pool.map(add, new)}

    def _removes(self, names: Iterable[str]) -> list[Any]:
        """The change data feed reads a removed file by its size and partition."""
        from deltalake.transaction import RemoveAction

        gone = {name: self._live[name] for name in names}
        return [RemoveAction(name, True, _now(), of["size_bytes"], of["partition"]) for name, of in gone.items()]

    def _recorded(self, output: Output, text: str, on_publish: Callable[[], None]) -> dict[str, Any]:
        """Store the record, and give what a commit needs. It is not retried, so it fails if another came first."""
        from deltalake import CommitProperties, Transaction

        name = record_name(run_id := output.facts["run_id"])
        self._folder.write(name, text.encode())
        self._flush([name, posixpath.dirname(name), ""])
        if isinstance(self._staging, RemoteStaging):
            self._staging.lease.renew()
        on_publish()
        number = Transaction(_APPLICATION, int(run_id, 16) - _ID_OFFSET)
        properties = CommitProperties({KEY: text}, max_commit_retries=0, app_transactions=[number])
        return {"partition_by": list(output.keys), "commit_properties": properties}

    def _create(self, schema: Any, adds: Iterable[Any], common: Mapping[str, Any]) -> None:
        from deltalake.transaction import create_table_with_add_actions

        access = settings(self._out, self._options)
        create_table_with_add_actions(table_uri(self._out), schema, list(adds), storage_options=access, **common)

    def _repartition(self, output: Output, schema: Any, on_publish: Callable[[], None]) -> None:
        """Only deltalake's writer changes partition columns and keeps the table. Its files count as compacted."""
        import pyarrow as pa
        from deltalake import write_deltalake

        arrow = pa.schema(schema.to_arrow())
        rows = delta_rules.in_schema(self._staged_rows(output), schema)
        batches = (batch for frame in rows.collect_batches() for batch in frame.to_arrow().cast(arrow).to_batches())
        common = self._recorded(output, output.record(earlier={}), on_publish)
        reader = pa.RecordBatchReader.from_batches(arrow, batches)
        write_deltalake(self._opened, reader, mode="overwrite", schema_mode="overwrite", **common)
        self._flush(map(unquote, pl.DataFrame(self._opened.get_add_actions())["path"]))
        self._flush_log()

    def _columns(self, output: Output) -> pl.Schema:
        return delta_schema(pl.Schema({**output.schema, **output.keys}))

    def _staged_rows(self, output: Output) -> pl.LazyFrame:
        access, columns = polars_access(self.staging, self._options), self._columns(output)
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

    def _load(self) -> None:
        with delta_errors(self._out, "read", self._options):
            is_table = system_of(self._out, self._options).names(f"{self._out}/{DELTA_LOG}")
            self._table = open_table(self._out, self._options) if is_table else None
            number = self._table.transaction_version(_APPLICATION) if self._table else None
            self._ledger = Ledger(self._folder.read, [] if number is None else [f"{number + _ID_OFFSET:016x}"])
            self._record = self._ledger.latest
            if self._table and not self._record:  # version 0.1 kept it in the commit alone
                self._record = Record.parse(next((each[KEY] for each in self._table.history() if KEY in each), None))

    @property
    def _opened(self) -> DeltaTable:
        assert self._table is not None
        return self._table

    @property
    def _is_ours(self) -> bool:
        return self._table is None or bool(self._record and self._record.fields.get("made_the_table", True))

    def _shape(self) -> Shape:
        return Shape(self._out, pl.Schema(self._opened.schema()), tuple(self._opened.metadata().partition_columns))

    def _may_be_a_rivals(self, name: str) -> bool:
        """Whether another run may have put this here, for a first commit that it has yet to make."""
        return name.startswith(posixpath.dirname(record_name(""))) or untagged(name) != name

    def _list_files(self) -> None:
        adds, keys = pl.DataFrame(self._opened.get_add_actions()), self._opened.metadata().partition_columns
        self._live = {}
        if not adds.is_empty():
            values = (
                pl.struct(pl.col("partition").struct.field(key).cast(pl.String) for key in keys)
                if keys
                else pl.lit(None)
            )
            rows = adds.select("path", "size_bytes", "num_records", partition=values).to_dicts()
            self._live = {unquote(each["path"]): each for each in rows}

    def _rows_of(self, names: Iterable[str]) -> int:
        return sum(self._live[name]["num_records"] or 0 for name in names)

    def _changes_rows(self, commit: Mapping[str, Any]) -> bool:
        """A compaction marks its files as no change."""
        lines = (self._folder.read(f"{DELTA_LOG}/{commit['version']:020}.json") or b"").splitlines()
        actions = (json.loads(line) for line in lines if line.strip())
        return any(each[kind].get("dataChange", True) for each in actions for kind in each.keys() & {"add", "remove"})

    def _changed_by_others(self, commit: str) -> DataError:
        return DataError(
            f"The rows of {self._out} were changed by {commit}, and --incremental would undo that. "
            f"Nothing was changed. {REDO}"
        )

    def _flush(self, names: Iterable[str]) -> None:
        for name in () if is_url(self._out) else names:
            flush(Path(self._out, name))

    def _flush_log(self) -> None:
        if isinstance(self._staging, Staging):
            since = f"{0 if self._table is None else max(self._table.version() - 1, 0):020}"
            logs = (name for name in os.listdir(f"{self._out}/{DELTA_LOG}") if since <= name < ":")  # noqa: PTH208
            self._flush([*(f"{DELTA_LOG}/{name}" for name in logs if "#" not in name), DELTA_LOG, ""])
            self._staging.flush_parents()

    def _settle(self) -> None:
        """Remove the files of a transaction that was prepared but never committed."""
        if (text := self._home.read(_JOURNAL)) is None:
            return
        journal = json.loads(text)
        self._load()
        if journal.get("run") not in self._ledger.runs:
            if self._table is not None:
                self._list_files()
            self._folder.delete(set(journal["added"]) - self._live.keys())
        self._home.delete([_JOURNAL])


def _now() -> int:
    return time.time_ns() // 1_000_000


def _logged(partition: Mapping[str, str | None]) -> dict[str, str | None]:
    """Delta's protocol reads an empty partition value as null, and readers agree only if it is written so."""
    return {name: value or None for name, value in partition.items()}
