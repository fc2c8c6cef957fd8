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
        self.runs: dict[str, str | None] = dict.fromkeys(committed)
        """Each run's id, and its claim where that is known."""
        if self.latest:
            self.runs |= {committed[0]: self.latest.fields.get("claim"), **self.latest.fields["earlier"]}

    def records(self, claim: str | None = None) -> Iterator[Record]:
        """With a claim, runs on another INPUT are passed over unread."""
        wanted = [run_id for run_id, own in self.runs.items() if claim is None or own in (claim, None)]
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            for start in range(0, len(wanted), PARALLEL_REQUESTS):
                yield from filter(None, pool.map(self._record, wanted[start : start + PARALLEL_REQUESTS]))
