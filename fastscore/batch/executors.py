"""Where units run: on local threads or on a Dask cluster. Either way, results come back as they finish."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import islice
from queue import SimpleQueue
from typing import Any

import polars as pl

from fastscore.batch.pieces import Piece
from fastscore.batch.units import Unit, is_large
from fastscore.errors import DataError, UsageError

# Each query uses every core; a second one fills the gaps while the first is planned or finishes its file.
UNITS_AT_ONCE = 2
_LOCAL_WORKERS = 2
_CONNECT_SECONDS = 10

Work = Callable[..., list[Piece]]  # of a unit and, on a thread, what to call when it is nearly done
Done = Callable[[list[Piece]], None]


def run_units(work: Work, units: Sequence[Unit], done: Done, cluster: str | None) -> None:
    if cluster is None:
        _on_threads(work, units, done)
    elif units:
        with ExitStack() as stack:
            for pieces in _on_cluster(work, units, _client(cluster, stack)):
                done(pieces)


def _on_threads(work: Work, units: Sequence[Unit], done: Done) -> None:
    # With Polars off the main thread, Ctrl-C raises there once: not a second time, in the clean-up.
    pool = ThreadPoolExecutor(min(UNITS_AT_ONCE, pl.thread_pool_size()))
    events: SimpleQueue[Future[list[Piece]] | None] = SimpleQueue()  # a finished unit, or room for another
    waiting = iter(units)

    def submit(unit: Unit) -> None:
        make_room = cache(lambda: events.put(None))  # once: when the unit is nearly done, or else at its end
        future = pool.submit(work, unit, make_room)
        future.add_done_callback(events.put)
        future.add_done_callback(lambda _: make_room())

    def start(count: int | None) -> None:
        for unit in islice(waiting, count):
            submit(unit)

    try:
        # Two scans of large files would double the memory, so each overlaps only the end of the one before.
        start(1 if any(is_large(file) for unit in units for file in unit.files) else None)
        for _ in units:
            while (finished := events.get()) is None:
                start(1)
            done(finished.result())
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(work: Work, units: Sequence[Unit], client: Any) -> Iterator[list[Piece]]:
    import distributed

    futures = client.map(work, units, key="score", pure=False)
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            yield future.result()
    except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
        raise DataError(f"The cluster lost a unit of work: {error} The workers' logs tell why.") from None


def _client(address: str, stack: ExitStack) -> Any:
    try:
        import distributed
    except ImportError:
        raise UsageError('--cluster needs Dask. In the checkout, run: pip install ".[dask]"') from None
    if address == "local":
        threads = max(1, pl.thread_pool_size() // _LOCAL_WORKERS)
        local = distributed.LocalCluster(
            n_workers=_LOCAL_WORKERS,
            threads_per_worker=1,
            env={"POLARS_MAX_THREADS": str(threads)},
            memory_limit=None,  # Dask would count the input files that Polars maps
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        )
        address = stack.enter_context(local).scheduler_address
    try:
        distributed.comm.addressing.get_address_host_port(
            address
        )  # a Client that is given a malformed one hangs at exit
        return stack.enter_context(distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
    except (OSError, ValueError) as error:
        raise DataError(
            f"No Dask scheduler answers at {address} ({error}). Give --cluster tcp://HOST:PORT, or local."
        ) from None
