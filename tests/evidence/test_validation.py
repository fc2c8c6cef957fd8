"""The statistics of validation, each against an independent implementation or a published value."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import confusion_matrix, roc_auc_score
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.proportion import proportion_confint

import fastscore as fs
from fastscore.evidence.review import review
from tests.cases import card_from
from tests.cli.running import fastscore
from tests.fitting.test_revising import loans

TRAIN, TEST = loans(3000, seed=2), loans(1500, seed=1, base=-1.7)


@pytest.fixture(scope="module", params=["points", "kerby"])
def card(request):
    return fs.fit(TRAIN, "y", request.param)


def test_thresholds(card):
    result, scored = fs.evaluate(card, TEST, "y"), fs.score(card, TEST)
    assert result.thresholds["threshold"].to_list() == sorted(set(scored["score"]))
    for row in result.thresholds[1:-1].gather_every(1 + result.thresholds.height // 9).iter_rows(named=True):
        flagged = scored["score"] >= row["threshold"] if result.rising else scored["score"] <= row["threshold"]
        tn, fp, fn, tp = confusion_matrix(TEST["y"], flagged).ravel()
        risk = scored.filter(score=row["threshold"])["prediction"][0]
        expected = {"sensitivity": tp / (tp + fn), "specificity": tn / (tn + fp), "precision": tp / (tp + fp)}
        expected |= {"accepted": 1 - flagged.mean(), "accepted_rate": TEST["y"].filter(~flagged).mean()}
        expected |= {"net_benefit": (tp - fp * risk / (1 - risk)) / 1500, "lift": tp / (tp + fp) / TEST["y"].mean()}
        expected["negative_likelihood_ratio"] = (1 - expected["sensitivity"]) / expected["specificity"]
        expected |= zip(
            ("sensitivity_low", "sensitivity_high"), proportion_confint(tp, tp + fn, method="wilson"), strict=True
        )
        assert {key: row[key] for key in expected} == pytest.approx(expected)


@pytest.mark.parametrize("weighted", [False, True])
def test_calibration(card, weighted):
    weights = np.random.default_rng(0).uniform(1, 9, 1500) if weighted else np.ones(1500)
    found = fs.evaluate(card, TEST.with_columns(w=weights), "y", weights="w" if weighted else None).metrics
    risk, y = fs.score(card, TEST)["prediction"].to_numpy(), TEST["y"].to_numpy()
    log_odds, options = np.log(risk / (1 - risk)), {"family": sm.families.Binomial(), "var_weights": weights}
    models = {
        "slope": sm.GLM(y, sm.add_constant(log_odds), **options),
        "intercept": sm.GLM(y, np.ones(1500), offset=log_odds, **options),
    }
    for name, model in models.items():
        fit = model.fit(cov_type="HC0" if weighted else "nonrobust")
        ours = [found[f"calibration_{name}{end}"] for end in ("", "_low", "_high")]
        assert ours == pytest.approx([fit.params[-1], *fit.conf_int()[-1]], rel=1e-4)
    assert found["observed_expected_low"] < found["observed_expected"] == pytest.approx(weights @ y / (weights @ risk))


def test_delongs_paired_test_by_its_definition(card):
    other = fs.fit(TRAIN, "y", "zscore", columns=["a", "job"])
    result, y = fs.evaluate(card, TEST, "y", against=other), TEST["y"].to_numpy() == 1
    risks = [fs.score(each, TEST)["prediction"].to_numpy() for each in (card, other)]
    wins = [(np.sign(risk[y][:, None] - risk[~y]) + 1) / 2 for risk in risks]
    variance = sum(np.var((wins[0] - wins[1]).mean(axis), ddof=1) / wins[0].shape[1 - axis] for axis in (0, 1))
    gap = roc_auc_score(y, risks[0]) - roc_auc_score(y, risks[1])
    expected = [gap, gap - 1.959964 * variance**0.5, 2 * stats.norm.sf(abs(gap) / variance**0.5)]
    assert [result.versus[key] for key in ("auc_difference", "auc_difference_low", "p_value")] == pytest.approx(
        expected, rel=1e-5
    )
    assert result.swaps["rows"].sum() == 1500 and result.swaps["events"].sum() == y.sum()


def test_swaps_and_subgroups_of_several_columns():
    old, new = (card_from(f"items: {{{name}: {{}}}}\nbands: {{cuts: [0], labels: [ok, bad]}}") for name in "ba")
    frame = TEST.with_columns(half=pl.col("noise") > 0)
    result = fs.evaluate(new, frame, "y", against=old, by=["job", "half"])
    swapped = frame.filter(pl.col("b") < 0, pl.col("a") >= 0)
    assert result.swaps.filter(band_against="ok", band="bad")["rows", "rate"].row(0) == (
        swapped.height,
        swapped["y"].mean(),
    )
    group, rows = result.groups[0], frame.filter(job="x", half=False, y=0)
    assert group.group == "x / false" and len(result.groups) == 6
    interval = proportion_confint((rows["a"] >= 0).sum(), rows.height, method="wilson")
    assert group.confusion["false_positive_rate_low", "false_positive_rate_high"].row(0) == pytest.approx(interval)


def test_several_scales():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(300, 1)) + rng.normal(size=(300, 6)), list("abcdef"))
    cards = [
        fs.Card.from_dict({"version": 1, "name": name, "items": {item: {} for item in name}}) for name in ("abc", "def")
    ]
    result, x = fs.evaluate(cards, frame), frame["a", "b", "c"].to_numpy()
    alpha = 1.5 * (1 - x.var(axis=0).sum() / x.sum(axis=1).var())
    expected = [
        alpha,
        *(1 - (1 - alpha) * stats.f.isf([0.025, 0.975], 299, 598)),
        x.sum(axis=1).std(ddof=1) * (1 - alpha) ** 0.5,
    ]
    assert result.scales["alpha", "alpha_low", "alpha_high", "sem"].row(0) == pytest.approx(expected)
    r = stats.pearsonr(x.sum(axis=1), frame["d", "e", "f"].sum_horizontal())
    assert result.correlations["r", "r_low", "r_high"].row(0) == pytest.approx([r.statistic, *r.confidence_interval()])
    assert "Correlations between scales" in fs.to_text(result)


@pytest.mark.parametrize("method", ["points", "zscore"])
def test_the_items_explain_the_scores_shift(method):
    card, later = fs.fit(TRAIN, "y", method), TEST.with_columns(pl.col("a") + 0.5)
    before, after = (
        fs.score(card, rows, points=True, keep=[]).select("score", "^points_.*$").mean().row(0)
        for rows in (TRAIN, later)
    )
    assert fs.drift(card, later).psi["points_shift"].to_list() == pytest.approx(np.subtract(after, before), abs=1e-6)


def test_screen():
    frame = TRAIN.with_columns(
        twin=-pl.col("a") + pl.col("noise") / 5, gappy=pl.when(pl.col("b") > 0).then("b"), same=1
    )
    result = fs.screen(frame, "y", validation=frame.with_columns(pl.col("b") + 1))
    table = {row["column"]: row for row in result.predictors.iter_rows(named=True)}
    assert (table["a"]["trend"], table["twin"]["trend"], table["a"]["correlate"]) == ("rising", "falling", "twin")
    assert table["a"]["auc"] == pytest.approx(roc_auc_score(frame["y"], frame["a"]), abs=0.015)
    assert table["a"]["p_value"] < 1e-9 and table["noise"]["p_value"] > 0.05 and table["same"]["note"] == "constant"
    assert table["a"]["psi"] == 0 and table["b"]["psi"] > 0.5 and table["gappy"]["missing"] == (frame["b"] <= 0).mean()
    jobs = frame.group_by("job").agg(bad=pl.sum("y"), good=(1 - pl.col("y")).sum())
    good, bad = jobs["good"] / jobs["good"].sum(), jobs["bad"] / jobs["bad"].sum()
    assert table["job"]["iv"] == pytest.approx(((good - bad) * (good / bad).log()).sum(), rel=1e-5)
    assert result.bins.filter(column="job")["rows"].sum() == 3000


def test_vif(card):
    points = fs.score(card, TRAIN, points=True).select("^points_.*$").to_numpy()
    expected = [variance_inflation_factor(sm.add_constant(points), at + 1) for at in range(points.shape[1])]
    assert review(card, TRAIN, None, {}).correlations["vif"].to_list() == pytest.approx(expected)


def test_the_model_document(tmp_path):
    TRAIN.write_csv(tmp_path / "a.csv")
    TEST.write_csv(tmp_path / "b.csv")
    flags = ["--target", "y", "--method", "points", "--validation", tmp_path / "b.csv", "--html", tmp_path / "a.html"]
    done = fastscore("fit", tmp_path / "a.csv", *flags, "-o", tmp_path / "a.yaml")
    card, page = fs.load(tmp_path / "a.yaml"), (tmp_path / "a.html").read_text()
    auc = f"{roc_auc_score(TEST['y'], fs.score(card, TEST)['prediction']):.3f}"
    assert auc in done.out and all(part in page for part in (auc, "VIF", "WoE", "Left out", "noise", "odds of 50 to 1"))
    assert "WoE" in fs.to_html(card) and "`" not in fs.to_html(fs.evaluate(card, TRAIN, "y"))
