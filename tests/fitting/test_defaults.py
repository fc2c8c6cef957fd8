"""Ordinary data on which a default fit could be poor without a word."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

import fastscore as fs
from fastscore.fitting.selection import q_values
from tests.cli.running import fastscore
from tests.fitting.tables import outcome

METHODS = ["burgess", "kerby", "zscore", "checklist", "points"]


def table(rows, noise=0, seed=0, base=-1.5):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5 + noise, rows))
    columns = {f"{'x' if at < 5 else 'n'}{at}": values for at, values in enumerate(x)}
    return pl.DataFrame(columns | {"y": outcome(rng, base + np.array([0.7, 0.6, 0.5, 0.4, 0.4]) @ x[:5])})


def noise_in(card):
    return sum(name.startswith("n") for name in card.columns)


def auc(card, frame):
    return roc_auc_score(frame["y"], fs.score(card, frame)["prediction"])


@pytest.mark.parametrize("method", METHODS)
def test_weights_are_relative(method):
    frame = table(1500, 20).with_columns(w=np.random.default_rng(1).integers(500, 5000, 1500))
    card = fs.fit(frame, "y", method, weights="w")
    assert noise_in(card) <= 3 and card.fit.rows == 1500
    assert fs.fit(frame.with_columns(pl.col("w") / 1024), "y", method, weights="w") == card


@pytest.mark.parametrize("method", METHODS)
def test_undersampled_goods_lose_little_and_raise_no_drift(method):
    whole, test = table(30_000, 10, base=-3.5), table(30_000, 10, seed=1, base=-3.5)
    kept = whole.filter((pl.col("y") == 1) | (pl.int_range(pl.len()) % 10 == 0)).with_columns(w=10 - 9 * pl.col("y"))
    card = fs.fit(kept, "y", method, weights="w")
    assert auc(card, test) > auc(fs.fit(whole, "y", method), test) - 0.015
    assert fs.drift(card, whole).metrics["psi"] < 0.02
    assert fs.drift(card, kept, weights="w").metrics["psi"] < 1e-9
    assert fs.drift(card, whole, kept, weights="w").metrics["psi"] < 0.02


def test_least_sizes_and_tables_count_real_rows():
    frame = table(600).with_columns(w=pl.when(pl.col("x0") > 2).then(500.0).otherwise(1.0))
    cuts = fs.best_cuts(frame, "y", min_leaf=50, weights="w")
    assert (cuts["left_rows"] + cuts["right_rows"] == 600).all()
    assert min(cuts["left_rows"].min(), cuts["right_rows"].min()) >= 50
    figures = fs.fit(frame, "y", "burgess", weights="w", columns=["x0"], cuts={"x0": 0}).fit.items["x0"]
    sides = frame.group_by(pl.col("x0") >= 0).agg(pl.len(), pl.sum("w")).sort("x0")
    assert figures["rows"][:2] == sides["len"].to_list()
    assert figures["weighted"][:2] == pytest.approx(600 * sides["w"] / sides["w"].sum(), rel=1e-5)


def test_a_table_of_counts_is_its_rows():
    rows = table(2000).select(pl.col("x0", "x1").round(), "y")
    rows = rows.with_columns(pl.when(pl.col("x0") < 3).then("x0"))
    counts = rows.group_by(pl.all(), maintain_order=True).len("people")
    card = fs.fit(rows.drop_nulls(), "y", "kerby")
    folded, plain = fs.evaluate(card, counts, "y", frequency="people"), fs.evaluate(card, rows, "y")
    assert folded.counts == plain.counts and folded.metrics == pytest.approx(plain.metrics)
    assert fs.drift(card, counts, frequency="people").psi.equals(fs.drift(card, rows).psi)
    assert fs.best_cuts(counts, "y", frequency="people")["p_value"].to_list() == pytest.approx(
        fs.best_cuts(rows, "y")["p_value"].to_list()
    )
    options = {"models": ["kerby", "logistic"], "resamples": 0, "draws": 0}
    assert fs.compare(counts, "y", frequency="people", **options).counts["used"] == 2000
    with pytest.raises(fs.DataError, match=r"holds .*\.5, but it counts rows"):
        fs.fit(counts.with_columns(pl.col("people") + 0.5), "y", "kerby", frequency="people")


@pytest.mark.parametrize(
    ("rates", "points"),
    [((5, 50, 44), [0, 1]), ((10, 40, 70), [0, 1, 2]), ((60, 10, 58), [1, 0, 1]), ((5, 90, 50), [0, 2, 1])],
)
def test_kerbys_points_follow_the_outcome(rates, points):
    cells = [(x, y, 50 * (rate if y else 100 - rate)) for x, rate in enumerate(rates) for y in (0, 1)]
    card = fs.fit(pl.DataFrame(cells, ["x", "y", "n"], orient="row"), "y", "kerby", frequency="n")
    assert list(card.items["x"].bin_points) == points


def test_kerbys_least_leaf_grows():
    card = fs.fit(table(6400), "y", "kerby")
    assert card.fit.settings["min_leaf"] == 64 <= min(min(each["rows"][:-1]) for each in card.fit.items.values())


@pytest.mark.parametrize("tail", ["standard_t", "pareto"])
def test_p_values_hold_for_heavy_tails(tail):
    rng, p = np.random.default_rng(0), []
    for _ in range(20):
        noise = {f"n{at}": rng.normal(size=500) for at in range(150)}
        p += fs.best_cuts(pl.DataFrame(noise | {"y": getattr(rng, tail)(2, 500)}), "y")["p_value"].to_list()
    assert np.mean(np.array(p) < 0.01) < 0.015


@pytest.mark.parametrize("method", ["burgess", "zscore"])
def test_noise_is_left_out_unless_asked_for(method):
    frame = table(1500, 50)
    card = fs.fit(frame, "y", method)
    assert len(card.items) - noise_in(card) == 5 and noise_in(card) <= 2
    assert all("--alpha 1" in why for why in card.fit.left_out.values())
    assert len(fs.fit(frame, "y", method, alpha=1).items) == 55
    assert list(fs.fit(frame, "y", method, columns=["n5", "n6"]).items) == ["n5", "n6"]


def test_q_values_are_benjamini_and_hochbergs_among_noise():
    p = np.append(np.linspace(0.3, 1, 30), [0.001, 0.004, 0.02])
    assert list(q_values(dict(enumerate(p))).values()) == pytest.approx(multipletests(p, method="fdr_bh")[1])


def test_points_keeps_about_one_noise_column_in_twenty():
    assert np.mean([noise_in(fs.fit(table(1500, 20, seed), "y", "points")) for seed in range(10)]) < 1.7


@pytest.mark.parametrize("gaps", [1, 5, 30])
def test_one_row_moves_a_small_bin_little(gaps):
    frame, place = table(2000), pl.int_range(pl.len())
    frame = frame.with_columns(pl.when(place >= gaps).then("x0"))
    cards = [
        fs.fit(frame.with_columns(y=pl.when(place < gaps).then(place < bads).otherwise("y")), "y", "points")
        for bads in (0, 1)
    ]
    none, one = (card.items["x0"].missing_points for card in cards)
    assert 0 <= none - one < 10 and (gaps > 5 or abs(none) < 12)
    assert min(min(each["bin_iv"]) for card in cards for each in card.fit.items.values()) >= 0


def test_a_lone_gap_stays_near_neutral(shared):
    cards = (fs.fit(shared / f"faults/one_gap_{outcome}.csv", "bad", "points") for outcome in ("good", "bad"))
    good, bad = (card.items["x"].missing_points for card in cards)
    assert 0 <= good - bad < 10


GRADES = list("GFEDCBA")[::-1]


def graded():
    rng = np.random.default_rng(3)
    rank = rng.choice(7, 3000, p=[0.3, 0.25, 0.2, 0.15, 0.07, 0.025, 0.005])
    y = outcome(rng, 0.5 * rank - 2.5) * (rank < 6)  # by chance, the few worst have no event
    return pl.DataFrame({"grade": np.array(GRADES)[rank], "y": y})


@pytest.mark.parametrize("method", METHODS)
def test_order_is_kept_however_it_is_declared(method, tmp_path):
    frame = graded()
    pandas = frame.to_pandas().astype({"grade": pd.CategoricalDtype(GRADES, ordered=True)})
    pandas.to_parquet(tmp_path / "a.parquet")
    card = fs.fit(frame, "y", method, ordered={"grade": GRADES})
    for data in (frame.cast({"grade": pl.Enum(GRADES)}), pandas, tmp_path / "a.parquet"):
        assert fs.fit(data, "y", method) == card
    risk = fs.score(card, pl.DataFrame({"grade": GRADES}))["prediction"]
    assert risk[6] > risk[0] and risk.head(6).is_sorted()


def test_an_ordered_outcome_is_fitted_by_its_ranks():
    order = ["none", "mild", "severe"]
    frame = table(500).select("x0", "x1", rank=1 + (pl.col("x0") > 0).cast(int) + pl.col("y"))
    named = frame.select("x0", "x1", y=pl.col("rank").replace_strict([1, 2, 3], order))
    card = fs.fit(named, "y", "kerby", ordered={"y": order})
    assert card.rules_hash == fs.fit(frame, "rank", "kerby").rules_hash
    assert fs.evaluate(card, named, "y").metrics == fs.evaluate(card, frame, "rank").metrics
    with pytest.raises(fs.UsageError, match="'severe', which is not in its order"):
        fs.fit(named, "y", "kerby", ordered={"y": ["none", "mild", "bad"]})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("mark", ["Y", 1.0, True])
def test_a_flag_or_blank_is_a_predictor(method, mark):
    frame = table(1000).select("y", flag=pl.when(pl.col("x0") > 0.5).then(pl.lit(mark)))
    card = fs.fit(frame, "y", method)
    assert auc(card, frame) == pytest.approx(roc_auc_score(frame["y"], frame["flag"].is_not_null()))


@pytest.mark.parametrize("method", METHODS)
def test_one_infinity_costs_one_row(method):
    frame = table(1000)
    frame[0, "x0"] = np.inf
    card = fs.fit(frame, "y", method)
    assert "x0" in card.columns and any("infinite" in note for note in card.fit.notes)
    assert fs.score(card, frame)["score"].null_count() == 1


@pytest.mark.parametrize("method", METHODS)
def test_doubts_are_noted(method):
    frame = table(2000)
    assert not fs.fit(frame, "y", method).fit.notes
    leaky = frame.with_columns(recovered=pl.col("y") * pl.col("x4").exp())
    assert "'recovered' alone nearly gives" in fs.fit(leaky, "y", method).fit.notes[0]
    coded = frame.with_columns(x0=pl.when(pl.int_range(pl.len()) % 400 == 0).then(-9).otherwise(pl.col("x0").exp()))
    assert "--special x0=-9" in fs.fit(coded, "y", method).fit.notes[0]
    assert not fs.fit(coded, "y", method, special=[-7, -9]).fit.notes
    if method == "points":
        assert not fs.fit(coded, "y", card=fs.fit(coded, "y", method, special=[-7, -9]), refit=True).fit.notes


def test_too_many_items_are_noted_first_in_the_report(tmp_path):
    table(100).write_csv(tmp_path / "a.csv")
    flags = ["--target", "y", "--method", "zscore", "--alpha", "1", "--special=-7,-9", "--exclude", "x4"]
    result = fastscore("fit", tmp_path / "a.csv", *flags, "-o", tmp_path / "a.yaml")
    card = fs.load(tmp_path / "a.yaml")
    assert result.out.startswith("Note: 4 items rest on") and list(card.items["x0"].special) == ["-7", "-9"]
    assert card.fit.settings["special"] == {"*": ["-7", "-9"]} and card.fit.settings["exclude"] == ["x4"]


def test_compare_does_not_turn_a_card_round():
    frame, card = table(1000), fs.Card.from_dict({"version": 1, "name": "a", "items": {"x0": {"weight": -1}}})
    result = fs.compare(frame, "y", card=card, models=["logistic"], resamples=0, draws=0)
    gini = result.models.filter(model="a")["gini"].item()
    assert gini == pytest.approx(fs.evaluate(card, frame, "y").metrics["gini"], abs=0.02) and gini < -0.2


def test_calibrating_keeps_the_evidence_and_a_true_scale():
    card = fs.fit(table(3000), "y", "points")
    again = fs.fit(table(3000, seed=1, base=-3), "y", card=card)
    scale, line = again.fit.settings, again.prediction
    assert again.fit.items == card.fit.items and "600 now means" in again.fit.notes[0]
    assert np.exp(-line.intercept - 600 * line.slope) == pytest.approx(scale["base_odds"], rel=1e-5)
    assert fs.fit(table(100), card=card).fit.settings["base_odds"] == 50
