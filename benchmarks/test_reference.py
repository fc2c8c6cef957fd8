"""The reference job: 10 million rows, 20 items; id and score are written as Parquet."""

import polars as pl
import pytest

import fastscore as fs
from benchmarks.contenders import TOOLS, assert_same_scores, decode, measure, read_and_write
from benchmarks.reference import reference_card, scaled
from fastscore import engine
from fastscore.batch.meter import Meter
from fastscore.batch.units import Unit

CARD = reference_card()
pytestmark = pytest.mark.benchmark(group="reference job")


@pytest.mark.parametrize("tool", TOOLS)
def test_score(benchmark, lake, tmp_path, tool):
    out = tmp_path / "scores.parquet"
    measure(benchmark, TOOLS[tool], [CARD], lake, out, ["id"], out=out, rounds=7)
    assert_same_scores([CARD], lake, out)


def test_to_a_directory(benchmark, lake, tmp_path):
    out = tmp_path / "scores"
    measure(benchmark, TOOLS["fastscore"], [CARD], lake, out, ["id"], out=out, rounds=7)
    assert_same_scores([CARD], lake, out)


def test_without_the_batch_job(benchmark, lake, tmp_path):
    """The same query, counts and file, with no listing, footers, lock, staging, row check or record."""
    out = tmp_path / "scores.parquet"

    def query():
        scored = engine.scored([CARD], pl.scan_parquet(lake), engine.Extras(), ["id"])
        rows = Meter(scored, Unit((), shared=True)).rows.drop(scored.flags)
        rows.sink_parquet(out, compression="snappy", row_group_size=500_000)

    measure(benchmark, query, out=out, rounds=7)
    assert_same_scores([CARD], lake, out)


def test_read_and_write_only(benchmark, lake, tmp_path):
    out = tmp_path / "scores.parquet"
    measure(benchmark, read_and_write([CARD], lake, out, ["id"]), out=out, rounds=7)
    assert_same_scores([CARD], lake, out)


def test_decode_only(benchmark, lake):
    assert benchmark.pedantic(decode, ([CARD], lake, ["id"]), rounds=7, warmup_rounds=1) == scaled(10_000_000)


def test_four_reasons(benchmark, lake, tmp_path):
    out = tmp_path / "scores.parquet"
    measure(benchmark, lambda: fs.run(CARD, lake, out, keep=["id"], reasons=4), out=out, rounds=7)
    assert_same_scores([CARD], lake, out)
    assert pl.read_parquet(out, columns=["reason_4"])["reason_4"].drop_nulls().is_in(list(CARD.items)).all()
