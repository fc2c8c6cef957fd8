import json
import shutil
from functools import partial

import pytest

from tests.exchange import engines


@pytest.fixture(scope="session")
def postgres():
    with engines.postgres_server() as connection:
        yield connection


@pytest.fixture
def engine(request, dialect):
    run = getattr(engines, f"run_{dialect}")
    return partial(run, request.getfixturevalue(dialect)) if dialect in ("postgres", "spark") else run


@pytest.fixture(scope="session")
def pypmml():
    """Scores a frame with a PMML text in pmml4s, an independent evaluator."""
    package = pytest.importorskip("pypmml")
    if not shutil.which("java"):
        pytest.skip("Java is not installed")

    package.PMMLContext.getOrCreate(gateway="py4j", java_opts=["-XX:TieredStopAtLevel=1"])

    def score(text, frame):
        model = package.Model.fromString(text)
        # JSON has no NaN or infinity, so those go as text, as they would from a CSV file.
        # A null is left out, because pypmml reads JSON's null as false in a Boolean field.
        rows = [{name: value for name, value in row.items() if value is not None} for row in frame.to_dicts()]
        records = json.loads(json.dumps(rows, default=float), parse_constant=str)
        return json.loads(model.predict(json.dumps(records)))

    yield score
    package.PMMLContext.shutdown()
