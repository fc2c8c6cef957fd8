"""Checklists and points cards beside FasterRisk, optbinning and logistic regression. Accuracy prints with `-s`."""

import time
from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastscore as fs
from benchmarks.reference import reference_card, reference_frame, scaled
from tests.conftest import shared  # noqa: F401
from tests.fitting.tables import many_levels, mean_auc, outcome, public_table, rare_events, risk_by

TABLES = ["german", "hmeq", "parole", "bfi", "breast_cancer", "diabetes", "rare_events", "many_levels"]
UNTUNED = ["anes96", "fair", "randhie"]


def untuned_table(name):
    """Tables that played no part in choosing the defaults: a small one, one with 200 levels, and one of rare events."""
    frame = pl.from_pandas(getattr(pytest.importorskip("statsmodels.api").datasets, name).load_pandas().data)
    if name == "anes96":
        return frame.drop("PID", "vote").with_columns(y=frame["vote"].cast(pl.Int8))
    if name == "randhie":
        return frame.drop("mdvis").with_columns(y=(frame["mdvis"] >= 20).cast(pl.Int8))
    work = ["occupation", "occupation_husb", "educ"]
    return frame.select(
        pl.exclude("affairs", *work), work=pl.concat_str(work, separator="/"), y=(pl.col("affairs") > 0).cast(pl.Int8)
    )


@pytest.fixture
def table(request):
    match request.param:
        case "breast_cancer" | "diabetes" as name:
            data = load_diabetes() if name == "diabetes" else load_breast_cancer()
            event = data.target > np.median(data.target) if name == "diabetes" else data.target == 0
            return pl.DataFrame(data.data, schema=list(map(str, data.feature_names))).with_columns(
                y=event.astype(np.int8)
            )
        case "rare_events":
            return rare_events()
        case "many_levels":
            return many_levels()
        case name if name in UNTUNED:
            return untuned_table(name)
        case name:
            return public_table(request.getfixturevalue("shared"), name)


def texts(frame):
    return [name for name, dtype in frame.schema.items() if dtype == pl.String]


def fit_optbinning(predictors, y, categorical):
    optbinning = pytest.importorskip("optbinning")
    process = optbinning.BinningProcess(list(predictors), categorical_variables=categorical)
    return optbinning.Scorecard(process, LogisticRegression()).fit(predictors, y, metric_missing="empirical")


def optbinning_risk(train, test):
    model = fit_optbinning(train.drop("y").to_pandas(), train["y"].to_numpy(), texts(train))
    return model.predict_proba(test.drop("y").to_pandas())[:, 1]


def indicators(train, frame, *, deciles):
    """Each level, each column's gaps, and each number: as it is, or against its training deciles."""
    columns = []
    for column in train.drop("y"):
        value = pl.col(column.name)
        if column.dtype == pl.String:
            columns += [value == level for level in column.drop_nulls().unique().sort()]
        elif deciles:
            columns += [value <= cut for cut in sorted({column.quantile(step / 10) for step in range(1, 10)})]
        else:
            columns.append(value.fill_null(column.median()))
        columns += [value.is_null()] if column.has_nulls() else []
    matrix = frame.select(column.cast(pl.Float64).fill_null(0).alias(str(at)) for at, column in enumerate(columns))
    return matrix.to_numpy()


def fit_fasterrisk(matrix, y, most=1):
    fasterrisk = pytest.importorskip("fasterrisk.fasterrisk")
    search = fasterrisk.RiskScoreOptimizer(matrix, 2.0 * y - 1, k=10, lb=-most, ub=most)
    search.optimize()
    return search.get_models(0)[2]


def fasterrisk_risk(train, test, most=1):
    weights = fit_fasterrisk(indicators(train, train, deciles=True), train["y"].to_numpy(), most)
    return indicators(train, test, deciles=True) @ weights


def ebm_risk(train, test):
    model = pytest.importorskip("interpret.glassbox").ExplainableBoostingClassifier(outer_bags=4, interactions=3)
    return model.fit(train.drop("y").to_pandas(), train["y"].to_numpy()).decision_function(test.drop("y").to_pandas())


