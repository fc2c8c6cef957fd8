import itertools
import multiprocessing
import os
import signal

import polars as pl
import pytest

import fastscore as fs
from tests.batch import victim
from tests.batch.lakes import CARD, OTHER_CARD, contents, expected, people, put, read, write_lake

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.batch.victim", "pytest"])


def status_of(target, *args):
    process = PROCESSES.Process(target=target, args=args)
    process.start()
    process.join(60)
    process.kill()
    return process.exitcode


@pytest.fixture
def call(tmp_path):
    OTHER_CARD.save(tmp_path / "card.yaml")
    return ["run", tmp_path / "card.yaml", tmp_path / "lake", "-o"]


def names(folder):
    return sorted(path.name for path in folder.iterdir() if path.suffix != ".json")


@pytest.mark.parametrize(
    ("name", "flag", "number", "stride"),
    [
        ("out", "--overwrite", signal.SIGKILL, 1),
        ("out", "--incremental", signal.SIGKILL, 1),
        ("out.parquet", "--overwrite", signal.SIGKILL, 2),
        ("out", "--overwrite", signal.SIGTERM, 1),
        ("out", "--overwrite", signal.SIGINT, 3),
        ("out.csv", "--overwrite", signal.SIGTERM, 1),
    ],
)
def test_a_signal_at_any_step_leaves_the_old_output_or_the_new(tmp_path, call, name, flag, number, stride):
    lake, out = write_lake(tmp_path / "lake", files=1), tmp_path / name
    card = OTHER_CARD if flag == "--incremental" else CARD
    new = expected(pl.concat([people(0), people(50)]), 100)
    seen = set()
    for step in itertools.count(0, stride):
        put(lake / "zone=06/f0000.parquet", people(10))
        fs.run(card, lake, out, overwrite=True)
        assert names(tmp_path) == ["card.yaml", "lake", name]  # the last victim's staging is gone
        old = read(out)["score"].to_list()
        put(lake / "zone=06/f0000.parquet", people(50))
        status = status_of(victim.signalled_at_step, [*call, out, flag], str(tmp_path), number, step)
        found = read(out)["score"].to_list()
        assert found in ([old, new] if status else [new])
        if number != signal.SIGKILL:
            assert names(tmp_path) == ["card.yaml", "lake", name]
        if not status:
            break
        assert status == (-number if number == signal.SIGKILL else 128 + number)
        seen.add(found == new)
    assert seen == ({False, True} if number == signal.SIGKILL else {False})  # a status of 143 means that OUT is old


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_in_mid_write(tmp_path, call, out, number):
    path = put(tmp_path / "lake/a.parquet", people(0))
    fs.run(CARD, tmp_path / "lake", out)
    before = contents(out)
    put(path, pl.select(id=pl.int_range(3_000_000), age=pl.int_range(3_000_000) % 90, home=pl.lit("own")))
    assert status_of(victim.signalled_while_writing, [*call, out, "--overwrite"], tmp_path / ".out.fastscore", number)
    assert contents(out) == before
    assert (tmp_path / ".out.fastscore").exists() == (number == signal.SIGKILL)


@pytest.mark.parametrize("files", [1, 2])
def test_a_full_disk(tmp_path, call, out, files):
    fs.run(CARD, write_lake(tmp_path / "lake", ["a"], files, rows=3000), out)
    before = contents(tmp_path)
    assert status_of(victim.with_room_for, [*call, out, "--overwrite"], 2000) == 1
    assert contents(tmp_path) == before


def test_a_full_disk_under_a_workbook(tmp_path, call, monkeypatch):
    write_lake(tmp_path / "lake", ["a"], 1, rows=3000)
    (tmp_path / "scratch").mkdir()
    before = contents(tmp_path)
    for room in (2000, 400_000, 640_000):
        assert status_of(victim.with_room_for, [*call, tmp_path / "out.xlsx"], room, tmp_path / "scratch") == 1
        assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["out", "out.parquet", "out.csv", "out.xlsx", "out.delta"])
def test_all_is_on_the_disk_before_the_publish(small_lake, tmp_path, name, monkeypatch):
    flushed, at_publish, fsync = [], set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (flushed.append(os.fstat(file).st_ino), fsync(file)))
    out = tmp_path / name
    fs.run(CARD, small_lake, out, on_publish=lambda: at_publish.update(flushed))
    paths = [out, *out.rglob("*")]
    assert {path.stat().st_ino for path in paths if "_delta_log" not in path.parts} <= at_publish
    assert {path.stat().st_ino for path in paths} <= set(flushed)
    assert flushed[-1] == tmp_path.stat().st_ino


@pytest.mark.parametrize(("name", "mode"), [("out", 0o700), ("out.csv", 0o600), ("out.delta", 0o700)])
def test_staging_is_as_private_as_out(small_lake, tmp_path, name, mode):
    out, modes = tmp_path / name, []
    fs.run(CARD, small_lake, out)
    out.chmod(mode)
    home = tmp_path / f".{name}.fastscore"
    fs.run(CARD, small_lake, out, overwrite=True, progress=lambda *_: modes.append(home.stat().st_mode & 0o777))
    assert set(modes) == {0o700}
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob(f"*{name}*")} == {mode}


def test_a_second_run_on_one_out_is_turned_away(small_lake, out):
    def second_run(done, whole):
        with pytest.raises(fs.DataError, match="Another run is writing"):
            fs.run(OTHER_CARD, small_lake, out, overwrite=True)

    fs.run(CARD, small_lake, out, progress=second_run)
    assert read(out)["score"].to_list() == expected(people(0, 40))
