"""An Iceberg table in a catalog. The staged parts become its files, in one snapshot."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, Literal

import polars as pl

from fastscore.batch import history
from fastscore.batch.destinations import iceberg_files
from fastscore.batch.destinations.delta_types import delta_schema
from fastscore.batch.destinations.ledger import Ledger, record_name
from fastscore.batch.destinations.protocol import Existing, Output
from fastscore.batch.destinations.rivals import attempts, refuse_other_shape
from fastscore.batch.destinations.staging import Staging
from fastscore.batch.job import SHARING, Mode
from fastscore.batch.pieces import Partition
from fastscore.batch.record import Record
from fastscore.errors import DataError, UsageError
from fastscore.saving import flush
from fastscore.sources.files import is_url
from fastscore.sources.iceberg import catalog_of, iceberg_errors, local_or_url
from fastscore.sources.stores import StorageOptions, library

_RUN = "fastscore.run"  # in a snapshot's summary, and for the latest in the table's properties


class Iceberg:
    special_types, fixed_shape = False, True
    key_style: Literal["folder", "log", "column"] = "column"

    def __init__(self, out: str, mode: Mode, claim: str, storage_options: StorageOptions) -> None:
        if mode == "incremental":
            raise UsageError(f"--incremental does not write Iceberg. Pass --replace-partitions or --append for {out}.")
        self._out, self._mode, self._claim, self._options = out, mode, claim, storage_options
        with iceberg_errors(out, "read", storage_options):
            self._catalog, self._name = catalog_of(out, storage_options)
            self._load()
        # Beside a local table, from where a part is moved in without a copy.
        location = self._table and local_or_url(self._table.location())
        self._scratch = None if location and not is_url(location) else tempfile.TemporaryDirectory(prefix="fastscore-")
        self._staging = Staging(Path(self._scratch.name, "out") if self._scratch else Path(location), claim)

    def __getattr__(self, name: str) -> Any:
        """Claiming OUT, staging and notes are as for a local folder."""
        return getattr(self._staging, name)

    def storable(self, schema: pl.Schema) -> pl.Schema:
        return schema if self._table else delta_schema(schema)  # Iceberg has every type that Delta has

    def existing(self) -> Existing | None:
        if self._table is None:
            return None
        return Existing(self._ledger.latest, not self._is_ours, iceberg_files.shape_of(self._out, self._table.metadata))

    def history(self, partitions: Collection[Partition] | None = None) -> Iterator[Record]:
        return self._ledger.records(None if partitions is None else self._claim)

    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        from pyiceberg.exceptions import CommitFailedException, ValidationException

        with iceberg_errors(self._out, "written", self._options):
            made = self._table is None and self._create(output)
            self._load()
            self._check(output)
            files, is_known_to_fail = self._placed(output), True
            try:
                on_publish()
                for is_last in attempts():
                    try:
                        is_known_to_fail = False  # after any other error, the catalog may have taken the files
                        self._commit_once(output, files, made)
                        return
                    except (CommitFailedException, ValidationException):
                        is_known_to_fail = True
                        if is_last:
                            raise
                        self._load()
                        self._check(output)
            finally:
                for file in files if is_known_to_fail else ():
                    self._table.io.delete(file.file_path)

    def close(self, *, keep_work: bool) -> None:
        self._staging.close(keep_work=False)
        if self._scratch:
            self._scratch.cleanup()

    @property
    def _is_ours(self) -> bool:
        return bool(self._ledger.latest and self._ledger.latest.fields["made_the_table"])

    def _load(self) -> None:
        self._table: Any = self._catalog.load_table(self._name) if self._catalog.table_exists(self._name) else None
        snapshots = reversed(self._table.snapshots()) if self._table else ()
        # pyiceberg may repeat a commit over a rival's, and the property then names only one of the two.
        runs = [
            *([self._table.properties.get(_RUN)] if self._table else []),
            *(each.summary[_RUN] for each in snapshots if each.summary),
        ]
        self._ledger = Ledger(self._read, list(filter(None, runs)))

    def _read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), self._table.io.new_input(f"{self._table.location()}/{name}").open() as file:
            return bytes(file.read())
        return None

    def _create(self, output: Output) -> bool:
        from pyiceberg.exceptions import CommitFailedException, TableAlreadyExistsError

        schema = pl.DataFrame(schema=output.schema).to_arrow(compat_level=pl.CompatLevel.oldest()).schema
        try:
            with self._catalog.create_table_transaction(self._name, schema) as creating, creating.update_spec() as spec:
                for key in output.keys:
                    spec.add_identity(key)
        except (TableAlreadyExistsError, CommitFailedException):
            if self._mode not in SHARING:
                raise
            return False
        return True

    def _check(self, output: Output) -> None:
        shape = iceberg_files.shape_of(self._out, self._table.metadata)
        refuse_other_shape(shape, output.schema, tuple(output.keys))
        if self._mode == "append":
            history.refuse_taken(self._out, self._ledger.records(), output.facts, output.inputs)

    def _placed(self, output: Output) -> list[Any]:
        """Every part is checked before any enters the table's folder."""
        files, table = dict[Path, Any](), self._table
        for part in output.parts.values():
            staged = Path(self.staging, part.name)
            iceberg_files.set_field_ids(staged, table.schema())
            location = table.location_provider().new_data_location(f"{output.facts['run_id']}-{len(files):05}.parquet")
            values = iceberg_files.partition_values(part.partition, output.keys)
            files[staged] = iceberg_files.data_file(self._out, staged, location, values, table.metadata)
        for staged, file in files.items():
            if is_url(path := local_or_url(file.file_path)):
                with staged.open("rb") as source, table.io.new_output(path).create() as target:
                    shutil.copyfileobj(source, target, 8 << 20)
            else:
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                flush(shutil.move(staged, path))
                flush(Path(path).parent)
        return list(files.values())

    def _commit_once(self, output: Output, files: list[Any], made: bool) -> None:
        table, run_id = self._table, output.facts["run_id"]
        earlier = self._ledger.runs if self._mode in SHARING else {}
        text = output.record(earlier=earlier, claim=self._claim or None, made_the_table=made or self._is_ours)
        with table.io.new_output(f"{table.location()}/{record_name(run_id)}").create(overwrite=True) as file:
            file.write(text.encode())
        with table.transaction() as transaction:
            transaction.set_properties({_RUN: run_id})
            update = transaction.update_snapshot({_RUN: run_id})
            with update.fast_append() if self._mode == "append" else update.overwrite() as snapshot:
                for old in () if self._mode == "append" else self._replaced(output):
                    snapshot.delete_data_file(old)
                for new in files:
                    snapshot.append_data_file(new)

    def _replaced(self, output: Output) -> list[Any]:
        if self._mode != "replace_partitions":
            return [task.file for task in self._table.scan().plan_files()]
        wanted = {tuple(iceberg_files.partition_values(dict(each), output.keys)) for each in output.partitions}
        expressions = library("pyiceberg.expressions", "iceberg")
        # Only the manifests that may hold these partitions are read.
        columns = {
            key: {each[place] for each in wanted} for place, key in enumerate(output.keys) if key in output.schema
        }
        tests = [
            expressions.In(key, values) for key, values in columns.items() if None not in values and "." not in key
        ]
        files = [
            task.file
            for task in self._table.scan(reduce(expressions.And, tests, expressions.AlwaysTrue())).plan_files()
        ]
        if any(file.spec_id != self._table.spec().spec_id for file in files):
            raise DataError(
                f"{self._out} has files from before its partitions were changed, which may hold rows of these "
                "partitions and of others. Nothing was published. Rewrite those files first."
            )
        return [file for file in files if tuple(file.partition[place] for place in range(len(output.keys))) in wanted]