def logistic_risk(train, test):
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    model.fit(indicators(train, train, deciles=False), train["y"])
    return model.decision_function(indicators(train, test, deciles=False))


MODELS = {
    "checklist": risk_by("checklist"),
    "fasterrisk": fasterrisk_risk,
    "checklist_5": risk_by("checklist", max_points=5),
    "fasterrisk_5": partial(fasterrisk_risk, most=5),
    "points": risk_by("points"),
    "pairs": risk_by("points", pairs=3),
    "ebm": ebm_risk,
    "optbinning": optbinning_risk,
    "logistic": logistic_risk,
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("table", [*TABLES, *UNTUNED], indirect=True)
def test_accuracy(table, model, request):
    if scaled(100) < 100 and len(table) > 700:
        pytest.skip("a scaled-down run keeps to the small tables")
    if model.startswith("fasterrisk") and len(table) > 6000:
        pytest.skip("FasterRisk is too slow for five folds of this table")
    started = time.perf_counter()
    found = mean_auc(table, MODELS[model])
    print(f"\n{request.node.callspec.id}: AUC {found:.4f}, {(time.perf_counter() - started) / 5:.2f} s a fold")
    assert found > 0.5


@pytest.mark.parametrize("tool", ["fastscore", "fasterrisk"])
@pytest.mark.parametrize("table", ["german", "hmeq"], indirect=True)
def test_checklist_speed(benchmark, table, tool):
    benchmark.group = f"checklist, {len(table):,} rows"
    y = table["y"].to_numpy()
    if tool == "fastscore":
        card = benchmark.pedantic(fs.fit, (table, "y", "checklist"), rounds=5, warmup_rounds=1)
        risk = fs.score(card, table)["score"]
    else:
        matrix = indicators(table, table, deciles=True)
        risk = matrix @ benchmark.pedantic(fit_fasterrisk, (matrix, y))
    assert roc_auc_score(y, risk) > 0.74


@pytest.fixture(scope="module")
def applicants():
    """The reference job's 20 predictors, an outcome drawn from its card, and the AUC of that card."""
    frame = reference_frame(scaled(1_000_000)).drop("id")
    score = fs.score(reference_card(), frame)["score"].to_numpy()
    y = outcome(np.random.default_rng(0), 1.5 * (score - score.mean()) / score.std() - 2)
    return frame.with_columns(y=y), roc_auc_score(y, score)


@pytest.mark.parametrize("tool", ["points", "checklist", "optbinning"])
def test_speed_on_many_rows(benchmark, applicants, tool):
    frame, true_auc = applicants
    benchmark.group = f"{len(frame):,} rows by 20 predictors"
    if tool == "optbinning":
        predictors = frame.drop("y").to_pandas()
        model = benchmark.pedantic(fit_optbinning, (predictors, frame["y"].to_numpy(), texts(frame)))
        risk = model.predict_proba(predictors)[:, 1]
    else:
        card = benchmark.pedantic(fs.fit, (frame, "y", tool), rounds=3, warmup_rounds=1)
        risk = fs.score(card, frame)["prediction"]
    assert roc_auc_score(frame["y"], risk) > true_auc - (0.12 if tool == "checklist" else 0.05)


@pytest.mark.parametrize("tool", ["fastscore", "optbinning"])
def test_screen_speed(benchmark, tool):
    rng, rows = np.random.default_rng(0), scaled(1_000_000)
    frame = pl.DataFrame({f"x{at}": rng.normal(size=rows) for at in range(200)})
    y = outcome(rng, frame["x0"].to_numpy() + 0.5 * frame["x1"].to_numpy() - 2)
    if tool == "fastscore":
        found = benchmark.pedantic(fs.screen, (frame.with_columns(y=y), "y"), rounds=2, warmup_rounds=1).predictors[
            "column"
        ]
    else:
        process = pytest.importorskip("optbinning").BinningProcess(frame.columns, n_jobs=pl.thread_pool_size())
        found = (
            benchmark.pedantic(process.fit, (frame.to_pandas(), y), rounds=1).summary().sort_values("iv")["name"][::-1]
        )
    assert list(found)[:2] == ["x0", "x1"]
