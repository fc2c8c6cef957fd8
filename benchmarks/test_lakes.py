"""Many small files, a run with nothing to do, and a second worker."""

import logging
import os
from pathlib import Path

import duckdb
import polars as pl
import pytest

import fastscore as fs
from benchmarks.contenders import measure
from benchmarks.reference import case_sql, copies_of, plain_polars, reference_card, scaled, write_lake

CARD = reference_card()
FILES = scaled(2_000)
ROWS_A_FILE = 5_000


@pytest.fixture(scope="module", params=["flat", "hive"])
def small_files(request, tmp_path_factory):
    """The reference job's rows in 2,000 files: in one folder, or one to a partition."""
    folder = write_lake(tmp_path_factory.mktemp(request.param), FILES * ROWS_A_FILE, FILES)
    if request.param == "hive":
        for index, path in enumerate(sorted(folder.iterdir())):
            (folder / f"day={index}").mkdir()
            path.rename(folder / f"day={index}" / path.name)
    return folder


def assert_right(out, lake):
    found = pl.scan_parquet(out).select("id", pl.col("score").cast(pl.Int64)).sort("id").collect()
    assert found.equals(pl.scan_parquet(lake).select("id", plain_polars(CARD)).sort("id").collect())


def by_fastscore(lake, out):
    fs.run(CARD, lake, out, keep=["id"])


def by_duckdb(lake, out):
    hive = any(lake.glob("day=*"))
    rows = f"SELECT id, {case_sql(CARD)} AS score{', day' * hive} FROM read_parquet('{lake}/**/*.parquet')"
    out.mkdir()
    target = f"'{out}' (FORMAT parquet, PARTITION_BY (day))" if hive else f"'{out}/all.parquet' (FORMAT parquet)"
    with duckdb.connect() as connection:
        connection.execute(f"COPY ({rows}) TO {target}")


@pytest.mark.parametrize("way", [by_fastscore, by_duckdb])
def test_small_files(benchmark, small_files, tmp_path, way):
    benchmark.group = f"small files, {small_files.name.rstrip('0123456789')}"
    measure(benchmark, way, small_files, tmp_path / "out", out=tmp_path / "out", rounds=3)
    assert_right(tmp_path / "out", small_files)


@pytest.mark.benchmark(group="incremental, nothing changed")
def test_nothing_changed(benchmark, small_files, tmp_path):
    by_fastscore(small_files, tmp_path / "out")
    summary = benchmark(fs.run, CARD, small_files, tmp_path / "out", keep=["id"], incremental=True)
    assert (summary.files_scored, summary.files_reused) == (0, FILES)


def keep_to(core):
    """Polars reads and writes on further threads, so a worker of one thread would still use more than one core."""
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), {core})


@pytest.mark.benchmark(group="one-thread workers")
@pytest.mark.parametrize("workers", [1, 2])
def test_workers(benchmark, lake, tmp_path, workers):
    """The reference lake three times over, so that the job is not mostly its start and end."""
    distributed = pytest.importorskip("distributed")
    lake = copies_of(lake, 3, tmp_path / "lake")
    with distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        env={"POLARS_MAX_THREADS": "1"},
        memory_limit=None,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        with distributed.Client(cluster) as client:
            assert set(client.run(lambda: pl.thread_pool_size()).values()) == {1}
            for core, worker in zip(os.sched_getaffinity(0), client.scheduler_info()["workers"], strict=False):
                client.run(keep_to, core, workers=[worker])
        out = tmp_path / "out"
        measure(benchmark, lambda: fs.run(CARD, lake, out, keep=["id"], cluster=cluster.scheduler_address), out=out)
    assert_right(out, lake)
