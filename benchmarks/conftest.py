import pytest

import fastscore as fs
from benchmarks.reference import scaled, write_lake


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    return write_lake(tmp_path_factory.mktemp("lake"), scaled(10_000_000))


@pytest.fixture(autouse=True)
def warm():
    """The loops are loaded in this process, and in numba's cache for others."""
    fs.warm_up()
