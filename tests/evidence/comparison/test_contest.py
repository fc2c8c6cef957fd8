from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedKFold

import fastscore as fs
from fastscore.evidence.comparison.attributes import attribute_tree
from fastscore.evidence.metrics import Z95, Ranking
from tests.evidence.comparison.people import card_of, people, quick, standing

METHODS = {"burgess", "kerby", "zscore", "dawes", "checklist", "points"}
RIVALS = {"regression", "regression_same", "logistic", "logistic_same", "attribute_tree", "forest"}


def dummies(frame):
    return frame.select("a", "b", "noise", x=pl.col("kind") == "x", z=pl.col("kind") == "z").to_numpy()


def gini(y, score, weights=None):
    return 2 * roc_auc_score(y, score, sample_weight=weights) - 1


@pytest.mark.parametrize(("target", "absent"), [("y", set()), ("amount", {"points", "logistic", "logistic_same"})])
def test_every_model_that_suits_the_outcome_finds_the_signal(target, absent):
    result = quick(people(), target, None, folds=2)
    models = result.models
    assert set(models["model"]) == (METHODS | RIVALS) - absent
    assert models[result.metric].min() > 0.3
    assert models["percent_of_best"].to_list() == pytest.approx(
        100 * models[result.metric] / models[result.metric].max()
    )
    assert result.notes == []


def test_separate_validation_agrees_with_scikit_learn_and_with_fit():
    old, new = people(), people(seed=1)
    result = quick(old, models=["kerby", "logistic", "logistic_same"], validation=new, signs="a,-b")
    for name, width in (("logistic", 5), ("logistic_same", 2)):
        peer = LogisticRegression(C=np.inf).fit(dummies(old)[:, :width], old["y"])
        built, judged = (gini(rows["y"], peer.decision_function(dummies(rows)[:, :width])) for rows in (old, new))
        row = standing(result, name)
        assert (row["gini"], row["shrinkage"]) == pytest.approx((judged, built - judged), abs=1e-3)
    scores = fs.score(fs.fit(old, "y", "kerby", exclude=["amount"], signs="a,-b"), new)["score"].to_numpy()
    row = standing(result, "kerby")
    assert row["gini"] == pytest.approx(gini(new["y"], scores))
    delong = 2 * Z95 * Ranking.of(scores, new["y"]).auc_error()
    assert row["high"] - row["gini"] == pytest.approx(delong, rel=0.15)


def test_folds_and_their_paired_interval_follow_the_plain_recipe():
    frame = people()
    x, y, figures = dummies(frame), frame["amount"].to_numpy(), []
    for train, test in RepeatedKFold(n_splits=5, n_repeats=1, random_state=0).split(x):
        unit = x[test, 0] / x[train, 0].std() - x[test, 1] / x[train, 1].std()
        fitted = LinearRegression().fit(x[train], y[train]).predict(x[test])
        figures.append(
            [stats.pearsonr(unit, y[test])[0], stats.pearsonr(fitted, y[test])[0], abs(fitted - y[test]).mean()]
        )
    unit, regression, error = np.transpose(figures)
    result = quick(frame, "amount", ["dawes", "regression"], signs="a,-b")
    assert standing(result, "regression")["mae"] == pytest.approx(error.mean())
    assert result.splits.filter(model="regression")["r"].to_list() == pytest.approx(regression)
    gaps, row = unit - regression, standing(result, "dawes")
    expected = stats.t.interval(0.95, 4, gaps.mean(), gaps.std(ddof=1) * np.sqrt(1 / 5 + 1 / 4))
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(expected, abs=1e-4)


def test_nothing_leaks_from_the_validation_rows():
    """With 40 columns of noise, signs or cuts chosen on all rows would show a Gini near 0.5."""
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(120, 40))).with_columns(y=rng.integers(0, 2, 120), amount=0)
    result = quick(frame, models=["burgess", "zscore", "attribute_tree", "regression"], columns=frame.columns[:40])
    assert result.models["construction"].mean() > 0.45
    assert result.models["gini"].max() < 0.25


