import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx
from scipy import stats
from sklearn import metrics as peer

import fastscore as fs
from fastscore.evidence.evaluation import scores as score_sums
from fastscore.fitting.counting import streaming
from tests.evidence.loans import ITEMS, loan_card, loans
from tests.evidence.test_metrics import plain_delong

pytestmark = pytest.mark.usefixtures("either_way")
CARD, DATA = loan_card(), loans()
SCORED = fs.score(CARD, DATA, points=True)


@pytest.fixture(autouse=True)
def several_batches(monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_ROWS", 250)


def weighted_r(x, y, weights=None):
    covariance = np.cov(x, y, aweights=weights)
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


def plain_alpha(points):
    items = points.shape[1]
    return items / (items - 1) * (1 - points.var(axis=0).sum() / points.sum(axis=1).var())


@pytest.mark.parametrize("weights", [None, "w"])
def test_binary_metrics_match_scikit_learn(weights):
    rows = SCORED.drop_nulls(["score", "bad"])
    y, score, w = rows["bad"], rows["score"], rows["w"] if weights else None
    found = fs.evaluate(CARD, DATA, "bad", weights=weights).metrics
    false_rate, true_rate, _ = peer.roc_curve(y, score, sample_weight=w)
    assert found["auc"] == approx(peer.roc_auc_score(y, score, sample_weight=w), abs=1e-12)
    assert found["gini"] == approx(2 * found["auc"] - 1)
    assert found["ks"] == approx(np.abs(true_rate - false_rate).max())
    assert found["r"] == approx(weighted_r(score, y, w))
    assert found["brier"] == approx(peer.brier_score_loss(y, rows["prediction"], sample_weight=w))
    assert found["rate"] == approx(np.average(y, weights=w))
    assert found["mean_prediction"] == approx(np.average(rows["prediction"], weights=w))


def test_intervals_follow_delong_and_fisher_and_ignore_the_scale_of_weights():
    rows = SCORED.drop_nulls(["score", "bad"])
    found = fs.evaluate(CARD, DATA, "bad").metrics
    error = plain_delong(rows["score"].to_numpy(), rows["bad"].to_numpy())
    assert (found["auc_low"], found["auc_high"]) == approx(stats.norm.interval(0.95, found["auc"], error))
    assert (found["r_low"], found["r_high"]) == approx(stats.pearsonr(rows["score"], rows["bad"]).confidence_interval())
    assert fs.evaluate(CARD, DATA.with_columns(w=1000), "bad", weights="w").metrics == approx(found)


def test_expectancy_and_calibration():
    result, rows = fs.evaluate(CARD, DATA, "bad"), SCORED.drop_nulls(["score", "bad"])
    expected = rows.group_by("score").agg(rows=pl.len(), events=pl.sum("bad"), rate=pl.mean("bad")).sort("score")
    assert_frame_equal(result.expectancy.select(expected.columns), expected, check_dtypes=False)
    for row in result.expectancy.to_dicts():
        assert (row["low"], row["high"]) == approx(
            stats.binomtest(row["events"], row["rows"]).proportion_ci(0.95, "wilson")
        )
    gaps = 0
    for row in result.calibration.to_dicts():
        inside = rows.filter(pl.col("score").is_between(row["score"], row["score_to"]))
        assert (row["rows"], row["predicted"]) == approx((inside.height, inside["prediction"].mean()))
        gaps += abs(inside["prediction"].sum() - inside["bad"].sum())
    assert result.calibration["rows"].sum() == rows.height
    assert result.metrics["calibration_error"] == approx(gaps / rows.height)


@pytest.mark.parametrize(("slope", "flagged"), [(0.3, ["high", "high, medium"]), (-0.3, ["low", "low, medium"])])
def test_the_confusion_table_flags_the_side_that_the_card_calls_risky(slope, flagged):
    result = fs.evaluate(loan_card(prediction={"link": "logit", "slope": slope}), DATA, "bad")
    rows = SCORED.drop_nulls(["score", "bad"])
    assert result.confusion["flagged"].to_list() == flagged
    assert result.metrics["auc"] == approx(peer.roc_auc_score(rows["bad"], rows["score"] * slope))
    for row in result.confusion.to_dicts():
        called = rows["band"].is_in(row["flagged"].split(", "))
        assert [row[cell] for cell in ("tn", "fp", "fn", "tp")] == list(peer.confusion_matrix(rows["bad"], called).flat)
        assert row["sensitivity"] == approx(peer.recall_score(rows["bad"], called))
        assert row["precision"] == approx(peer.precision_score(rows["bad"], called))


def test_without_a_prediction_the_auc_is_never_turned_around():
    result = fs.evaluate(loan_card(prediction=None), DATA, "bad", event=0)
    assert result.metrics["auc"] < 0.5 and result.metrics["brier"] is None
    assert any("fewer events" in note for note in result.notes)
    assert result.confusion["flagged"][0] == "low"


def test_bands_made_by_cases_are_ordered_by_score():
    cases = [{"when": "score >= 10", "label": "top"}, {"when": "points_late = 5", "label": "late"}]
    result = fs.evaluate(loan_card(bands={"cases": cases, "other_label": "rest"}), DATA, "bad")
    assert result.bands["band"].to_list() == ["rest", "late", "top", None]


@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_numeric_outcome_keeps_its_digits(offset):
    card = loan_card(
        intercept=offset, bands=None, prediction={"link": "identity", "intercept": 0.75 * offset, "slope": 0.25}
    )
    data = DATA.with_columns(pl.col("loss") + offset)
    result, rows = fs.evaluate(card, data, "loss"), fs.score(card, data).drop_nulls(["score", "loss"])
    r = stats.pearsonr(rows["score"] - offset, rows["loss"] - offset).statistic
    assert (result.metrics["r"], result.metrics["r2"]) == approx((r, r**2))
    assert result.metrics["mae"] == approx(peer.mean_absolute_error(rows["loss"], rows["prediction"]))
    assert result.metrics["prediction_r2"] == approx(peer.r2_score(rows["loss"], rows["prediction"]))
    middle = result.expectancy.row(5, named=True)
    losses = rows.filter(score=middle["score"])["loss"].to_numpy() - offset
    expected = [losses.mean(), *stats.ttest_1samp(losses, 0).confidence_interval()]
    assert [middle[name] - offset for name in ("mean", "low", "high")] == approx(expected, abs=1e-5)


def test_unscored_rows_are_counted_everywhere():
    result = fs.evaluate(CARD, DATA, "bad")
    reasons = dict(SCORED["unscored"].drop_nulls().value_counts().rows())
    assert dict(result.unscored.rows()) == reasons
    assert (result.counts["invalid"], result.counts["missing"]) == (
        reasons["invalid: housing"],
        reasons["missing: debt"],
    )
    assert result.counts["evaluated"] + result.counts["no_outcome"] + result.counts["unscored"] == DATA.height
    assert result.bands["rows"].sum() == DATA.height
    assert set(result.bins.group_by("item").agg(pl.sum("rows"))["rows"]) == {DATA.height}
    boats = DATA.filter(housing="boat")
    assert result.bins.filter(kind="unlisted").select("rows", "rate").row(0) == approx(
        (boats.height, boats["bad"].mean())
    )


@pytest.mark.parametrize(
    "total", [{}, {"method": "mean", "min_items": 2}, {"method": "prorated", "min_items": 3, "round": 0}]
)
@pytest.mark.parametrize("weights", [None, "w"])
def test_item_statistics_match_numpy(total, weights):
    card = loan_card(total=total)
    result, rows = fs.evaluate(card, DATA, weights=weights), fs.score(card, DATA, points=True).drop_nulls("score")
    complete = rows.drop_nulls([f"points_{name}" for name in ITEMS])
    # A weight of 2.5 is five copies of a row of weight 0.5.
    rows, complete = (
        each[np.repeat(range(len(each)), (each["w"] * 2).cast(int) if weights else 1)] for each in (rows, complete)
    )
    points = complete.select(f"points_{name}" for name in ITEMS).to_numpy()
    assert result.metrics["alpha"] == approx(plain_alpha(points))
    assert result.metrics["score_mean"] == approx(rows["score"].mean())
    assert result.metrics["score_median"] == np.quantile(rows["score"], 0.5, method="inverted_cdf")
    assert weights or (result.metrics["score_sd"], result.counts["complete"]) == approx(
        (rows["score"].std(), len(complete))
    )
    for place, item in enumerate(result.items.to_dicts()):
        answered, rest = rows.drop_nulls(f"points_{item['item']}"), np.delete(points, place, axis=1)
        assert item["r_score"] == approx(weighted_r(answered[f"points_{item['item']}"], answered["score"]))
        assert item["r_rest"] == approx(weighted_r(points[:, place], rest.sum(axis=1)))
        assert item["alpha_without"] == approx(plain_alpha(rest))


@pytest.mark.parametrize("target", ["bad", "loss", None])
def test_a_subgroup_equals_an_evaluation_of_its_rows(target):
    card = loan_card(total={"method": "mean", "min_items": 3}) if target is None else CARD
    result = fs.evaluate(card, DATA, target, weights="w", by="region")
    assert result.subgroups["group"].to_list() == ["east", "north", "west", None]
    assert result.metrics == approx(fs.evaluate(card, DATA, target, weights="w").metrics)
    for group in result.groups:
        alone = fs.evaluate(card, DATA.filter(pl.col("region").eq_missing(group.group)), target, weights="w")
        assert (group.counts, group.metrics) == (alone.counts, approx(alone.metrics))
        for table in ("expectancy", "confusion", "bins", "items", "unscored", "distribution"):
            assert_frame_equal(getattr(group, table), getattr(alone, table))


def test_too_many_distinct_scores_are_rounded_and_reported(monkeypatch):
    random = np.random.default_rng(3)
    score = random.standard_cauchy(5000)
    data = pl.DataFrame({"x": score, "y": score + random.normal(size=5000) > 0})
    card, exact = loan_card(items={"x": {}}, bands=None), peer.roc_auc_score(data["y"], score)
    assert fs.evaluate(card, data, "y").metrics["auc"] == approx(exact, abs=1e-14)
    monkeypatch.setattr(score_sums, "MOST_SCORES", 600)
    result = fs.evaluate(card, data, "y")
    assert result.metrics["auc"] == approx(exact, abs=1e-4)
    assert result.expectancy.height <= 600 and result.expectancy["rows"].sum() == 5000
    assert any("taken as ties" in note for note in result.notes)


def test_files_of_several_types_equal_the_frame(tmp_path):
    DATA[:300].write_parquet(tmp_path / "a.parquet")
    DATA[300:600].cast({"bad": pl.Boolean, "late": pl.Float32}).write_parquet(tmp_path / "b.parquet")
    DATA[600:].write_csv(tmp_path / "c.csv")
    whole = fs.evaluate(CARD, DATA, "bad", weights="w", by="late")
    for data in (sorted(tmp_path.iterdir()), DATA.to_pandas(), DATA.to_arrow(), DATA.lazy()):
        assert_frame_equal(fs.evaluate(CARD, data, "bad", weights="w", by="late").subgroups, whole.subgroups)


def test_columns_may_share_the_names_of_outputs():
    renamed = DATA.rename({"bad": "score", "region": "band", "w": "^.*$"})
    found = fs.evaluate(CARD, renamed, "score", by="band", weights="^.*$")
    assert found.metrics == approx(fs.evaluate(CARD, DATA, "bad", weights="w").metrics)


def test_a_text_outcome_needs_its_event_unless_the_card_remembers_it():
    data = DATA.with_columns(pl.col("bad").replace_strict({0: "good", 1: "late"}, default=""))
    with pytest.raises(fs.UsageError, match=r"'good', 'late'.*--event"):
        fs.evaluate(CARD, data, "bad")
    fitted = loan_card(fit={"method": "kerby", "target": "bad", "event": "late"})
    expected = approx(fs.evaluate(CARD, DATA, "bad").metrics)
    assert fs.evaluate(CARD, data, "bad", event="late").metrics == expected
    assert fs.evaluate(fitted, data, "bad").metrics == expected


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"target": "nope"}, "nope"),
        ({}, {"event": 1}, "needs --target"),
        ({}, {"target": "bad", "event": "yes"}, "'yes' is not a value"),
        ({"bad": pl.col("bad") + 1}, {"target": "bad"}, "--event"),
        ({"bad": None}, {"target": "bad"}, "no known value"),
        ({"bad": np.inf}, {"target": "bad"}, "infinite"),
        ({"bad": pl.date(2020, 1, 1)}, {"target": "bad"}, "numbers, Booleans or text"),
        ({"w": -1}, {"weights": "w"}, "holds -1"),
        ({"w": 0}, {"weights": "w"}, "0 in every"),
        ({}, {"weights": "age"}, "a missing value"),
        ({}, {"weights": "housing"}, "column of numbers"),
        ({}, {"by": "loss"}, "more than 500 values"),
        ({"region": pl.concat_list("late")}, {"by": "region"}, "Give --by"),
    ],
)
def test_bad_input_is_explained(change, options, message):
    with pytest.raises(fs.FastscoreError, match=message):
        fs.evaluate(CARD, DATA.with_columns(**change), **options)


