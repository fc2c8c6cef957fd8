"""The reference jobs, as users type them and in a warm process. Read it with -s."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import fastscore as fs
from benchmarks.contenders import TOOLS, decode, race
from benchmarks.loans import loans_card, write_loans
from benchmarks.reference import copies_of, plain_polars, scaled

CARD = loans_card()
FASTSCORE = Path(sys.executable).with_name("fastscore")
# name: (millions of rows, columns, those kept)
JOBS = {
    "10M, 21 columns": (10, 21, None),
    "100M, 21 columns": (100, 21, None),
    "10M, 100 columns": (10, 100, None),
    "10M, id only": (10, 21, ["id"]),
    "100M, id only": (100, 21, ["id"]),
}


def process(*command, **environment):
    return partial(subprocess.run, command, capture_output=True, check=True, env=os.environ | environment)


def copy_to_disk(lake, folder):
    copy = shutil.copytree(lake, folder / "copy")
    os.sync()
    shutil.rmtree(copy)


@pytest.mark.parametrize("job", JOBS)
def test_reference_job(job, tmp_path):
    millions, width, keep = JOBS[job]
    lake = copies_of(write_loans(tmp_path / "once", scaled(10_000_000), width), millions // 10, tmp_path / "lake")
    card, query, file, folder = (tmp_path / name for name in ("card.yaml", "query", "scores.parquet", "scores"))
    CARD.save(card)
    # The script's query is planned beforehand, which favours it.
    pl.scan_parquet(lake).select(*(keep or [pl.all()]), plain_polars(CARD)).serialize(query)
    script = f"import polars as pl; pl.LazyFrame.deserialize('{query}').sink_parquet('{file}', compression='snappy')"
    command = [FASTSCORE, "run", card, lake, "-o", folder, *(["--keep", *keep] if keep else [])]
    ways = {
        "fastscore run": (process(*command), folder),
        "with an empty cache": (process(*command, NUMBA_CACHE_DIR=str(tmp_path / "cache")), folder),
        "a Polars script": (process(sys.executable, "-c", script), file),
        "fs.run, warm": (partial(fs.run, CARD, lake, folder, keep=keep), folder),
        "Polars, warm": (partial(TOOLS["polars"], [CARD], lake, file, keep), file),
        "decode what is scored": (partial(decode, [CARD], lake, ["id"]), None),
        "copy the files": (partial(copy_to_disk, lake, tmp_path), None),
    }
    if (millions, width) == (10, 21):
        ways |= {
            f"{name}, warm": (partial(TOOLS[name], [CARD], lake, file, keep), file) for name in ("duckdb", "clickhouse")
        }
    twins = ["with an empty cache", "fs.run, warm", "a Polars script", "Polars, warm"] if millions * width > 300 else []
    print(f"\n\n{job}", end="")
    race(ways, 7 if millions * width < 300 else 2, [CARD], lake, keep, unchecked=twins)
    shutil.rmtree(tmp_path)
