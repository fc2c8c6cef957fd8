import time

import polars as pl
import pytest

from fastscore.fitting.counting.streaming import BATCH_ROWS, batches


def watched(rows, watch):
    return pl.select(x=pl.int_range(rows)).lazy().map_batches(lambda batch: watch(batch) or batch, streamable=True)


def test_batches_come_whole_and_in_order():
    found = pl.concat(batches(watched(3 * BATCH_ROWS + 1, lambda _: None)))
    assert found["x"].to_list() == list(range(3 * BATCH_ROWS + 1))


def test_the_query_has_ended_once_its_reader_fails():
    seen = []
    with pytest.raises(ZeroDivisionError):
        for _ in batches(watched(100 * BATCH_ROWS, lambda batch: time.sleep(0.01) or seen.append(batch.height))):
            raise ZeroDivisionError
    so_far = sum(seen)
    time.sleep(0.1)
    assert sum(seen) == so_far < 100 * BATCH_ROWS


def test_an_error_in_the_query_reaches_the_reader():
    with pytest.raises(ZeroDivisionError):
        list(batches(watched(5, lambda _: 1 / 0)))
