"""Batches made in Python, as a Polars source."""

import atexit
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from threading import Event

import polars as pl
from polars.io.plugins import register_io_source


def scan_batches(
    batches: Callable[[list[str]], Iterable[pl.DataFrame]], schema: Mapping[str, pl.DataType]
) -> pl.LazyFrame:
    """`batches` is given the columns that a query uses."""

    def source(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        with _awaited_at_exit():
            for frame in batches(columns or list(schema)):
                if limit is not None:
                    frame = frame.head(limit)
                    limit -= frame.height
                yield frame if predicate is None else frame.filter(predicate)
                if limit == 0:
                    return

    return register_io_source(source, schema=schema, is_pure=True)


@contextmanager
def _awaited_at_exit() -> Iterator[None]:
    """After Ctrl-C, Polars' thread still finishes its batch here. Python would abort if it exited meanwhile."""
    done = Event()
    wait = atexit.register(lambda: done.wait(timeout=1))
    try:
        yield
    finally:
        atexit.unregister(wait)
        done.set()
