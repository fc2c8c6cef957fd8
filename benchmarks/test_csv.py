"""CSV as whole processes, beside a plain Polars script and DuckDB."""

import subprocess
import sys

import polars as pl
import pytest

from benchmarks.contenders import race
from benchmarks.loans import loans, loans_card
from benchmarks.reference import case_sql, plain_polars, scaled

CARD = loans_card()


def process(*arguments):
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def compare(folder, frame, source, suffix, options, peer):
    CARD.save(folder / "card.yaml")
    ours, theirs = folder / f"ours.{suffix}", folder / f"theirs.{suffix}"
    ways = {
        "fastscore": (process("-m", "fastscore", "run", folder / "card.yaml", source, "-o", ours, *options), ours),
        "peer": (process("-c", peer, theirs), theirs),
    }
    race(ways, 3, [CARD], source, unchecked=ways)
    for out in (ours, theirs):
        found = (pl.scan_csv if suffix == "csv" else pl.scan_parquet)(out).select("id", "score").cast(pl.Float64)
        assert found.sort("id").collect().equals(frame.select("id", plain_polars(CARD)).cast(pl.Float64))


@pytest.mark.parametrize("suffix", ["parquet", "csv"], ids=["id and score", "all columns to CSV"])
def test_large_file(tmp_path, suffix):
    (frame := loans(scaled(4_000_000))).write_csv(source := tmp_path / "loans.csv")
    keep, options, sink = pl.all(), [], "sink_csv(sys.argv[1])"
    if suffix == "parquet":
        keep, options, sink = "id", ["--keep", "id"], "sink_parquet(sys.argv[1], compression='snappy')"
    pl.scan_csv(source).select(keep, plain_polars(CARD)).serialize(plan := tmp_path / "plan")
    peer = f"import sys, polars; polars.LazyFrame.deserialize({str(plan)!r}).{sink}"
    compare(tmp_path, frame, source, suffix, options, peer)


def test_small_files(tmp_path):
    (source := tmp_path / "loans").mkdir()
    for number, rows in enumerate((frame := loans(scaled(50_000))).iter_slices(50)):
        rows.write_csv(source / f"{number:04}.csv")
    query = f"SELECT *, {case_sql(CARD)} AS score FROM '{source}/*.csv'"
    peer = f"import sys, duckdb; duckdb.sql({query!r}).write_parquet(sys.argv[1])"
    compare(tmp_path, frame, source, "parquet", [], peer)
