import logging
import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest

import fastscore as fs
from tests.batch.lakes import CARD, RULES, people, put, read, record_of
from tests.cli.running import fastscore

UNSCORED = [3, 10, 17, 24, 31, 38]


@pytest.mark.parametrize("name", ["out", "out.parquet", "out.csv"])
@pytest.mark.parametrize("other", ["rejects", "rejects.csv", "rejects.parquet"])
def test_each_row_is_in_one_of_the_two(small_lake, tmp_path, name, other):
    for _ in range(2):
        fs.run(CARD, small_lake, tmp_path / name, keep=["id"], rejects=tmp_path / other, overwrite=True)
    assert read(tmp_path / other).select("id", "home").equals(people(0, 40)[UNSCORED].select("id", "home"))
    assert read(tmp_path / name)["id"].to_list() == [id for id in range(40) if id not in UNSCORED]


def test_rejects_keep_up_with_an_incremental_run(small_lake, out, tmp_path):
    fs.run(CARD, small_lake, out, rejects=tmp_path / "rejects", incremental=True)
    put(small_lake / "zone=05/f0000.parquet", people(0).fill_null(1))
    put(small_lake / "zone=07/a.parquet", people(40))
    summary = fs.run(CARD, small_lake, out, rejects=tmp_path / "rejects", incremental=True)
    assert (summary.files_scored, summary.rows, summary.rejected) == (2, 44, 6)
    assert read(tmp_path / "rejects")["id"].to_list() == [*UNSCORED[1:], 45]


@pytest.mark.parametrize("other", ["rejects", "rejects.csv"])
def test_no_rejects_make_an_empty_table(out, tmp_path, other):
    fs.run(CARD, people(0, 3), out, rejects=tmp_path / other)
    assert read(tmp_path / other).shape == (0, 6)


def test_a_gate_counts_rejected_rows_and_shows_where_they_are(out, tmp_path):
    path = put(tmp_path / "a.parquet", pl.DataFrame({"age": [1, 500, 2, 500], "home": "own"}))
    with pytest.raises(fs.GateError, match=r"a.parquet: first in row 2, 4"):
        fs.run(CARD, path, out, rejects=tmp_path / "rejects")
    assert [each.name for each in tmp_path.iterdir()] == ["a.parquet"]


def test_a_stamp_leads_from_a_row_to_its_card(small_lake, out):
    before, summary = datetime.now(UTC), fs.run(CARD, small_lake, out, stamp=True)
    ((card_hash, run_id, time),) = read(out).select("card_hash", "run_id", "scored_at").unique().rows()
    assert (card_hash, run_id) == (CARD.rules_hash, summary.run_id) and before <= time <= datetime.now(UTC)
    assert (record_of(out)["run_id"], record_of(out)["card_data"]) == (run_id, [RULES])


def test_a_run_logs_its_steps(small_lake, out, caplog):
    with caplog.at_level(logging.INFO, "fastscore"):
        fs.run(CARD, small_lake, out)
    assert "scoring 4 of 4 files" in caplog.text and "40 rows" in caplog.text


@pytest.mark.parametrize(
    ("flags", "code", "status"),
    [
        ([], 0, "ok"),
        (["--keep", "no"], 1, "failed"),
        (["--no-such"], 2, "refused"),
        (["--max-missing", "0"], 3, "stopped"),
    ],
)
def test_json_always_has_a_status(small_lake, out, tmp_path, flags, code, status):
    CARD.save(tmp_path / "card.yaml")
    outcome = fastscore("run", tmp_path / "card.yaml", small_lake, "-o", out, "--json", *flags)
    found = outcome._replace(status=0).json
    assert (outcome.status, found["status"], "error" in found) == (code, status, bool(code))


def test_threads_and_no_fcntl(tmp_path):
    code = """
import sys
from fastscore.cli.app import invoke
import subprocess, shutil, tempfile
sys.modules["fcntl"] = None
import fastscore
try:
    invoke(["init", "qsofa", "--threads", "1", "-o", "card.yaml"])
finally:
    import polars
    fastscore.run("card.yaml", polars.DataFrame(dict.fromkeys(fastscore.load("card.yaml").columns, [])), "out")
    print(polars.thread_pool_size(), "qsofa" in fastscore.to_text(fastscore.load("card.yaml")))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()[-2:] == ["1", "True"]
