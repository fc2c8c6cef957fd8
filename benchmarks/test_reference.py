"""The reference job: 10 million rows, 20 items; id and score are written as Parquet. Read it with -s.

The ways take turns in a changing order, since this job's ratios are finer than a machine's drift.
"""

import random
from functools import partial
from statistics import median
from time import perf_counter

import polars as pl

import fastscore as fs
from benchmarks.contenders import TOOLS, assert_same_scores, clear, decode, read_and_write
from benchmarks.reference import reference_card, scaled
from fastscore import engine
from fastscore.batch.meter import Meter
from fastscore.batch.units import Unit

CARD = reference_card()
ROUNDS = 11


def query_alone(lake, out):
    """The same query, counts and file, with no listing, footers, lock, staging, row check or record."""
    scored = engine.scored(
        [CARD], pl.scan_parquet(lake), engine.Extras(), ["id"], work=engine.Workload(scaled(10_000_000))
    )
    rows = scored.rows(Meter(Unit((), shared=True)).count)
    rows.sink_parquet(out, compression="snappy", row_group_size=250_000)


def test_reference_job(lake, tmp_path):
    file, folder = tmp_path / "scores.parquet", tmp_path / "scores"
    ways = {name: (partial(tool, [CARD], lake, file, ["id"]), file) for name, tool in TOOLS.items()} | {
        "to a directory": (partial(fs.run, CARD, lake, folder, keep=["id"]), folder),
        "four reasons": (partial(fs.run, CARD, lake, file, keep=["id"], reasons=4), file),
        "the query alone": (partial(query_alone, lake, file), file),
        "read and write": (read_and_write([CARD], lake, file, ["id"]), file),
        "decode": (partial(decode, [CARD], lake, ["id"]), None),
    }
    times = {name: [] for name in ways}
    for turn in range(ROUNDS):
        for name, (work, out) in random.Random(turn).sample(list(ways.items()), len(ways)):
            clear(file, folder)
            started = perf_counter()
            work()
            times[name].append(perf_counter() - started)
            if out and not turn:
                assert_same_scores([CARD], lake, out)
    for name, seconds in times.items():
        print(f"\n{name:16} best {min(seconds):.3f} s, median {median(seconds):.3f} s", end="")
