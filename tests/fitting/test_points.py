from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import fastscore as fs
from fastscore.errors import DataError, UsageError
from fastscore.fitting.additive.binning import _partition
from tests.fitting.tables import many_levels, mean_auc, outcome, public_table, rare_events, risk_by


def loans(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    income, age = rng.lognormal(10, 0.5, rows), rng.integers(18, 80, rows)
    inquiries = np.where(rng.random(rows) < 0.1, -9, rng.poisson(2, rows))
    job = rng.choice(list("abcdefgh"), rows)
    unknown = rng.random(rows) < 0.1
    log_odds = -2 - 1.2 * (np.log(income) - 10) + ((age - 50) / 25) ** 2 + np.isin(job, ["a", "b"]) + unknown
    log_odds += np.where(inquiries < 0, 1.5, 0.2 * inquiries) - 0.8
    columns = {"income": np.where(unknown, np.nan, income).astype(np.float32), "age": age, "inquiries": inquiries}
    return pl.DataFrame(columns | {"job": job, "noise": rng.random(rows), "y": outcome(rng, log_odds)})


def fit(frame, **options):
    return fs.fit(frame, "y", "points", **{"counts": False} | options)


def all_points(item):
    listed = item.bin_points if item.kind == "cuts" else [*(group.points for group in item.groups), item.other_points]
    return [*listed, *item.special.values(), item.missing_points]


def is_monotonic(values):
    return list(values) in (sorted(values), sorted(values, reverse=True))


@pytest.mark.parametrize(("table", "least"), [("german", 0.79), ("hmeq", 0.92)])
def test_accuracy_on_credit_data(shared, table, least):
    assert mean_auc(public_table(shared, table), risk_by("points", counts=False)) >= least


@pytest.mark.parametrize("seed", range(6))
def test_bins_are_few_and_large_and_their_points_follow_their_woe(seed):
    frame = loans([150, 600, 3000][seed % 3], seed)
    card = fit(frame, special={"inquiries": [-9]}, max_bins=4, min_bin_share=0.08, counts=True)
    for name, item in card.items.items():
        found, points = card.fit.items[name], all_points(item)
        assert found["rows"] == card.fit.counts["items"][name]["rows"][:-1]  # As the scorer bins them.
        ordinary = len(item.bin_points if item.kind == "cuts" else item.groups)
        assert ordinary <= 4
        assert min(found["rows"][:ordinary]) >= 0.08 * len(frame)
        assert all(type(each) is int for each in points)
        for (woe, earned), (other_woe, other_earned) in combinations(zip(found["woe"], points, strict=True), 2):
            assert (woe - other_woe) * (earned - other_earned) >= 0


def test_own_cuts_stay_and_have_the_textbook_woe_and_iv():
    frame = loans()
    card = fit(frame, cuts={"age": [25, 26.5, 60], "noise": 0.5}, max_items=3)
    assert (card.items["age"].cuts, card.items["noise"].cuts, len(card.items)) == ((25, 26.5, 60), (0.5,), 3)
    bins, bad = np.digitize(frame["age"], [25, 26.5, 60]), frame["y"].to_numpy()
    goods, bads = np.bincount(bins, 1 - bad) / (1 - bad).sum(), np.bincount(bins, bad) / bad.sum()
    assert card.fit.items["age"]["woe"][:4] == pytest.approx(np.log(goods / bads), rel=1e-5)
    assert card.fit.items["age"]["iv"] == pytest.approx((goods - bads) @ np.log(goods / bads), rel=1e-5)


def test_with_many_rows_the_points_are_those_of_logistic_regression():
    rng = np.random.default_rng(1)
    first = rng.integers(3, size=100_000)
    second = (first + rng.integers(3, size=len(first))) // 2
    frame = pl.DataFrame({"first": first, "second": second, "y": outcome(rng, first + 0.6 * second - 3)})
    dummies = frame.drop("y").to_dummies()
    expected = LogisticRegression(C=1e6, tol=1e-8).fit(dummies, frame["y"]).predict_proba(dummies)[:, 1]
    assert fs.score(fit(frame, pdo=500), frame)["prediction"].to_numpy() == pytest.approx(expected, abs=0.004)


def test_the_prediction_agrees_with_the_scale_and_the_data():
    frame = loans()
    scored = fs.score(fit(frame, base_score=500, base_odds=10, pdo=40), frame)
    odds = 10 * 2 ** ((scored["score"].to_numpy() - 500) / 40)
    assert scored["prediction"].to_numpy() == pytest.approx(1 / (1 + odds))
    assert scored["prediction"].mean() == pytest.approx(frame["y"].mean(), rel=0.02)


def test_shapes_follow_the_data_unless_demanded():
    frame = loans()
    free = fit(frame)
    assert is_monotonic(free.items["income"].points)
    assert not is_monotonic(free.items["age"].points)
    assert is_monotonic(fit(frame, monotonic="all").items["age"].points)
    points = fit(frame, signs="age", columns=["age", "job"], cuts={"age": [30, 50, 70, 200]}).items["age"].points
    assert list(points) == sorted(points, reverse=True)
    against = fit(frame.drop_nans(), signs="income", columns=["income", "job"])
    assert "direction" in against.fit.left_out["income"]
    job = fit(frame, signs="job=a|b").items["job"]
    assert job.groups[0].values == ("a", "b")
    assert job.groups[0].points < job.other_points


def test_special_missing_and_unseen_values_all_score():
    card = fit(loans(), special={"inquiries": [-9, -8]})
    inquiries = card.items["inquiries"]
    assert inquiries.special["-9"] < min(inquiries.points)
    assert abs(inquiries.special["-8"]) <= 5
    assert card.items["income"].missing_points < -10
    strange = loans(2).with_columns(job=pl.Series(["new", None]), age=None, inquiries=-8)
    assert fs.score(card, strange)["score"].null_count() == 0


def test_a_column_that_tells_only_by_being_missing():
    rng = np.random.default_rng(0)
    gap = rng.random(2000) < 0.3
    frame = pl.DataFrame({"x": np.where(gap, np.nan, rng.integers(2, size=2000)), "y": outcome(rng, 2.0 * gap - 2)})
    scored = fs.score(fit(frame), frame, reasons=1)
    assert scored.filter(gap)["reason_1"].unique().to_list() == ["x is missing"]


def test_reasons_from_the_mean():
    frame = loans()
    card = fit(frame, baseline="mean")
    scored = fs.score(card, frame, points=True)
    for name, item in card.items.items():
        assert item.baseline == pytest.approx(scored[f"points_{name}"].mean(), abs=0.006)


def test_frequencies_repeat_rows():
    frame = loans(1500).with_columns(times=pl.int_range(pl.len()) % 3)
    repeated = frame[np.repeat(np.arange(len(frame)), frame["times"])].drop("times")
    assert fit(frame, frequency="times").rules_hash == fit(repeated).rules_hash


def test_noise_is_left_out_and_of_two_twins_one_makes_the_cut():
    frame = loans(30_000)
    assert "noise" in fit(frame).fit.left_out
    twins = frame.select("y", "income", "job", twin=pl.col("income") * 2)
    assert "job" in fit(twins, max_items=2).items


def test_many_levels_are_grouped_and_not_overrated():
    frame = many_levels()
    card, test = fit(frame[:5000]), frame[5000:]
    assert len(card.items["dealer"].groups) <= 6
    assert "branch" not in card.items or np.ptp(all_points(card.items["branch"])) <= 12
    slope = LogisticRegression(C=1e6).fit(fs.score(card, test).select(pl.col("score") - 550), test["y"]).coef_[0, 0]
    assert slope == pytest.approx(card.prediction.slope, rel=0.15)


def test_rare_events_stay_calibrated():
    frame = rare_events()
    assert fs.score(fit(frame), frame)["prediction"].mean() == pytest.approx(frame["y"].mean(), rel=0.05)


@pytest.mark.parametrize("method", ["points", "checklist"])
@pytest.mark.parametrize("dtype", [pl.Boolean, pl.UInt8, pl.Float32, pl.Decimal(9, 2), pl.String, pl.Categorical])
def test_any_type_that_separates_the_outcomes(method, dtype, tmp_path):
    y = pl.Series(np.arange(60) % 2)
    frame = pl.DataFrame({'an "odd" name': (y.cast(pl.String) if dtype == pl.Categorical else y).cast(dtype), "y": y})
    fs.fit(frame, "y", method).save(tmp_path / "card.yaml")
    assert (fs.score(tmp_path / "card.yaml", frame)["prediction"].round() == y).all()


@pytest.mark.parametrize("seed", range(20))
def test_the_partition_is_the_best_of_all_monotonic_ones(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(20, 60, 8).astype(float)
    events, effect = rng.integers(1, 19, 8), rng.normal(size=8)
    effect -= np.average(effect, weights=rows)
    running = np.array([np.cumsum([0, *each]) for each in (rows, events, rows, rows * effect, rows)])

    def gain(bins):
        size = np.bincount(bins, rows)
        means, rates = np.bincount(bins, rows * effect) / size, np.bincount(bins, events) / size
        signs = set(np.sign([*np.diff(means), *np.diff(rates)]))
        return size @ means**2 / 2 - 0.1 * bins.max() if size.min() >= 50 and len(signs) <= 1 else -np.inf

    every = [np.digitize(range(8), cuts) for count in range(4) for cuts in combinations(range(1, 8), count)]
    found = _partition(running, 0.3, 4, 50.0, 0.1, np.inf, 0)
    assert all(high - low in (0, 1) for low, high in pairwise(found))
    assert gain(found) == pytest.approx(max(map(gain, every)))


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"max_bins": 1}, "--max-bins"),
        ({"max_items": 0}, "--max-items"),
        ({"min_bin_share": 5}, "--min-bin-share"),
        ({"monotonic": "up"}, "--monotonic"),
        ({"baseline": "worst"}, "--baseline"),
        ({"pdo": 0}, "--pdo"),
        ({"base_odds": -1}, "--base-odds"),
        ({"base_score": float("nan")}, "--base-score"),
        ({"cuts": {"age": [40, 30]}}, "--cuts"),
        ({"cuts": {"age": ["old"]}}, "--cuts"),
        ({"cuts": {"job": [1]}}, "--cuts"),
        ({"cuts": {"agee": [1]}}, "--cuts"),
        ({"signs": "job"}, "--signs"),
        ({"signs": "job=z"}, "--signs"),
    ],
)
def test_a_bad_option_is_named(options, flag):
    with pytest.raises(UsageError, match=flag):
        fit(loans(200), **options)


