"""A clean large CSV through fastscore's reader, beside the same work on a bare `scan_csv`."""

import polars as pl
import pytest

import fastscore as fs
from benchmarks.contenders import measure
from benchmarks.reference import plain_polars, reference_card, reference_frame, scaled

CARD = reference_card()
SHAPES = {"plain": {}, "quoted, CRLF": {"quote_style": "non_numeric", "line_terminator": "\r\n"}}


def with_reader(path, out):
    fs.score(CARD, path, keep=["id"]).lazy().sink_parquet(out)


def with_run(path, out):
    fs.run(CARD, path, out, keep=["id"], overwrite=True)


def engine_on_scan_csv(path, out):
    fs.score(CARD, pl.scan_csv(path), keep=["id"]).sink_parquet(out)


def plain_polars_on_scan_csv(path, out):
    pl.scan_csv(path).select("id", plain_polars(CARD)).sink_parquet(out)


@pytest.fixture(scope="module", params=SHAPES)
def table(request, tmp_path_factory):
    frame = reference_frame(scaled(2_000_000))
    path = tmp_path_factory.mktemp("csv") / "applicants.csv"
    frame.write_csv(path, **SHAPES[request.param])
    return request.param, path, frame.select(plain_polars(CARD)).to_series()


@pytest.mark.parametrize("way", [with_reader, with_run, engine_on_scan_csv, plain_polars_on_scan_csv])
def test_csv(benchmark, table, way, tmp_path):
    shape, path, expected = table
    benchmark.group = f"CSV, {shape}"
    out = tmp_path / "scores.parquet"
    measure(benchmark, way, path, out, out=out, rounds=7)
    assert pl.read_parquet(out)["score"].equals(expected)


WHOLE = {
    "fastscore": lambda path, out: fs.run(CARD, path, out),
    "plain Polars": lambda path, out: pl.scan_csv(path).with_columns(plain_polars(CARD)).sink_csv(out),
}


@pytest.mark.parametrize("tool", WHOLE)
def test_all_columns_to_csv(benchmark, table, tool, tmp_path):
    shape, path, expected = table
    benchmark.group = f"CSV to CSV, {shape}"
    out = tmp_path / "scores.csv"
    measure(benchmark, WHOLE[tool], path, out, out=out, rounds=3)
    assert pl.read_csv(out, columns=["score"])["score"].equals(expected)
