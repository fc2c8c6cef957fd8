"""Burgess, Kerby, z-score and Dawes cards, on public data and on data with a known answer."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

import fastscore as fs

BIG_FIVE = ["bfagree", "bfcon", "bfext", "bfneur", "bfopen"]


def scores(card, frame):
    return fs.score(card, frame)["score"].to_numpy()


def items(card):
    return card.to_dict()["items"]


def stepped(rates, rows=6000):
    """An outcome whose rate steps with x, in equal ranges of 10 values."""
    rng = np.random.default_rng(0)
    x = rng.integers(0, 10 * len(rates), rows)
    return pl.DataFrame({"x": x, "y": rng.random(rows) < np.array(rates)[x // 10]})


def test_titanic_unit_weight_gini(shared):
    frame = pl.read_csv(shared / "data/tables/titanic3.csv", eol_char="\r").select("survived", "sex", "age", "pclass")
    frame = frame.drop_nulls("survived").with_columns(pl.col("age").fill_null(strategy="mean"))
    rng, ginis = np.random.default_rng(0), []
    for _ in range(40):  # Each row is tested equally often, which settles the mean in fewer splits.
        order = rng.permutation(len(frame))
        for test in np.array_split(order, 3):
            train = frame[np.setdiff1d(order, test)]
            card = fs.fit(train, method="zscore", signs="sex=female,-age,-pclass", counts=False)
            ginis.append(2 * roc_auc_score(frame["survived"][test], scores(card, frame[test])) - 1)
    assert np.mean(ginis) == pytest.approx(0.639, abs=0.005)


def test_kerbys_design_on_the_big_five(shared):
    path = shared / "data/tables/epi.bfi.csv"
    frame, card = pl.read_csv(path), fs.fit(path, "bdi", "kerby", columns=BIG_FIVE)
    tree = DecisionTreeRegressor(max_leaf_nodes=3, min_samples_leaf=7).fit(frame.select("bfneur"), frame["bdi"])
    sides = frame["bfneur"].to_numpy()[:, None]
    cuts = card.items["bfneur"].cuts
    assert ((sides < cuts) == (sides <= np.sort(tree.tree_.threshold[tree.tree_.feature >= 0]))).all()
    assert card.items["bfneur"].bin_points == (0, 1, 2)
    assert "no significant split" in card.fit.left_out["bfopen"]
    regression = np.column_stack([np.ones(len(frame)), frame.select(BIG_FIVE)])
    best = np.corrcoef(regression @ np.linalg.lstsq(regression, frame["bdi"])[0], frame["bdi"])[0, 1]
    assert np.corrcoef(scores(card, frame), frame["bdi"])[0, 1] > 0.9 * best


def test_burgess_design_on_parole(shared):
    frame = pl.read_csv(shared / "data/tables/parole.csv")
    card = fs.fit(frame, "violator", "burgess", categorical=["state", "crime"], cuts={"age": 30}, alpha=1)
    scored, y = fs.score(card, frame, points=True), frame["violator"]
    for name in frame.drop("violator").columns:
        points = scored[f"points_{name}"]
        assert set(points) == {0, 1} and y.filter(points == 1).mean() > y.filter(points == 0).mean()
    above = frame.select(pl.col("violator").mean().over("state") > y.mean()).to_series()
    assert ((scored["points_state"] == 1) == above).all()
    assert card.items["age"].cuts == (30,)
    assert card.items["time.served"].cuts[0] == pytest.approx(frame["time.served"].median(), abs=0.1)
    assert "median" in card.fit.items["time.served"]["note"] and "base rate" in card.fit.items["state"]["note"]
    assert roc_auc_score(y, scored["score"]) > 0.7


@pytest.mark.parametrize(
    ("rates", "options", "item"),
    [
        ([0.1, 0.5], {}, {"cuts": [9.5]}),
        ([0.9, 0.5, 0.1], {}, {"cuts": [9.5, 19.5], "points": [2, 1, 0]}),
        ([0.7, 0.1, 0.8], {}, {"cuts": [9.5, 19.5], "points": [1, 0, 1]}),
        ([0.6, 0.1, 0.9], {"signs": "x"}, {"cuts": [19.5]}),
        ([0.1, 0.3, 0.9], {"max_cuts": 1}, {"cuts": [19.5]}),
        ([0.05, 0.15, 0.6, 0.95], {}, {"cuts": [19.5, 29.5]}),
        ([0.05, 0.35, 0.65, 0.95], {"max_cuts": 5, "alpha": 0.001}, {"cuts": [9.5, 19.5, 29.5]}),
    ],
)
def test_kerby_finds_the_steps(rates, options, item):
    assert items(fs.fit(stepped(rates), "y", "kerby", **options)) == {"x": item}


def test_kerby_cuts_a_large_column_where_a_tree_does():
    rng = np.random.default_rng(0)
    x = rng.normal(size=30_000).astype(np.float32)
    y = x + rng.normal(size=len(x))
    card = fs.fit(pl.DataFrame({"x": x, "y": y}), "y", "kerby", max_cuts=4)
    tree = DecisionTreeRegressor(max_leaf_nodes=5, min_samples_leaf=7).fit(x[:, None], y)
    assert (scores(card, pl.DataFrame({"x": x})) == stats.rankdata(tree.predict(x[:, None]), "dense") - 1).all()


def test_kerby_groups_levels():
    frame = stepped([0.9, 0.1, 0.5, 0.1]).with_columns((pl.col("x") // 10).cast(str))
    groups = fs.fit(frame, "y", "kerby").items["x"].groups
    assert [(group.values, group.points) for group in groups] == [(("1", "3"), 0), (("2",), 1), (("0",), 2)]


@pytest.mark.parametrize("method", ["kerby", "burgess"])
@pytest.mark.parametrize(("rows", "points"), [(30, 1), (2, 0)])
def test_gaps_and_codes_earn_points_from_enough_rows(method, rows, points):
    frame = pl.DataFrame({"x": [0] * 60 + [1] * 40 + [None, -9] * rows, "y": [0] * 60 + [1] * (40 + 2 * rows)})
    card = fs.fit(frame, "y", method, special={"x": [-9]})
    assert items(card)["x"] == {"cuts": [0.5], "special": {"-9": points}, "missing_points": points}


def test_burgess_needs_no_outcome_with_signs():
    frame = pl.DataFrame({"complaints": [0, 1, 3, 5], "theft": ["no", "yes", "no", "no"], "age": [20, 30, 40, 50]})
    card = fs.fit(frame, method="burgess", signs="complaints,theft=yes,-age", cuts={"complaints": 3})
    assert scores(card, frame).tolist() == [1, 2, 1, 1] and card.prediction is None


def test_zscore_takes_signs_from_the_outcome():
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(1e9, 3, 200), rng.normal(0, 1e-6, 200), rng.random(200) < 0.3
    frame = pl.DataFrame({"a": a, "b": b, "c": c, "y": a - 3e6 * b + 5 * c})
    expected = stats.zscore(np.column_stack([a, -b, c]), ddof=1).sum(axis=1)
    np.testing.assert_allclose(scores(fs.fit(frame, "y", "zscore"), frame), expected, atol=1e-4)


def test_dawes_scales_by_sd_or_range():
    frame = pl.DataFrame({"a": [0, 5, 10, None], "b": [1.0, 2, 3, 2], "c": [1, 2, 3, 4], "d": list("xyxx")})
    signs = {"a": 1, "b": -1, "c": 0, "d": "y"}
    by_range = fs.fit(frame, method="dawes", signs=signs, scale="range")
    assert scores(by_range, frame).tolist() == [0, 1, 0, 0] and by_range.fit.left_out == {"c": "its sign is 0"}
    by_sd = scores(fs.fit(frame, method="dawes", signs=signs), frame)
    np.testing.assert_allclose(by_sd, [-1 + 1.5**0.5 - 0.5, 1.5, 1 - 1.5**0.5 - 0.5, -0.5], atol=1e-5)


def test_dawes_needs_no_data_with_declared_ranges():
    card = fs.fit(method="dawes", signs="love,-fights,kind=it's", ranges={"love": (0, 10), "fights": (1, 5)})
    frame = pl.DataFrame({"love": [5, 11], "fights": [2, 2], "kind": ["it's", "no"]})
    assert fs.score(card, frame).select("score", "unscored").rows() == [(1.25, None), (None, "invalid: love")]
    with pytest.raises(fs.DataError, match="outside its declared range"):
        fs.fit(frame, method="dawes", signs="love", ranges={"love": (0, 10)})
