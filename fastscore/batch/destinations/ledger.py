"""The records of a table's runs, as files beside its log, since logs are cleaned up and snapshots expire.

A commit names its run, and each record lists the runs before it. A record that nothing leads to was never committed.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from fastscore.batch.record import Record
from fastscore.sources.stores import PARALLEL_REQUESTS


def record_name(run_id: str) -> str:
    """Vacuuming passes over names that start with an underscore."""
    return f"_fastscore/{run_id}.json"


class Ledger:
    """`committed` are the runs that the table itself names, the latest first."""

    def __init__(self, read: Callable[[str], bytes | None], committed: Sequence[str]) -> None:
        self._record = cache(lambda run_id: Record.parse(read(record_name(run_id))))
        self.latest = self._record(committed[0]) if committed else None
        self.run_ids = list(dict.fromkeys([*committed, *(self.latest.fields["earlier"] if self.latest else ())]))

    def __iter__(self) -> Iterator[Record]:
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            for start in range(0, len(self.run_ids), PARALLEL_REQUESTS):
                yield from filter(None, pool.map(self._record, self.run_ids[start : start + PARALLEL_REQUESTS]))
