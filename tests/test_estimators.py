"""The scikit-learn estimators, by scikit-learn's own checks and beside `fit` and `score`."""

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastscore as fs


@parametrize_with_checks(
    [fs.CardClassifier(sample_weight_as="frequency"), fs.CardRegressor(sample_weight_as="frequency")]
)
def test_scikit_learn_accepts(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    check(estimator)


def test_pipelines_and_cross_validation():
    classifier = make_pipeline(StandardScaler(), fs.CardClassifier("burgess"))
    assert cross_val_score(classifier, *load_breast_cancer(return_X_y=True), cv=3, scoring="roc_auc").mean() > 0.95
    assert (
        cross_val_score(fs.CardRegressor(), *load_diabetes(return_X_y=True), cv=3).mean() > 0.25
    )  # least squares: 0.49


@pytest.mark.parametrize("convert", [pl.DataFrame, pl.DataFrame.to_pandas])
def test_a_frame_with_text_and_weights_gives_the_card_of_fit(convert):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"age": rng.integers(18, 80, 900), "target": rng.choice(["a", "b", "c"], 900)})
    bad, weights = rng.random(900) < (frame["age"] / 200 + (frame["target"] == "a") / 3).to_numpy(), rng.random(900)
    estimator = fs.CardClassifier().fit(convert(frame), np.where(bad, "yes", "no"), sample_weight=weights)
    card = fs.fit(frame.with_columns(bad=bad, w=weights), "bad", "points", weights="w")
    assert estimator.predict_proba(convert(frame))[:, 1] == pytest.approx(fs.score(card, frame)["prediction"])
    assert set(estimator.predict(convert(frame))) == {"yes", "no"}