def test_a_method_that_finds_nothing_scores_nothing_and_says_so():
    result = quick(people(), models=["kerby", "regression"], columns=["noise"], folds=2)
    assert (standing(result, "kerby")["gini"], standing(result, "kerby")["failed_splits"]) == (0, 2)
    assert "kerby gave no model in 2 of 2 splits" in result.notes[0]


def test_declared_signs_are_not_turned_round():
    assert standing(quick(people(), models=["dawes", "logistic"], signs="-a,b"), "dawes")["gini"] < -0.5


def test_a_given_card_is_judged_on_every_row_and_names_the_same_predictors():
    old, new = people(), people(seed=1).with_columns(a=pl.when(pl.int_range(300) >= 30).then("a"))
    result = quick(old, "amount", ["regression_same"], card=card_of({"a": {"weight": -1}}), validation=new)
    expected = stats.pearsonr(new["a"].fill_null(old["a"].mean()), new["amount"])[0]
    assert result.models["r"].to_list() == pytest.approx([expected, -expected], abs=1e-4)
    assert (standing(result, "mine")["unscored"], result.same_predictors) == (30, ["a"])
    assert "mine leaves 30 validation rows unscored" in result.notes[0]


def test_a_fitted_card_brings_its_event_and_a_warning():
    frame = people().with_columns(y=pl.col("y").replace_strict({0: "good", 1: "bad"}))
    result = quick(frame, models=["kerby"], card=fs.fit(frame, "y", "kerby", event="bad", columns=["a"]), folds=2)
    assert (result.event, set(result.models["model"])) == ("bad", {"kerby", "kerby (given)"})
    assert "flatter" in result.notes[0]


def test_frequencies_count_as_repeated_rows():
    old, new = (people(seed=seed).with_columns(w=pl.int_range(300) % 4) for seed in (0, 1))
    repeated = [rows[np.repeat(np.arange(300), rows["w"])].drop("w") for rows in (old, new)]
    models = ["burgess", "zscore", "regression", "logistic", "attribute_tree"]
    weighted = quick(old, models=models, validation=new, frequency="w")
    plain = quick(repeated[0], models=models, validation=repeated[1])
    assert weighted.models["gini"].to_list() == pytest.approx(plain.models["gini"].to_list(), abs=1e-6)
    assert weighted.counts == plain.counts


@pytest.mark.parametrize("as_text", [False, True])
def test_time_order_forecasts_whole_periods_from_earlier_ones(as_text):
    days = pl.Series("day", [date(2024, 1, 1) + timedelta(row % 6) for row in range(300)])
    frame = people().with_columns(days.cast(pl.String) if as_text else days)
    result = quick(frame, "amount", time="day", start="2024-01-04", folds=2, metric="mae")
    splits = result.splits.filter(model="regression")
    assert splits["construction_rows", "validation_rows"].rows() == [(150, 100), (250, 50)]
    past, last = (frame.filter(side) for side in (days < days.max(), days == days.max()))
    forecast = LinearRegression().fit(dummies(past), past["amount"]).predict(dummies(last))
    assert splits["mae"][1] == pytest.approx(abs(forecast - last["amount"].to_numpy()).mean())
    assert "day" not in result.predictors
    assert result.models["mae"].is_sorted() and result.models["percent_of_best"][1] < 100


def test_the_attribute_tree_splits_while_chi_square_is_significant():
    def rows(first, second, events, size):
        return [(first, second, place < events) for place in range(size)]

    assert stats.chi2_contingency([[30, 20], [45, 5]], correction=False).pvalue < 0.05
    assert stats.chi2_contingency([[5, 45], [11, 39]], correction=False).pvalue > 0.05
    table = np.array(rows(0, 0, 5, 50) + rows(0, 1, 11, 50) + rows(1, 0, 30, 50) + rows(1, 1, 45, 50))
    forecast = attribute_tree(table[:, :2] == 1, table[:, 2] * 1.0, np.ones(200), np.arange(200))
    assert forecast[::50].tolist() == pytest.approx([0.16, 0.16, 0.6, 0.9])


def test_the_seed_fixes_the_result():
    first, again, other = (quick(people(), repeats=2, seed=seed).models for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
