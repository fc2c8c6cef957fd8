"""A Delta table that others write to as well, perhaps at the same time."""

import math
from collections.abc import Callable
from typing import Any

from fastscore.batch import history
from fastscore.batch.destinations import delta_rules
from fastscore.batch.destinations.delta import Delta
from fastscore.batch.destinations.delta_types import logged_schema
from fastscore.batch.destinations.protocol import Output
from fastscore.batch.destinations.rivals import attempts, refuse_other_shape
from fastscore.errors import DataError
from fastscore.sources.delta import delta_errors


class SharedDelta(Delta):
    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        """The rows do not depend on the table, so a commit that comes second is simply made again."""
        from deltalake.exceptions import CommitFailedError, DeltaError

        self._load()
        with delta_errors(self._out, "written", self._options):
            self._check(output)
        with self._placed(output) as placement:
            adds = list(self._adds(output, placement).values())
            for is_last in attempts():
                seen = self._table and self._table.version()
                try:
                    self._commit_once(output, adds, on_publish)
                    return
                except (CommitFailedError, DeltaError):
                    self._load()
                    if output.facts["run_id"] in self._ledger.runs:  # it was made, and only the answer was lost
                        return
                    if is_last or (self._table and self._table.version()) == seen:
                        raise
                    self._check(output)

    def _check(self, output: Output) -> None:
        if self._table is not None:
            refuse_other_shape(self._shape(), self._columns(output), tuple(output.keys))
            if output.facts["mode"] == "append":
                history.refuse_taken(self._out, self.history(), output.facts, output.inputs)
            delta_rules.enforce(self._out, self._table, self._table.schema(), lambda: self._staged_rows(output))

    def _commit_once(self, output: Output, adds: list[Any], on_publish: Callable[[], None]) -> None:
        text = output.record(earlier=self._ledger.runs, claim=self._claim, made_the_table=self._is_ours)
        common = self._recorded(output, text, on_publish)
        if self._table is None:
            self._create(logged_schema(self._columns(output), None, keep_others=False), adds, common)
        elif filters := _filters(output):  # deltalake then removes the files itself, with their deletion vectors
            self._table.create_write_transaction(
                adds, "overwrite", self._table.schema(), partition_filters=filters, **common
            )
        else:
            self._table.create_write_transaction(
                [*adds, *self._cleared(output)], "append", self._table.schema(), **common
            )

    def _cleared(self, output: Output) -> list[Any]:
        if not output.partitions:
            return []
        if "deletionVectors" in (self._opened.protocol().reader_features or ()):
            raise DataError(
                f"{self._out} has deletion vectors, so one run can replace only partitions that a list of values for "
                "each key picks out. Nothing was published. Split the run with --where."
            )
        self._list_files()
        wanted = {tuple(value or None for _, value in partition) for partition in output.partitions}
        return self._removes(name for name, file in self._live.items() if tuple(file["partition"].values()) in wanted)


def _filters(output: Output) -> list[tuple[str, str, Any]] | None:
    """A test of each key, if together they pick out just the run's partitions. To deltalake, empty text is null."""
    values = {key: {dict(partition)[key] or "" for partition in output.partitions} for key in output.keys}
    is_grid = output.partitions and math.prod(map(len, values.values())) == len(output.partitions)
    if not is_grid or any("" in some and len(some) > 1 for some in values.values()):
        return None
    return [(key, "in", list(some)) if len(some) > 1 else (key, "=", min(some)) for key, some in values.items()]
