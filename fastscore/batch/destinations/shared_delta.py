"""A Delta table that others write to as well, perhaps at the same time."""

from collections.abc import Callable
from typing import Any

from fastscore.batch import history
from fastscore.batch.destinations import delta_rules
from fastscore.batch.destinations.delta import Delta
from fastscore.batch.destinations.delta_types import logged_schema
from fastscore.batch.destinations.protocol import Output
from fastscore.batch.destinations.rivals import attempts, refuse_other_shape
from fastscore.sources.delta import delta_errors


class SharedDelta(Delta):
    def commit(self, output: Output, on_publish: Callable[[], None]) -> None:
        """The rows do not depend on the table, so a commit that comes second is simply made again."""
        from deltalake.exceptions import CommitFailedError, DeltaError

        self._load()
        with delta_errors(self._out, "written", self._options):
            self._check(output)
        with self._placed(output, on_publish) as placement:
            adds = list(self._adds(output, placement).values())
            for is_last in attempts():
                seen = self._table and self._table.version()
                try:
                    self._commit_once(output, adds)
                    return
                except (CommitFailedError, DeltaError):
                    self._load()
                    if output.facts["run_id"] in self._ledger.run_ids:  # it was made, and only the answer was lost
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

    def _commit_once(self, output: Output, adds: list[Any]) -> None:
        common = self._recorded(output, output.record(earlier=self._ledger.run_ids, made_the_table=self._is_ours))
        if self._table is None:
            self._create(logged_schema(self._columns(output), None, keep_others=False), adds, common)
            return
        # deltalake then removes the files itself, with their deletion vectors. To it, empty text is null.
        filters = [[(name, "=", value or "") for name, value in partition] for partition in output.partitions]
        mode = "overwrite" if filters else "append"
        self._table.create_write_transaction(
            adds, mode, self._table.schema(), partition_filters=filters or None, **common
        )
