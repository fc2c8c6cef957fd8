"""Working on a card: new points for its bins, another scale, another event rate; pairs and small weights."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn.metrics import roc_auc_score

import fastscore as fs
from tests.cases import card_from
from tests.fitting.tables import mean_auc, outcome, public_table, risk_by


def loans(rows=20_000, seed=0, base=-2.0, together=0.0):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows))
    job = rng.integers(3, size=rows)
    y = outcome(rng, base + a + 0.5 * b + 0.6 * job + together * np.sign(a * b))
    return pl.DataFrame({"a": a, "b": b, "noise": noise, "job": np.array(["x", "y", "z"])[job], "y": y})


def risks(card, frame):
    return fs.score(card, frame)["prediction"].to_numpy()


@pytest.fixture(scope="module")
def card():
    return fs.fit(loans(), "y", "points").model_copy(update={"bands": {"cuts": [500, 530], "labels": ["C", "B", "A"]}})


def test_a_refit_of_an_unedited_card_changes_little(card):
    again = fs.fit(loans(), card=card, refit=True)
    assert again.bands == card.bands and again.prediction == card.prediction and again.fit.target == "y"
    assert np.abs(fs.score(again, loans())["score"] - fs.score(card, loans())["score"]).max() <= 3
    assert again.fit.items["a"]["woe"] == card.fit.items["a"]["woe"]


def test_a_refit_keeps_edited_bins_and_agrees_with_logistic_regression():
    edited = card_from("""
items:
  a: {cuts: [-1, 1], points: [0, 0, 0]}
  job: {levels: [{values: [x, y], points: 0}, {values: [z], points: 0}]}
  both: {when: a > 0 and b > 0}
  b: {value: b * 2, missing_points: 0}""")
    frame = loans()
    new = fs.fit(frame, "y", card=edited, refit=True)
    assert list(new.items) == list(edited.items) and new.items["a"].cuts == (-1, 1)
    a, b = pl.col("a"), pl.col("b")
    design = frame.select(low=a >= -1, high=a >= 1, z=pl.col("job") == "z", both=(a > 0) & (b > 0), b=b).cast(float)
    expected = sm.Logit(frame["y"].to_numpy(), sm.add_constant(design.to_numpy())).fit(disp=0).predict()
    assert np.abs(risks(new, frame) - expected).mean() < 0.008


def test_a_refit_of_a_table_and_of_a_quantity():
    edited = card_from("items: {t: {table: {a: {cuts: [0]}, job: {levels: [x, [y, z]]}}, points: [[0, 0], [0, 0]]}}")
    frame = loans().with_columns(amount=pl.col("a") + pl.col("noise"))
    rates = frame.select(pl.col("y").mean().over(pl.col("a") >= 0, pl.col("job") == "x")).to_series()
    assert risks(fs.fit(frame, "y", card=edited, refit=True), frame) == pytest.approx(rates, abs=0.012)
    means = frame.select(pl.col("amount").mean().over(pl.col("a") >= 0)).to_series()
    assert risks(fs.fit(frame, "amount", card=edited, refit=True), frame) == pytest.approx(means, abs=0.06)


@pytest.mark.parametrize("method", ["burgess", "kerby", "zscore", "checklist", "points"])
def test_a_required_predictor_stays(method):
    assert "noise" not in fs.fit(loans(), "y", method).columns
    assert "noise" in fs.fit(loans(), "y", method, require=["noise"]).columns


@pytest.mark.parametrize("scaling", [{"pdo": 40}, {"pdo": 30, "base_score": 700, "base_odds": 20}])
@pytest.mark.parametrize("method", ["points", "kerby", "zscore"])
@pytest.mark.parametrize("by_cases", [False, True])
def test_a_new_scale_is_true_and_keeps_bands(method, scaling, by_cases):
    frame = loans(3000)
    old = fs.fit(frame, "y", method)
    cut = round(fs.score(old, frame)["score"].median())
    bands = {"cases": [{"when": f"score >= {cut} or job = 'z'", "label": "up"}], "other_label": "down"}
    old = old.model_copy(update={"bands": bands if by_cases else {"cuts": [cut], "labels": ["down", "up"]}})
    new = fs.fit(card=old, **scaling)
    before, after = fs.score(old, frame), fs.score(new, frame)
    stated = {"base_score": 600, "base_odds": 50} | scaling
    odds = stated["base_odds"] * 2 ** ((after["score"] - stated["base_score"]) / stated["pdo"])
    assert after["prediction"].to_numpy() == pytest.approx(1 / (1 + odds))
    assert after["prediction"].to_numpy() == pytest.approx(before["prediction"], rel=0.02)
    assert after["band"].equals(before["band"]) and not new.edited


def test_a_base_rate_undoes_oversampling():
    population = loans(100_000, base=-4.5)
    sample = population.filter((pl.col("y") == 1) | (pl.int_range(pl.len()) % 10 == 0))
    old = fs.fit(sample, "y", "points").model_copy(update={"bands": {"cuts": [520], "labels": ["refer", "accept"]}})
    rate = population["y"].mean()
    for data in (None, sample, population.drop("y")):
        new = fs.fit(data, card=old, base_rate=rate)
        assert risks(new, population).mean() == pytest.approx(rate, rel=0.05)
        assert new.prediction == old.prediction and fs.score(new, sample)["band"].equals(fs.score(old, sample)["band"])
    assert fs.drift(fs.fit(card=old, base_rate=rate), sample).metrics["psi"] == 0


def test_pairs_are_added_only_where_they_help():
    assert fs.fit(loans(), "y", "points", pairs=3).rules_hash == fs.fit(loans(), "y", "points").rules_hash
    train, test = loans(together=0.7), loans(seed=1, together=0.7)
    plain, paired = (fs.fit(train, "y", "points", pairs=count) for count in (0, 1))
    assert set(paired.items["a x b"].table) == {"a", "b"} and "a x b" in fs.to_text(paired)
    assert roc_auc_score(test["y"], risks(paired, test)) > roc_auc_score(test["y"], risks(plain, test)) + 0.03
    assert risks(paired, train).mean() == pytest.approx(train["y"].mean(), rel=0.03)


def test_three_pairs_on_hmeq(shared):
    assert mean_auc(public_table(shared, "hmeq"), risk_by("points", pairs=3, counts=False)) >= 0.935


def test_small_weights_beat_unit_weights():
    train, test = loans(), loans(seed=1)
    unit, weighted = (fs.fit(train, "y", "checklist", max_items=5, max_points=most) for most in (1, 5))
    points = {item.points for item in weighted.items.values()}
    assert len(points) > 1 and points <= {1, 2, 3, 4, 5}
    assert roc_auc_score(test["y"], risks(weighted, test)) > roc_auc_score(test["y"], risks(unit, test))
