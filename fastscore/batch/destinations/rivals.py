"""Committing to a table that others commit to."""

import random
import time
from collections.abc import Iterator, Mapping

import polars as pl

from fastscore.batch.shape import Shape
from fastscore.errors import DataError

_ATTEMPTS, _FIRST_WAIT, _LONGEST_WAIT = 20, 0.05, 5.0


def attempts() -> Iterator[bool]:
    """Whether each is the last. The waits between them are random, so that rivals draw apart."""
    for attempt in range(_ATTEMPTS):
        time.sleep(random.uniform(0, min(_FIRST_WAIT * (2**attempt - 1), _LONGEST_WAIT)))
        yield attempt == _ATTEMPTS - 1


def refuse_other_shape(table: Shape, columns: Mapping[str, pl.DataType], keys: tuple[str, ...]) -> None:
    changed = [name for name, dtype in columns.items() if name not in table.derived and table.schema.get(name) != dtype]
    if changed or table.keys != keys:
        what = f"the column {changed[0]!r}" if changed else "the partitions"
        raise DataError(
            f"Another writer changed {what} of {table.out} during the run. Nothing was published. Run again."
        )