def test_what_is_undefined_is_none():
    with pytest.raises(fs.DataError, match="no rows"):
        fs.evaluate(CARD, DATA.clear(), "bad")
    assert fs.evaluate(CARD, DATA.with_columns(bad=0), "bad").metrics["auc"] is None
    nothing = fs.evaluate(CARD, DATA.with_columns(housing=pl.lit("boat")), "bad", by="region")
    assert nothing.counts["invalid"] == DATA.height and set(nothing.metrics.values()) == {None}
    constant = fs.evaluate(loan_card(items={"debt": {"scale": 3}}), DATA.with_columns(debt=0.1), "bad")
    assert (constant.metrics["auc"], constant.metrics["r"], constant.items["r_score"][0]) == (0.5, None, None)


@pytest.mark.parametrize(("items", "alpha"), [("-A1 A2 A3 A4 A5", 0.70), ("N1 N2 N3 N4 N5", 0.81)])
def test_the_published_alphas_of_the_bfi(shared, items, alpha):
    keys = {name.lstrip("-"): {"reverse": name.startswith("-")} for name in items.split()}
    answers = pl.read_csv(shared / "data/tables/bfi.csv", null_values="NA", columns=list(keys))
    card = fs.Card.from_dict(
        {"version": 1, "name": "scale", "items": keys, "inputs": [{"columns": list(keys), "min": 1, "max": 6}]}
    )
    assert round(fs.evaluate(card, answers.select(pl.all().fill_null(pl.all().median()))).metrics["alpha"], 2) == alpha
