"""`best_cuts` against rpart, scipy, scikit-learn and a plain search."""

from decimal import Decimal
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

import fastscore as fs
from tests.fitting.plain_search import SHAPES, plain_split


def cut_of(x, y, **options):
    return fs.best_cuts(pl.DataFrame({"x": x, "y": y}), "y", **options).row(0, named=True)


def test_rpart_cuts_on_kyphosis(shared):
    frame = pl.read_csv(shared / "data/tables/kyphosis.csv").select("Kyphosis", "Age", "Number", "Start")
    cuts = fs.best_cuts(frame, target="Kyphosis", criterion="chi2", min_leaf=7)
    assert dict(cuts.select("column", "cut").rows()) == {"Age": 39.5, "Number": 5.5, "Start": 8.5}
    within = fs.best_cuts(frame.filter(pl.col("Start") >= 8.5), "Kyphosis", columns="Start")
    assert within["cut"].to_list() == [14.5]


@pytest.mark.parametrize("rows", [300, 20_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_matches_a_plain_search(shape, rows):
    rng = np.random.default_rng(rows)
    for trial in range(6):
        z = rng.normal(size=rows)
        x = pl.Series("x", SHAPES[shape](z, rng))
        y = z * rng.choice([0, 0.05, 1]) + rng.standard_t(3, size=rows)
        y = (y > rng.choice([0, 3])) * 1.0 if trial % 2 else y + 1e6
        weights = rng.integers(0, 4, rows) if trial % 3 == 0 else np.ones(rows, int)
        if trial >= 3:
            x = x.set(pl.Series(rng.random(rows) < 0.2), None)
        frame = pl.DataFrame({"x": x, "y": y, "w": weights})
        frame = pl.concat([frame[3:101], frame[101:]], rechunk=False)  # Chunks that start within a bitmap's byte.
        leaf = int(rng.choice([1, 7, rows // 20]))
        found = fs.best_cuts(frame, "y", min_leaf=leaf, columns=["x"], frequency=None if trial % 3 else "w")
        below, above, left, explained = plain_split(*(column.cast(float).to_numpy() for column in frame), leaf)
        found = found.row(0, named=True)
        assert below < found["cut"] <= above
        assert found["left_rows"] == left
        size = left + found["right_rows"]
        statistic = size * explained if trial % 2 else np.sqrt((size - 2) * explained / (1 - explained))
        assert found["statistic"] == pytest.approx(statistic, rel=1e-7)


def test_matches_scikit_learn_with_fractional_weights():
    rng = np.random.default_rng(1)
    x, w = rng.normal(size=9000).astype(np.float32), rng.uniform(0.001, 0.01, 9000)
    y = x + rng.normal(size=9000)
    tree = DecisionTreeRegressor(max_depth=1).fit(x[:, None], y, sample_weight=w).tree_
    found = fs.best_cuts(pl.DataFrame({"x": x, "y": y, "w": w}), "y", weights="w").row(0, named=True)
    assert ((x < found["cut"]) == (x <= tree.threshold[0])).all()
    assert found["left_rows"] == np.count_nonzero(x < found["cut"])


def test_one_possible_cut_gives_the_textbook_tests():
    rng = np.random.default_rng(2)
    x = rng.random(200) < 0.4
    y = rng.normal(size=200) + 0.3 * x
    t, found = stats.ttest_ind(y[x], y[~x]), cut_of(x, y, criterion="t")
    assert (found["statistic"], found["p_value"]) == pytest.approx((abs(t.statistic), t.pvalue))
    chi2, found = stats.chi2_contingency(stats.contingency.crosstab(x, y > 0).count, False), cut_of(x, y > 0)
    assert (found["statistic"], found["p_value"]) == pytest.approx((chi2.statistic, chi2.pvalue))


@pytest.mark.parametrize(
    ("rows", "leaf", "values", "outcome"),
    [
        (1000, 50, 10**6, 0.5),
        (1000, 7, 10**6, 0.02),
        (1000, 7, 3, 0.3),
        (1000, 7, 12, 0.02),
        (100, 7, 10**6, "normal"),
        (500, 7, 30, "lognormal"),
        (5000, 7, 10**6, 0.1),
        (500, 7, "levels", 0.2),
    ],
)
def test_noise_splits_one_time_in_twenty(rows, leaf, values, outcome):
    rng = np.random.default_rng(3)
    y = getattr(rng, outcome)(size=rows) if isinstance(outcome, str) else rng.permutation(rows) < outcome * rows
    noise = pl.DataFrame(rng.integers(0, 8 if values == "levels" else values, (rows, 700)))
    categorical = noise.columns if values == "levels" else ()
    found = fs.best_cuts(noise.with_columns(y=y), "y", min_leaf=leaf, categorical=categorical)
    assert 0.025 < (found["p_value"] < 0.05).mean() < 0.075


@pytest.mark.parametrize("seed", range(12))
def test_the_best_two_groups_of_levels(seed):
    rng = np.random.default_rng(seed)
    codes = rng.choice(6, 120, p=[0.04, 0.06, 0.1, 0.2, 0.3, 0.3])
    y, leaf = rng.normal(size=6)[codes] + rng.normal(size=120), int(rng.choice([1, 30, 50]))
    sides = [np.isin(codes, group) for size in range(1, 6) for group in combinations(range(6), size)]
    best = max(stats.ttest_ind(y[side], y[~side]).statistic for side in sides if leaf <= side.sum() <= 120 - leaf)
    found = cut_of(codes.astype(str), y, min_leaf=leaf)
    left = np.isin(codes.astype(str), found["left_levels"])
    assert found["statistic"] == pytest.approx(best) == stats.ttest_ind(y[~left], y[left]).statistic


@pytest.mark.parametrize("copies", [10, 3000])
@pytest.mark.parametrize(
    ("values", "dtype", "cut"),
    [
        ([2**60, 2**60 + 1, 2**60 + 2], pl.Int64, str(2**60 + 2)),
        ([1, 2**64 - 3, 2**64 - 1], pl.UInt64, str(2**64 - 2)),
        ([Decimal("1.10"), Decimal("1.20"), Decimal("1.25")], pl.Decimal(9, 2), "1.225"),
        ([0.5, 0.7, 0.8], pl.Float32, "0.75"),
        ([-0.0, 0.0, 1.0], pl.Float64, "0.5"),
        ([-128, 0, 127], pl.Int8, "63.5"),
    ],
)
def test_cuts_are_exact_in_the_columns_own_type(values, dtype, cut, copies):
    found = cut_of(pl.Series(values * copies, dtype=dtype), [0, 0, 1] * copies)
    assert (found["exact_cut"], found["left_rows"]) == (cut, 2 * copies)


@pytest.mark.parametrize("copies", [10, 1000])
def test_missing_values_and_special_codes_take_no_part(copies):
    x, y = [1, 2, None, np.nan, np.inf, -9] * copies, [0, 1, 1, 0, 0, 1] * copies
    found = cut_of(pl.Series(x, dtype=pl.Float64), y, special={"x": [-9]})
    assert (found["cut"], found["left_rows"], found["right_rows"]) == (1.5, copies, copies)


def test_the_lowest_of_tied_cuts_wins():
    assert cut_of([1, 2, 3] * 10, [0, 1, 0] * 10)["cut"] == 1.5


def test_a_column_without_a_split_keeps_its_row():
    frame = pl.DataFrame({"same": [1] * 20, "gaps": [np.nan] * 20, "lists": [[1]] * 20, "y": [0, 1] * 10})
    found = fs.best_cuts(frame, "y")
    assert found["cut"].null_count() == 3 and found["note"].null_count() == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "gini"}, "'chi2' or 't'"),
        ({"criterion": "chi2"}, "two outcomes"),
        ({"min_leaf": 0}, "at least 1"),
    ],
)
def test_bad_calls(options, message):
    with pytest.raises(fs.UsageError, match=message):
        cut_of([1, 2, 3], [1, 2, 3], **options)


@pytest.mark.parametrize("stray", [3, 2.5, 4095, 4096, -4096, -4097, 1e300, np.inf, np.nan])
def test_whole_numbers_with_a_stray_value(stray):
    rng = np.random.default_rng(2)
    x = rng.integers(-5, 6, 50_000).astype(float)
    x[[7, 9]] = stray
    y = rng.normal(size=len(x)) + 1000 * (x == stray)
    below, above, left, _ = plain_split(np.where(np.isfinite(x), x, np.nan), y, np.ones(len(x)), 1)
    found = cut_of(x, y, min_leaf=1)
    assert below < found["cut"] <= above
    assert found["left_rows"] == left
