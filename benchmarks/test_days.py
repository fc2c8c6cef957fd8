"""Replacing one day of a table of 1,000, against scoring that day to a new folder. Read it with -s."""

import os
import subprocess
import sys
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import polars as pl
import pytest

import fastscore as fs
from benchmarks.contenders import race
from benchmarks.loans import loans, loans_card, write_loans
from benchmarks.reference import scaled

FASTSCORE = Path(sys.executable).with_name("fastscore")


@pytest.mark.parametrize("rows", [100_000, 10_000_000])
def test_one_day(rows, tmp_path, monkeypatch):
    from pyiceberg import catalog
    from pyiceberg.utils.config import Config

    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__URI", f"sqlite:///{tmp_path}/catalog.db")
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__WAREHOUSE", (tmp_path / "warehouse").as_uri())
    monkeypatch.setattr(catalog, "_ENV_CONFIG", Config())
    catalog.load_catalog("lake").create_namespace("risk")
    card, day = tmp_path / "card.yaml", write_loans(tmp_path / "lake/day=2026-01-01", scaled(rows))
    loans_card().save(card)
    days = loans(1000).with_columns(day=pl.Series([date(2024, 6, 1) + timedelta(n) for n in range(1000)]))
    run = partial(subprocess.run, capture_output=True, check=True, env=os.environ)
    ways = {"a new folder": (partial(run, [FASTSCORE, "run", card, day, "-o", tmp_path / "new"]), tmp_path / "new")}
    tables = {
        "folder": tmp_path / "scores",
        "Delta": tmp_path / "scores.delta",
        "Iceberg": "iceberg://lake/risk.scores",
    }
    for name, out in tables.items():
        fs.run(card, days, out, partition_by=["day"], max_shrink=1)
        ways[name] = partial(run, [FASTSCORE, "run", card, day, "-o", out, "--replace-partitions"]), None
    race(ways, 4, [loans_card()], day)
