"""Each kernel beside a plain twin, and how kernels are compiled."""

import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from fastscore.fitting.cuts import buckets, cells
from fastscore.fitting.cuts.histogram import Histogram
from fastscore.fitting.data.outcome import Outcome
from tests.fitting.plain_search import SHAPES


def tallied(shape, rows, signal):
    rng = np.random.default_rng(0)
    z = rng.normal(size=rows)
    x, y = SHAPES[shape](z, rng), signal * z + rng.normal(size=rows)
    return x, y - y.mean(), Histogram(pl.Series(x), Outcome("y", y, None), None)


@pytest.mark.parametrize("shape", SHAPES)
def test_cells_hold_the_sums_of_their_rows(shape):
    x, y, histogram = tallied(shape, 10_000, 1)
    for _ in ("buckets", "some sorted"):
        low, high = histogram.cells[:, cells.LOW], histogram.cells[:, cells.HIGH]
        assert (high[:-1] < low[1:]).all() and np.isin(low, x).all() and np.isin(high, x).all()
        places = np.searchsorted(high, x)
        sums = np.column_stack([np.bincount(places, y**power) for power in (0, 1, 2, 0)])
        np.testing.assert_allclose(histogram.cells[:, : cells.LOW], sums, atol=1e-9)
        histogram.best(-np.inf, np.inf, 7.0)


@pytest.mark.parametrize("shape", ["normal", "heavy", "tied"])
@pytest.mark.parametrize("signal", [0, 1])
def test_no_cut_beats_its_cells_bound(shape, signal):
    x, y, histogram = tallied(shape, 10_000, signal)
    order = np.argsort(x)
    x, left = x[order], np.arange(1, len(x))
    gains = y[order].cumsum()[:-1] ** 2 * len(x) / (left * (len(x) - left))
    places = np.searchsorted(histogram.cells[:, cells.HIGH], x)
    inside = (places[:-1] == places[1:]) & (x[:-1] < x[1:])
    for to_beat in np.quantile(gains, [0.001, 0.1, 0.5, 0.99]):
        assert cells.contenders(histogram.cells, 1.0, to_beat)[places[:-1][inside & (gains >= to_beat)]].all()


@pytest.mark.parametrize("shape", ["normal", "heavy", "cauchy", "tied", "capped", "offset"])
@pytest.mark.parametrize("signal", [0, 0.5])
def test_few_rows_are_sorted(shape, signal):
    x, _, histogram = tallied(shape, 200_000, signal)
    opened = cells.contenders(histogram.cells, 7.0, cells.best_boundary(histogram.cells, 7.0)[1])
    assert histogram.cells[opened, cells.WEIGHT].sum() < 0.15 * len(x)


def test_kernels_release_the_gil():
    assert all(each.targetoptions["nogil"] for each in (buckets.add_rows, buckets.rows_in, cells.split_up))


@pytest.mark.parametrize("writable", [True, False])
def test_code_is_cached_where_it_can_be(tmp_path, writable):
    (tmp_path / "twice.py").write_text(
        "from fastscore.jit import kernel\n@kernel\ndef twice(x):\n    return 2 * x\nprint(twice(21))"
    )
    if not writable:  # A file in a folder's place stops even root.
        (tmp_path / "__pycache__").touch()
        (tmp_path / "home").touch()
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    done = subprocess.run([sys.executable, tmp_path / "twice.py"], env=environment, capture_output=True, text=True)
    assert done.stdout == "42\n", done.stderr
    assert bool(list(tmp_path.rglob("*.nbc"))) == writable
