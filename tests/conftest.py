import os
from pathlib import Path

import pytest

from fastscore.engine.computation import Computation
from fastscore.errors import FastscoreError

SHARED = Path(__file__).resolve().parents[2] / "shared"
NO_SHARED = "../shared is absent"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and worked cases, which lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip(NO_SHARED)
    return SHARED


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from tests.exchange.engines import spark_session

    with spark_session(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture
def catalog(tmp_path, monkeypatch):
    """A SQL catalog named lake, with the namespace risk, as pyiceberg's environment variables describe it."""
    catalogs = pytest.importorskip("pyiceberg.catalog")
    from pyiceberg.utils.config import Config

    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__URI", f"sqlite:///{tmp_path}/catalog.db")
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__WAREHOUSE", (tmp_path / "warehouse").as_uri())
    monkeypatch.setattr(catalogs, "_ENV_CONFIG", Config())  # it reads them once, when it is imported
    found = catalogs.load_catalog("lake")
    found.create_namespace("risk")
    return found


@pytest.fixture(autouse=True)
def flags_in_messages(monkeypatch):
    """Tests quote messages as they are written. test_python.py checks how they read in Python."""
    monkeypatch.setattr(FastscoreError, "names_flags", True)


@pytest.fixture
def use(monkeypatch):
    """`use("polars")` or `use("loops")` chooses what computes, whatever the size of the job."""
    return lambda way: monkeypatch.setattr(Computation, "_repays_loops", lambda *_: way == "loops")


@pytest.fixture(params=["polars", "loops"])
def either_way(request, use):
    use(request.param)


def _strictly(report):
    """CI installs every peer and server, so a skip there means that a test has silently stopped running."""
    if os.environ.get("CI") and report.skipped and NO_SHARED not in str(report.longrepr):
        report.outcome, report.longrepr = "failed", f"Unexpected skip: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _strictly((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _strictly((yield))
