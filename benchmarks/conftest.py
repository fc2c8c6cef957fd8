import math

import pytest

from benchmarks.reference import scaled, write_lake
from fastscore.engine import workload


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    return write_lake(tmp_path_factory.mktemp("lake"), scaled(10_000_000))


@pytest.fixture(autouse=True)
def warm(monkeypatch):
    """As in a process that has done enough work to use kernels, whichever benchmarks ran before."""
    monkeypatch.setattr(workload, "_work_done", math.inf)
