# ruff: noqa: F811 (the imported fixtures are used as arguments)
import io
import json
import os
import signal
import subprocess
import sys
from datetime import timedelta

import polars as pl
import pyarrow.parquet as pq
import pytest

import fastscore as fs
from tests.batch.lakes import CARD, OTHER_CARD, expected, people, put, write_lake
from tests.sources.s3 import KEY_ID, SECRET, s3, s3_server  # noqa: F401

pytest.importorskip("obstore")

from fastscore.batch.destinations import lease, prefix
from fastscore.batch.destinations.bucket import Bucket

OLD, NEW = expected(people(0, 20)), expected(people(0, 20), 100)


@pytest.fixture
def run(s3, tmp_path):
    write_lake(tmp_path / "lake", files=1)
    return lambda card=CARD, out="out", **options: fs.run(
        card, tmp_path / "lake", f"{s3.url}/{out}", storage_options=s3.options, **options
    )


def versions(s3):
    """The scores in OUT, apart for the old card and the new."""
    parts = [pl.read_parquet(content) for key, content in s3.contents("out/").items() if "/part-" in key]
    return [
        [score for part in parts if (part["score"].max() > 100) == new for score in part["score"]]
        for new in (False, True)
    ]


def test_from_bucket_to_bucket(s3):
    s3.put("lake/zone=05/a.parquet", people(0))
    s3.put("lake/zone=a%20b/a.parquet", people(10))
    fs.run(CARD, f"{s3.url}/lake", f"{s3.url}/out/", storage_options=s3.options)
    found = pl.read_parquet(
        f"{s3.url}/out/", hive_schema={"zone": pl.String}, storage_options=s3.options, credential_provider=None
    )
    assert found["score"].to_list() == OLD
    assert found["zone"].to_list() == ["05"] * 10 + ["a b"] * 10
    assert not s3.contents(".")
    assert not any(secret.encode() in content for content in s3.contents().values() for secret in (SECRET, KEY_ID))


def test_other_readers_take_the_same_objects(s3, run, tmp_path):
    duckdb = pytest.importorskip("duckdb")
    run()
    for key, content in s3.contents().items():
        (tmp_path / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / key).write_bytes(content)
    assert pq.read_table(tmp_path / "out")["score"].to_pylist() == OLD
    assert [score for (score,) in duckdb.connect().read_parquet(str(tmp_path / "out"))["score"].fetchall()] == OLD


def test_one_file(s3, run):
    run(out="out.parquet")
    run(out="out.csv")
    files = s3.contents()
    assert list(files) == [".out.csv.fastscore.json", "out.csv", "out.parquet"]
    assert pl.read_parquet(files["out.parquet"])["score"].to_list() == OLD
    assert pl.read_csv(files["out.csv"])["score"].to_list() == OLD
    assert json.loads(pl.read_parquet_metadata(io.BytesIO(files["out.parquet"]))["fastscore"])["cards"]
    with pytest.raises(fs.UsageError, match="--overwrite"):
        run(out="out.csv")


def test_a_part_too_large_to_copy_is_uploaded(s3, run, monkeypatch):
    monkeypatch.setattr(prefix, "LARGEST_COPY", 1)
    run()
    assert versions(s3) == [OLD, []]


@pytest.mark.parametrize(("name", "message"), [("theirs.parquet", "did not write"), ("_delta_log/0.json", "--delta")])
def test_what_others_wrote_is_never_replaced(s3, run, name, message):
    s3.put(f"out/{name}", b"theirs")
    with pytest.raises(fs.UsageError, match=message):
        run(overwrite=True)
    assert s3.contents() == {f"out/{name}": b"theirs"}


def test_a_whole_bucket_is_no_out(run):
    with pytest.raises(fs.UsageError, match="Name a folder"):
        run(out="")


def test_incremental(s3, run, tmp_path):
    run(incremental=True)
    before = s3.contents()
    assert run(incremental=True).files_scored == 0
    assert s3.contents() == before
    put(tmp_path / "lake" / "zone=05" / "a.parquet", people(50))
    assert run(incremental=True).files_scored == 1
    assert versions(s3) == [expected(people(50)) + OLD, []]
    assert s3.contents("out/zone=06").items() <= before.items()
    (tmp_path / "lake" / "zone=05" / "f0000.parquet").unlink()
    assert run(incremental=True).files_scored == 0
    assert versions(s3) == [expected(people(50)) + OLD[10:], []]


@pytest.mark.parametrize("refused", ["/work/", "/out/zone=06/"])
def test_a_refused_upload_changes_nothing(s3, run, refused):
    run()
    before = s3.contents()
    s3.server.refuses = lambda method, path: method == "PUT" and refused in path.replace("%3D", "=")
    with pytest.raises(fs.DataError, match="written") as caught:
        run(OTHER_CARD, overwrite=True)
    assert SECRET not in str(caught.value)
    assert s3.contents() == before


def test_a_run_cut_off_at_any_write_loses_nothing(s3, run, monkeypatch):
    monkeypatch.setattr(lease, "LAPSES_AFTER", timedelta(seconds=-60))
    run()
    start = s3.contents()
    outcomes = set()
    for allowed in range(100):
        s3.restore(start)
        s3.server.requests.clear()
        s3.server.refuses = lambda *_, allowed=allowed: (
            sum(method in ("PUT", "POST", "DELETE") for method, _ in s3.server.requests) > allowed
        )
        try:
            finished = bool(run(OTHER_CARD, overwrite=True))
        except fs.DataError:
            finished = False
        s3.server.refuses = lambda *_: False
        old, new = versions(s3)
        assert old == OLD or new == NEW
        assert not (old and new and s3.contents("out/_SUCCESS"))
        with pytest.raises(fs.UsageError, match="exists"):  # even a run that is refused mends OUT
            run()
        assert versions(s3) in ([OLD, []], [[], NEW])
        assert s3.contents("out/_SUCCESS")
        assert not s3.contents(".out.fastscore/journal")
        outcomes.add(bool(versions(s3)[1]))
        if finished:
            break
    assert outcomes == {False, True}


def test_a_killed_run_is_taken_over_and_resumed(s3, run, tmp_path):
    code = "import sys, fastscore as fs; fs.run(*sys.argv[1:], incremental=True)"
    CARD.save(tmp_path / "card.yaml")

    def kill(method, path):
        if doomed := method == "PUT" and "part-" in path:
            os.kill(victim.pid, signal.SIGKILL)
        return doomed

    s3.server.refuses = kill
    victim = subprocess.Popen([sys.executable, "-c", code, tmp_path / "card.yaml", tmp_path / "lake", f"{s3.url}/out"])
    assert victim.wait(60) == -signal.SIGKILL
    s3.server.refuses = lambda *_: False
    assert run(incremental=True).files_reused == 2
    assert versions(s3) == [OLD, []]
    assert not s3.contents(".")


def test_two_runs_exclude_each_other(s3, run, monkeypatch):
    first = Bucket(f"{s3.url}/out", s3.options)
    first.open()
    with pytest.raises(fs.DataError, match="Another run"):
        run()
    monkeypatch.setattr(lease, "LAPSES_AFTER", timedelta(seconds=-60))
    second = Bucket(f"{s3.url}/out", s3.options)
    second.open()
    second.note("mine")
    with pytest.raises(fs.DataError, match="Another run"):
        first.commit(None, None)
    first.close(keep_work=False)
    assert second.resume() == ["mine"]
    second.close(keep_work=False)
