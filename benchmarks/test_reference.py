"""The reference job: 10 million rows, 20 items; id and score are written as Parquet. Read it with -s."""

import subprocess
import sys
from functools import partial

import polars as pl

import fastscore as fs
from benchmarks.contenders import TOOLS, decode, race, read_and_write
from benchmarks.reference import plain_polars, reference_card, scaled
from fastscore import engine
from fastscore.batch.meter import Meter
from fastscore.batch.units import Unit

CARD = reference_card()
ROUNDS = 15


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
    race(ways, ROUNDS, [CARD], lake)


def test_in_a_new_process(lake, tmp_path):
    """Start-up and compiling included. The peer's query is planned beforehand."""
    out, card, query = tmp_path / "scores.parquet", tmp_path / "card.yaml", tmp_path / "query"
    CARD.save(card)
    pl.scan_parquet(lake).select("id", plain_polars(CARD)).serialize(query)
    commands = {
        "fastscore run": ["-m", "fastscore", "run", card, lake, "-o", out, "--keep", "id"],
        "a Polars script": ["-c", f"import polars as pl; pl.LazyFrame.deserialize('{query}').sink_parquet('{out}')"],
    }
    run = partial(subprocess.run, capture_output=True, check=True)
    race({name: (partial(run, [sys.executable, *each]), out) for name, each in commands.items()}, ROUNDS, [CARD], lake)
