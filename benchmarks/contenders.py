"""The same job done by each tool: score the Parquet files of a folder, and write Parquet with Snappy."""

import os
import random
import shutil
from statistics import median
from time import perf_counter
from unittest.mock import patch

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastscore as fs
from benchmarks.reference import case_sql, plain_polars
from fastscore.engine.computation import Computation


def _name(card, cards):
    return "score" if len(cards) == 1 else f"{card.name}_score"


def _select(cards, keep):
    return ", ".join([*(keep or ["*"]), *(f"{case_sql(card)} AS {_name(card, cards)}" for card in cards)])


def with_fastscore(cards, lake, out, keep):
    fs.run(cards, lake, out, keep=keep, overwrite=True)


def without_loops(cards, lake, out, keep):
    with patch.object(Computation, "_repays_loops", lambda *_: False):
        with_fastscore(cards, lake, out, keep)


def with_polars(cards, lake, out, keep):
    scores = [plain_polars(card).alias(_name(card, cards)) for card in cards]
    pl.scan_parquet(lake / "*.parquet").select(*(keep or [pl.all()]), *scores).sink_parquet(out, compression="snappy")


def with_duckdb(cards, lake, out, keep):
    with duckdb.connect() as database:
        database.execute(f"COPY (SELECT {_select(cards, keep)} FROM '{lake}/*.parquet') TO '{out}'")


def with_clickhouse(cards, lake, out, keep):
    rows = f"SELECT {_select(cards, keep)} FROM file('{lake}/*.parquet')"
    settings = "engine_file_truncate_on_insert = 1, output_format_parquet_compression_method = 'snappy'"
    query = f"INSERT INTO FUNCTION file('{out}', Parquet) {rows} SETTINGS {settings}"
    pytest.importorskip("chdb").query(query)


def decode(cards, lake, keep):
    """The floor: read the columns, and do nothing with them."""
    rows = pl.scan_parquet(lake / "*.parquet")
    if keep:
        rows = rows.select(*keep, *{name for card in cards for name in card.columns})
    return sum(batch.height for batch in rows.collect_batches())


def clear(*outputs):
    """Removing the last round's output is no part of any tool's job."""
    for out in outputs:
        shutil.rmtree(out) if out.is_dir() else out.unlink(missing_ok=True)


def measure(benchmark, work, *arguments, out, rounds=5):
    return benchmark.pedantic(lambda: work(*arguments), setup=lambda: clear(out), rounds=rounds, warmup_rounds=1)


def race(ways, rounds, cards, lake, keep=("id",), unchecked=()):
    """`ways` are each some work and its output. They take turns in a changing order, since a machine's speed drifts."""
    times = {name: [] for name in ways}
    for turn in range(rounds):
        for name, (work, out) in random.Random(turn).sample(list(ways.items()), len(ways)):
            if sum(times[name]) > 25:
                continue
            clear(*filter(None, [out]))
            os.sync()  # or this one would wait for the disk to take another's output
            started = perf_counter()
            work()
            times[name].append(perf_counter() - started)
            if out and not turn and name not in unchecked:
                assert_same_scores(cards, lake, out, keep)
    for name, seconds in times.items():
        print(f"\n{name:22} best {min(seconds):.4f} s, median {median(seconds):.4f} s", end="")


TOOLS = {
    "fastscore": with_fastscore,
    "no loops": without_loops,
    "polars": with_polars,
    "duckdb": with_duckdb,
    "clickhouse": with_clickhouse,
}


def assert_same_scores(cards, lake, out, keep=("id",)):
    """Every tool's output is held against plain Polars, in any order. `keep=None` compares all the input's columns."""
    scores = {_name(card, cards): plain_polars(card) for card in cards}
    expected = pl.scan_parquet(lake / "*.parquet").select(*(keep or [pl.all()]), **scores)
    schema = expected.collect_schema()
    found = pl.scan_parquet(out).select(schema.names()).cast(schema)
    if any(schema[name] == pl.Float64 for name in scores):
        assert_frame_equal(found.sort("id"), expected.sort("id"), rel_tol=1e-12, abs_tol=1e-9)
    else:
        digest = [pl.len(), ((pl.all().hash() ^ pl.col("id").hash(1)) % 2**32).sum()]
        assert (
            found.select(*digest)
            .collect(engine="streaming")
            .equals(expected.select(*digest).collect(engine="streaming"))
        )
