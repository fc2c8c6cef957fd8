"""What holds for every unit-weight method: calibration, reproducibility, coverage and errors."""

from datetime import date, time
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

import fastscore as fs
from fastscore.fitting.data import sample

METHODS = ["burgess", "kerby", "zscore"]


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=400), rng.integers(0, 6, 400), rng.choice(["p", "q", "r"], 400)
    amount = a - b / 2 + (c == "q") * 2 + rng.normal(size=400)
    return pl.DataFrame({"a": a, "b": b, "c": c, "amount": amount, "y": (amount > 0) * 1})


def hand_written(**keys):
    items = {"high": {"when": "a > 0"}, "b": {"cuts": [2, 4], "points": [2, 1, 0]}}
    return fs.Card.from_dict({"version": 1, "name": "mine", "items": items} | keys)


@pytest.mark.parametrize("method", METHODS)
def test_the_prediction_is_a_regression_on_the_score(frame, method):
    scored = fs.score(fs.fit(frame, "y", method, exclude=["amount"]), frame)
    x = scored.select("score").to_numpy()
    expected = LogisticRegression(C=np.inf, tol=1e-10).fit(x, frame["y"]).predict_proba(x)[:, 1]
    np.testing.assert_allclose(scored["prediction"], expected, atol=1e-4)
    scored = fs.score(fs.fit(frame, "amount", method, exclude=["y"]), frame)
    line = np.polyfit(scored["score"], frame["amount"], 1)
    np.testing.assert_allclose(scored["prediction"], np.polyval(line, scored["score"]), atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_the_intercept_puts_yes_at_zero(frame, method):
    scored = fs.score(fs.fit(frame, "y", method, exclude=["amount"], intercept=True), frame)
    false, true, _ = roc_curve(frame["y"], scored["score"])
    yes = scored["score"] >= 0
    assert yes.filter(frame["y"] == 1).mean() - yes.filter(frame["y"] == 0).mean() == pytest.approx(max(true - false))
    assert ((scored["band"] == "yes") == yes).all()


def test_the_intercept_only_model(frame):
    scored = fs.score(fs.fit(frame, "amount", card=hand_written(), intercept=True, common_weight=False), frame)
    assert scored["score"].mean() == pytest.approx(frame["amount"].mean(), abs=1e-4)
    np.testing.assert_allclose(scored["prediction"], scored["score"], atol=1e-4)
    card = fs.fit(frame, "y", card=hand_written(), common_weight=False)
    assert card.prediction.slope == 1
    assert fs.score(card, frame)["prediction"].mean() == pytest.approx(frame["y"].mean(), abs=1e-5)


def test_calibrating_keeps_items_and_bands(frame):
    card = hand_written(bands={"cuts": [1, 3], "labels": ["low", "mid", "high"]})
    gappy = frame.with_columns(pl.col("a").shift(5, fill_value=None))
    fitted = fs.fit(gappy, "y", card=card, intercept=True)
    assert (fitted.name, fitted.items, fitted.fit.settings["unscored_rows"]) == ("mine", card.items, 5)
    assert fitted.intercept < 0 and fs.score(fitted, frame)["band"].equals(fs.score(card, frame)["band"])


def test_a_perfect_predictor_gets_finite_odds():
    frame = pl.DataFrame({"x": [0, 1] * 9, "y": [0, 1] * 9})
    predictions = fs.score(fs.fit(frame, "y", "kerby"), frame)["prediction"]
    assert predictions[:2].to_list() == pytest.approx([1 / 11, 10 / 11], abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_the_same_data_gives_the_same_card(frame, method, tmp_path, monkeypatch):
    frame = frame.drop("amount")
    card = fs.fit(frame, "y", method)
    card.save(tmp_path / "card.yaml")
    frame.write_csv(tmp_path / "data.csv")
    frame.write_parquet(tmp_path / "data.parquet")
    monkeypatch.setattr(sample, "_CELLS_AT_ONCE", 1)  # A column at a time.
    monkeypatch.setattr(sample, "_ROWS_FOR_THREADS", 1)
    for data in (frame.reverse(), frame.lazy(), frame.to_pandas(), tmp_path / "data.csv", tmp_path / "data.parquet"):
        assert fs.fit(data, "y", method) == card == fs.load(tmp_path / "card.yaml")
    assert card.fit.rules_hash == card.rules_hash and card.fit.counts["rows"] == 400


@pytest.mark.parametrize("method", METHODS)
def test_a_frequency_counts_rows(frame, method):
    weighted = frame.drop("amount").with_columns(w=np.random.default_rng(0).integers(0, 4, 400))
    repeated = weighted.drop("w")[np.repeat(np.arange(400), weighted["w"])]
    assert fs.fit(weighted, "y", method, frequency="w").rules_hash == fs.fit(repeated, "y", method).rules_hash


@pytest.mark.parametrize("method", METHODS)
def test_a_card_scores_every_training_row(method):
    y = [0, 1] * 20
    frame = pl.DataFrame(
        {
            "^odd.*$": [*(value + 0.5 for value in y), np.nan],
            "score": [*(["", "no"] * 20), "only without an outcome"],
            "flag": [*map(bool, y), None],
            "money": pl.Series([*(Decimal(value) / 100 for value in y), None], dtype=pl.Decimal(9, 2)),
            "narrow": pl.Series([*(0.7 + value / 1e7 for value in y), 5], dtype=pl.Float32),
            "kind": pl.Series([*map(str, y), None], dtype=pl.Categorical),
            "code": [*map(float, y), 2.5],
            "^y$": [*y, None],
            "^w$": 1,
        }
    )
    card = fs.fit(frame, "^y$", method, categorical=["code"], weights="^w$")
    scored = fs.score(card, frame, keep=[], points=True)
    assert len(card.items) == 7 and card.fit.rows == 40 and scored["score"].null_count() == 0
    assert all(scored[f"points_{name}"][1] > scored[f"points_{name}"][0] for name in card.items)


@pytest.mark.parametrize("method", METHODS)
def test_what_training_never_saw_is_unscored_unless_asked(frame, method):
    new = pl.DataFrame({"a": [None, 1.0], "b": 1, "c": ["p", "new"]})
    strict, lenient = (fs.fit(frame.drop("amount"), "y", method, score_unseen=ask) for ask in (False, True))
    assert fs.score(strict, new)["unscored"].to_list() == ["missing: a", "invalid: c"]
    assert fs.score(lenient, new)["score"].null_count() == 0


@pytest.mark.parametrize("method", METHODS)
def test_useless_columns_are_left_out_with_a_reason(frame, method):
    rows = pl.int_range(400)
    useless = {
        "same": (1, "constant"),
        "": (pl.col("a"), "no name"),
        "empty": (None, "all values are missing"),
        "serial": (rows + 1000, "identifier"),
        "customer_id": (rows * 7919, "identifier"),
        "email": (rows.cast(str) + "@", "identifier"),
        "town": ((rows // 3).cast(str), "too many"),
        "day": (date(2020, 1, 1), "holds dates"),
        "clock": (time(9), "type"),
        "rownames": (rows * 3 + 61617, "identifier"),
        "contact": (rows * 7919 % 9973 + 4_155_550_000.0, "identifier"),
    }
    card = fs.fit(frame.drop("amount").with_columns(**{name: pair[0] for name, pair in useless.items()}), "y", method)
    assert list(card.items) == ["a", "b", "c"]
    assert all(reason in card.fit.left_out[name] for name, (_, reason) in useless.items())


@pytest.mark.parametrize(
    ("values", "event", "named", "rises"),
    [
        ([False, True], None, "true", True),
        (["FALSE", "TRUE"], None, "TRUE", True),
        ([False, True], False, "false", False),
        ([0, 1], 0, "0", False),
        ([1.0, 2.0], "2", "2", True),
        (["bad", "good"], "bad", "bad", False),
    ],
)
def test_the_event(values, event, named, rises):
    card = fs.fit(pl.DataFrame({"x": [0, 1] * 9, "y": values * 9}), "y", "kerby", event=event)
    assert (card.fit.event, card.items["x"].bin_points) == (named, (0, 1) if rises else (1, 0))


@pytest.mark.parametrize(
    ("change", "options", "error", "message"),
    [
        ({"y": 1}, {}, fs.DataError, "one class"),
        ({"y": pl.col("a") * 1e200}, {}, fs.DataError, "rescale"),
        ({"y": pl.lit(None, pl.Int8)}, {}, fs.DataError, "no known value"),
        ({"y": pl.col("y") + 1}, {}, fs.UsageError, "holds '1', '2'; say which is the event with --event"),
        ({}, {"target": "c"}, fs.UsageError, "--event"),
        ({}, {"event": "yes"}, fs.UsageError, "not a value"),
        ({"a": 1}, {"columns": ["a"]}, fs.DataError, "no usable predictor:\n  a: constant"),
        ({}, {"target": "amuont"}, fs.UsageError, "did you mean 'amount'"),
        ({}, {"target": None}, fs.UsageError, "--target"),
        ({}, {"columns": ["a", "y"]}, fs.UsageError, "cannot be a predictor"),
        ({}, {"method": "kirby"}, fs.UsageError, "choose from burgess"),
        ({}, {"method": None}, fs.UsageError, "either --method"),
        ({}, {"pdo": 20}, fs.UsageError, "not an option of kerby"),
        ({}, {"alpah": 1}, fs.UsageError, "alpha"),
        ({}, {"alpha": 5}, fs.UsageError, "--alpha"),
        ({}, {"weights": "a"}, fs.DataError, "negative"),
        ({}, {"method": "dawes"}, fs.UsageError, "--signs"),
        ({}, {"method": "dawes", "signs": "c"}, fs.UsageError, "--signs c=p"),
        ({}, {"method": "dawes", "signs": "c=P"}, fs.UsageError, "never holds"),
        ({}, {"method": "dawes", "signs": "a,-a"}, fs.UsageError, "twice"),
        ({}, {"method": "dawes", "signs": {"a": 2}}, fs.UsageError, "1, -1, 0"),
        ({}, {"method": "burgess", "cuts": {"a": [1, 2]}}, fs.UsageError, "one number"),
        ({}, {"special": {"a": ["n/a"]}}, fs.UsageError, "holds numbers"),
    ],
)
def test_bad_calls_and_data(frame, change, options, error, message):
    with pytest.raises(error, match=message):
        fs.fit(frame.with_columns(**change), **{"target": "y", "method": "kerby"} | options)
