from pathlib import Path

import pytest

from fastscore.engine.computation import Computation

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


@pytest.fixture
def use(monkeypatch):
    """`use("polars")` or `use("loops")` chooses what computes, whatever the size of the job."""
    return lambda way: monkeypatch.setattr(Computation, "_repays_loops", lambda *_: way == "loops")


@pytest.fixture(params=["polars", "loops"])
def either_way(request, use):
    use(request.param)