def test_unfit_data_is_refused():
    with pytest.raises(UsageError, match="two outcomes"):
        fs.fit(loans(200), "age", "points")
    with pytest.raises(DataError, match="no usable predictor"):
        fit(pl.DataFrame({"x": [0, 0, 1, 1] * 50, "y": [0, 1] * 100}))


def test_a_rare_but_strong_flag_gets_its_bin():
    rng = np.random.default_rng(0)
    flag, x = rng.random(100_000) < 0.006, rng.normal(size=100_000)
    frame = pl.DataFrame({"flag": flag.astype(int), "x": x, "y": outcome(rng, 4 * flag + 0.5 * x - 4)})
    flagged = fs.score(fs.fit(frame, "y", "points"), frame).filter(flag=1)
    assert flagged["prediction"].mean() == pytest.approx(flagged["y"].mean(), abs=0.03)
    assert "--min-bin-share" in fs.fit(frame, "y", "points", min_bin_share=0.01).fit.left_out["flag"]


@pytest.mark.parametrize("weight", [20.5, 1000.5, 1e14])
def test_undersampled_goods_keep_the_true_slope(weight):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    y = outcome(rng, 1.5 * x - 1)
    frame = pl.DataFrame({"x": x, "y": y, "w": np.where(y == 1, 1, weight)})
    prediction = fs.score(fs.fit(frame, "y", "points", weights="w"), frame)["prediction"].to_numpy()
    assert np.polyfit(x, np.log(prediction / (1 - prediction)), 1)[0] == pytest.approx(1.5, abs=0.25)
