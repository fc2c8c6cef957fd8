# ruff: noqa: F811 (the imported fixtures are used as arguments)
"""What real stores do and moto does not: on Azurite, and through the gate before moto."""

import base64
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time

import polars as pl
import pytest

import fastscore as fs
from fastscore.sources import stores
from tests.batch.lakes import CARD, OTHER_CARD, expected, people
from tests.sources.s3 import s3, s3_server  # noqa: F401


@pytest.fixture(scope="module")
def azure(tmp_path_factory):
    blob = pytest.importorskip("azure.storage.blob")
    if not shutil.which("azurite-blob"):
        pytest.skip("Azurite is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    key, endpoint = base64.b64encode(b"dummy key for tests").decode(), f"http://127.0.0.1:{port}/tests"
    flags = f"--blobHost 127.0.0.1 --blobPort {port} --inMemoryPersistence"
    flags += " --silent --skipApiVersionCheck --disableTelemetry"
    environment = os.environ | {"AZURITE_ACCOUNTS": f"tests:{key}"}
    with subprocess.Popen(
        ["azurite-blob", *flags.split()], stdout=subprocess.PIPE, env=environment, text=True
    ) as server:
        try:
            assert any("successfully" in line for line in server.stdout)
            blob.BlobServiceClient(endpoint, {"account_name": "tests", "account_key": key}).create_container("lake")
            yield {"account_name": "tests", "account_key": key, "endpoint": endpoint, "allow_http": "true"}
        finally:
            server.kill()


@pytest.mark.xdist_group("azure")
@pytest.mark.parametrize("name", ["scores", "scores.csv", "scores.parquet", "scores.delta"])
def test_every_output_on_azure(azure, small_lake, name):
    fs.run(CARD, small_lake, f"az://lake/{name}", storage_options=azure)
    fs.run(OTHER_CARD, small_lake, f"az://lake/{name}", storage_options=azure, overwrite=True)
    if "csv" not in name and "parquet" not in name:
        fs.run(OTHER_CARD, small_lake / "zone=05", f"az://lake/{name}", storage_options=azure, replace_partitions=True)
    found = fs.score(CARD, f"az://lake/{name}", storage_options=azure, prefix="again_")
    assert found.sort(pl.col("id").cast(int))["score"].cast(int).to_list() == expected(people(0, 40), 100)


def test_a_copy_may_take_longer_than_other_requests(s3, small_lake, monkeypatch):
    client = stores._client
    impatient = lambda bucket, options, *rest: client(  # noqa: E731
        bucket, frozenset(({"timeout": "1s", "max_retries": "0"} | dict(options)).items()), *rest
    )
    monkeypatch.setattr(stores, "_client", impatient)  # in place of obstore's 30 seconds
    s3.server.intercept = lambda request, _: "HTTP_X_AMZ_COPY_SOURCE" in request and time.sleep(1.3)
    assert fs.run(CARD, small_lake / "zone=05/f0000.parquet", f"{s3.url}/out.csv").rows == 10


def test_a_lock_that_was_taken_but_answered_with_an_error_is_ours(s3, small_lake):
    failed = []

    def apply_but_fail(request, apply):
        if request["REQUEST_METHOD"] == "PUT" and request["PATH_INFO"].endswith("lock") and len(failed) % 2 == 0:
            apply()
            failed.append(request)
            return "500 Internal Server Error"
        if request["REQUEST_METHOD"] == "PUT" and request["PATH_INFO"].endswith("lock"):
            failed.append(request)

    s3.server.intercept = apply_but_fail
    assert fs.run(CARD, small_lake, f"{s3.url}/out").rows == 40 and len(failed) > 2


@pytest.mark.parametrize("trap", ["policy", "t.parquet/", "_logs//a.txt", "notes//a.md"])
def test_a_lake_is_read_despite(s3, out, trap):
    s3.put("lake/t.parquet/a.parquet", people(0))
    if trap == "policy":
        s3.server.refuses = lambda method, path: method == "HEAD" and "/lake/" not in path
    else:
        s3.put(f"lake/{trap}", b"" if trap.endswith("/") else b"text")
    for data in ("lake", "lake/t.parquet"):
        assert fs.score(CARD, f"{s3.url}/{data}").height == 10


def test_rows_behind_two_slashes_are_not_passed_over(s3):
    s3.put("lake/a.parquet", people(0))
    s3.put("lake//b.parquet", people(10))
    with pytest.raises(fs.DataError, match=r"lake//b.parquet has two slashes"):
        fs.score(CARD, f"{s3.url}/lake")


@pytest.mark.parametrize("name", ["out", "out.delta"])
def test_keys_that_expire_during_a_run_are_renewed(s3, tmp_path, monkeypatch, name):
    current, script = tmp_path / "key", tmp_path / "login.py"
    current.write_text("FIRST")
    login = {
        "Version": 1,
        "AccessKeyId": "KEY",
        "SecretAccessKey": "dummy",
        "SessionToken": "dummy",
        "Expiration": "AT",
    }
    script.write_text(
        "import datetime, sys; at = datetime.datetime.now(datetime.UTC) + datetime.timedelta(minutes=5)\n"
        f"print({json.dumps(login)!r}.replace('KEY', open(sys.argv[1]).read()).replace('AT', at.isoformat()))"
    )
    profile = f"p{s3.name}"
    (tmp_path / "aws-config").write_text(
        f"[profile {profile}]\ncredential_process = {sys.executable} -S {script} {current}\n"
    )
    monkeypatch.setattr(stores, "_TRUSTED_SECONDS", 0)
    options = {"profile": profile, "endpoint_url": s3.server.endpoint, "region": "us-east-1"}
    s3.put("lake/a.parquet", people(0))
    fs.run(CARD, f"{s3.url}/lake", f"{s3.url}/{name}", storage_options=options)
    access = stores.polars_access(s3.url, options)  # as at the start of a long unit

    def is_expired(request, _):
        return (
            re.search(r"Credential=(\w+)", request["HTTP_AUTHORIZATION"])[1] != current.read_text() and "403 Forbidden"
        )

    s3.server.intercept = is_expired

    def expire(done, _):
        if done:
            current.write_text("SECOND")
            time.sleep(1.1)  # the clients ask again no sooner

    fs.run(OTHER_CARD, f"{s3.url}/lake", f"{s3.url}/{name}", storage_options=options, overwrite=True, progress=expire)
    assert pl.read_parquet(f"{s3.url}/lake/a.parquet", **access).height == 10
