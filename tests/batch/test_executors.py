import threading

import pytest

from fastscore.batch.executors import run_units
from fastscore.batch.units import Unit
from fastscore.sources import SourceFile
from fastscore.sources.parquet import Parquet

LARGE = [Unit((SourceFile(str(number), 1, "", Parquet(), rows=10**7),), one_piece=True) for number in range(5)]


@pytest.mark.parametrize("says_so", [True, False])
def test_a_large_unit_starts_only_when_the_one_before_is_nearly_done(says_so):
    busy, finished = threading.Lock(), []

    def work(unit, nearly_done):
        assert busy.acquire(blocking=False)
        threading.Event().wait(0.01)
        busy.release()
        for _ in range(3 * says_so):
            nearly_done()
        return [unit]

    run_units(work, LARGE, finished.extend, None)
    assert sorted(finished, key=LARGE.index) == LARGE


def test_a_failure_starts_no_further_unit():
    started = []

    def work(unit, nearly_done):
        started.append(unit)
        raise OSError

    with pytest.raises(OSError):
        run_units(work, LARGE, print, None)
    assert started == LARGE[:1]
