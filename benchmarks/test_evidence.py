"""evaluate and drift beside `run` on the reference job, and the exact AUC beside scikit-learn's."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import fastscore as fs
from benchmarks.reference import plain_polars, reference_card, reference_frame, scaled
from fastscore.evidence.metrics import auc
from fastscore.fitting.counting.counts import training_counts
from fastscore.sources import Scans

CARD = reference_card()
ROUNDS = {"rounds": 5, "warmup_rounds": 1}


@pytest.fixture(scope="module")
def labelled(lake, tmp_path_factory):
    """The reference lake with an outcome, and its scores by plain Polars."""
    folder, random, scores = tmp_path_factory.mktemp("labelled"), np.random.default_rng(0), []
    for path in sorted(lake.glob("*.parquet")):
        frame = pl.read_parquet(path)
        score = frame.select(plain_polars(CARD)).to_series()
        outcome = ((score - score.mean()) / score.std() + random.logistic(size=len(score)) > 1).cast(pl.Int8)
        frame.with_columns(y=outcome).write_parquet(folder / path.name, compression="snappy", use_pyarrow=True)
        scores.append(pl.DataFrame({"score": score, "y": outcome}))
    return folder, pl.concat(scores, rechunk=True)


@pytest.fixture(scope="module")
def true_auc(labelled):
    return roc_auc_score(labelled[1]["y"], labelled[1]["score"])


@pytest.mark.benchmark(group="evidence on the reference job")
class TestReferenceJob:
    def test_run(self, benchmark, labelled, tmp_path):
        folder, rows = labelled
        options = {"keep": ["id"], "overwrite": True}
        assert benchmark.pedantic(fs.run, (CARD, folder, tmp_path / "out"), options, **ROUNDS).scored == rows.height

    def test_evaluate(self, benchmark, labelled, true_auc):
        result = benchmark.pedantic(fs.evaluate, (CARD, labelled[0], "y"), **ROUNDS)
        assert result.metrics["auc"] == pytest.approx(true_auc, abs=1e-12)

    def test_evaluate_without_a_target(self, benchmark, labelled):
        result = benchmark.pedantic(fs.evaluate, (CARD, labelled[0]), **ROUNDS)
        assert result.metrics["score_sd"] == pytest.approx(labelled[1]["score"].std())

    def test_drift(self, benchmark, labelled):
        counts = training_counts(CARD, Scans(reference_frame(100_000, seed=9)))
        card = CARD.model_copy(update={"fit": {"method": "points", "counts": counts, "rules_hash": CARD.rules_hash}})
        result = benchmark.pedantic(fs.drift, (card, labelled[0]), **ROUNDS)
        expected = np.bincount(np.digitize(labelled[1]["score"], counts["score"]["spread"]["cuts"]))
        assert result.bins.filter(pl.col("item").is_null())["rows"].to_list() == expected.tolist()


def auc_by_evaluate(scores, outcome):
    card = fs.Card.from_dict({"version": 1, "name": "given", "items": {"x": {}}})
    return fs.evaluate(card, pl.DataFrame({"x": scores, "y": outcome}), "y").metrics["auc"]


WAYS = {"metrics.auc": auc, "evaluate": auc_by_evaluate, "scikit-learn": lambda x, y: roc_auc_score(y, x)}


@pytest.mark.benchmark(group=f"exact AUC of {scaled(10_000_000):,} whole scores")
@pytest.mark.parametrize("way", WAYS)
def test_auc(benchmark, labelled, true_auc, way):
    arrays = tuple(labelled[1][name].to_numpy() for name in ("score", "y"))
    assert benchmark.pedantic(WAYS[way], arrays, rounds=3) == pytest.approx(true_auc, abs=1e-12)
