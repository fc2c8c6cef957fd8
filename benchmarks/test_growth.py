"""The usual job, and ten times its rows, items, levels or files. Each runs in a process of its own; read it with -s."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import fastscore as fs
from benchmarks.reference import copies_of, reference_card, scaled, write_lake

PROGRAM = """
import re, fastscore as fs
summary = fs.run("card.yaml", "lake", "out")
print(summary.scored, summary.seconds, re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""


def card_of(items):
    return fs.Card.from_dict({"version": 1, "name": "grown", "items": items})


def rows(folder, times):
    copies_of(write_lake(folder / "once", scaled(10_000_000)), times, folder / "lake")
    return reference_card(), times * scaled(10_000_000)


def items(folder, times):
    write_lake(folder / "lake", scaled(1_000_000))
    cards = [reference_card(seed).to_dict()["items"] for seed in range(10 * times)]
    grown = {f"{name}_{at}": item | {"column": name} for at, card in enumerate(cards) for name, item in card.items()}
    return card_of(grown), scaled(1_000_000)


def levels(folder, times):
    count, size = 10_000 * times, scaled(4_000_000)
    codes = pl.Series("code", np.random.default_rng(0).integers(0, count, size)).cast(pl.String)
    codes.to_frame().with_row_index("id").write_parquet(folder / "lake/all.parquet", mkdir=True)
    groups = [{"values": list(map(str, range(first, count, 5))), "points": first} for first in range(5)]
    return card_of({"code": {"levels": groups}}), size


def files(folder, times):
    copies_of(write_lake(folder / "once", 1000 * scaled(2000), scaled(2000)), times, folder / "lake")
    return reference_card(), times * 1000 * scaled(2000)


@pytest.mark.parametrize("times", [1, 10])
@pytest.mark.parametrize("job", [rows, items, levels, files])
def test_growth(job, times, tmp_path):
    card, expected = job(tmp_path, times)
    card.save(tmp_path / "card.yaml")
    scored, seconds, peak = subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=tmp_path, text=True).split()
    assert int(scored) == expected
    print(f"\n{times} x {job.__name__}: {float(seconds):.2f} s, peak memory {int(peak) / 1000:.0f} MB")
