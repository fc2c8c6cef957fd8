import math
from pathlib import Path

import pytest

from fastscore.engine import workload

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and worked cases, which lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from tests.exchange.engines import spark_session

    with spark_session(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(autouse=True)
def use(monkeypatch):
    """Each test starts as a new process does. `use("polars")` or `use("kernel")` then chooses what computes."""
    monkeypatch.setattr(workload, "_work_done", 0)

    def use(name):
        monkeypatch.setattr(workload, "WARM_UP", {"polars": math.inf, "kernel": 0}[name])
        monkeypatch.setattr(workload, "FEWEST_NODES", 0)

    return use


@pytest.fixture(params=["polars", "kernel"])
def either_way(request, use):
    use(request.param)
