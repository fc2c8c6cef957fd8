import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import fastscore as fs
from fastscore.evidence.psi import chance_psi, psi_terms
from fastscore.fitting.counting import streaming
from fastscore.fitting.counting.counts import training_counts
from fastscore.fitting.data.weights import Weighting
from fastscore.sources import Scans, Wanted
from tests.evidence.loans import loan_card, loans

pytestmark = pytest.mark.usefixtures("either_way")
CARD, OLD = loan_card(), loans(2000, seed=1)
NEW = loans(seed=2).with_columns(pl.col("age") - 8)


@pytest.fixture(autouse=True)
def several_batches(monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_ROWS", 400)


def plain_psi(old, new):
    old, new = Counter(old), Counter(new)
    shares = [(old[key] / old.total(), new[key] / new.total()) for key in old | new]
    return sum((a - e) * math.log(a / e) for e, a in shares)


def fitted(card=CARD, **fit):
    record = {
        "method": "burgess",
        "counts": training_counts(card, Scans(OLD, Wanted([card])), Weighting()),
        "rules_hash": card.rules_hash,
    }
    return card.model_copy(update={"fit": record | fit})


def test_psi_follows_the_formula():
    result = fs.drift(CARD, NEW, OLD)
    old, new = (fs.score(CARD, frame, points=True) for frame in (OLD, NEW))
    for item, psi in result.psi[1:].select("item", "psi").rows():
        assert psi == approx(plain_psi(old[f"points_{item}"], new[f"points_{item}"]))
    old, new = (frame.select(pl.coalesce(pl.col("score").cast(str), "unscored")).to_series() for frame in (old, new))
    assert result.metrics["psi"] == approx(plain_psi(old, new))
    assert result.psi.filter(shift="moderate")["item"].drop_nulls().to_list() == ["young"]
    assert result.counts["unscored"] == new.str.contains(":").sum()


def test_many_scores_are_compared_in_the_deciles_of_the_reference():
    random = np.random.default_rng(0)
    old, new = random.normal(size=3000), random.normal(0.3, size=1000)
    result = fs.drift(loan_card(items={"x": {}}), pl.DataFrame({"x": new}), pl.DataFrame({"x": old}))
    cuts = np.sort(old)[300::300]
    assert result.psi["psi"].to_list() == approx([plain_psi(np.digitize(old, cuts), np.digitize(new, cuts))] * 2)


def test_saved_training_counts_serve_as_the_reference(tmp_path):
    fitted().save(tmp_path / "card.yaml")
    assert_frame_equal(fs.drift(tmp_path / "card.yaml", NEW).bins, fs.drift(CARD, NEW, OLD).bins)
    assert fs.drift(tmp_path / "card.yaml", OLD, max_psi=0).psi["psi"].sum() == 0


@pytest.mark.parametrize(
    ("item", "old", "new"),
    [
        ({"cuts": [1]}, [0.0, 2], [None]),
        ({"cuts": [1]}, [None], [math.inf]),
        ({"levels": {"a": 1}}, [None], ["b"]),
        ({}, [5], [6]),
        ({}, [0, 2, 4], [1, 3, 5]),
        ({}, [None], [1.5]),
        ({}, [0] * 990 + list(range(1, 31)), [-1]),
        ({}, list(range(100)), list(range(100, 200))),
    ],
)
def test_disjoint_samples_show_a_large_shift(item, old, new):
    kind = pl.String if "levels" in item else pl.Float64
    old, new = (pl.DataFrame({"x": pl.Series(values * 20, dtype=kind, strict=False)}) for values in (old, new))
    assert fs.drift(loan_card(items={"x": item}), new, old).psi["psi"].min() > 1


def test_a_small_sample_is_not_blamed_for_lacking_a_rare_value():
    assert psi_terms(np.array([499_999.0, 500_000, 1]), np.array([[5.0, 5, 0]])).sum() < 1e-9


def test_a_shift_that_chance_could_explain_is_called_uncertain():
    assert fs.drift(CARD, OLD[:10], OLD).psi["shift"][0] == "uncertain"


def test_where_picks_from_the_data_and_not_from_the_reference(tmp_path):
    OLD.drop_nulls("region").write_parquet(tmp_path, partition_by="region")
    counts = fs.drift(CARD, tmp_path, tmp_path, where="region = 'east'").counts
    assert (counts["rows"], counts["reference_rows"]) == (len(OLD.filter(region="east")), OLD["region"].count())


def test_the_chance_level_is_passed_one_time_in_twenty():
    random, shares = np.random.default_rng(0), [0.1, 0.2, 0.3, 0.4]
    pairs = [(random.multinomial(2000, shares), random.multinomial(500, shares, 1)) for _ in range(2000)]
    assert np.mean([psi_terms(*pair).sum() > chance_psi(*pair, 2000, 500) for pair in pairs]) == approx(0.05, abs=0.015)


def test_a_partition_equals_the_drift_of_its_rows():
    result = fs.drift(CARD, NEW, OLD, by="region")
    assert result.partitions["partition"].unique(maintain_order=True).to_list() == ["east", "north", "west", None]
    for (region,), table in result.partitions.group_by("partition"):
        alone = fs.drift(CARD, NEW.filter(pl.col("region").eq_missing(region)), OLD)
        assert_frame_equal(table.drop("partition"), alone.psi.drop("points_shift"))


def test_the_gate_sees_one_broken_partition():
    days = OLD.with_columns(day=pl.int_range(pl.len()) // 200)
    broken = days.with_columns(age=pl.when(pl.col("day") != 7).then("age"))
    fs.drift(fitted(), broken, max_psi=0.5)
    with pytest.raises(fs.GateError, match=r"item 'young' where day = '7'.*'missing'") as caught:
        fs.drift(fitted(), broken, by="day", max_psi=0.5)
    assert set(caught.value.drift.breaches["partition"]) == {"7"}


def test_counts_from_before_an_edit_are_refused():
    edited = fitted().model_copy(update={"intercept": 1})
    with pytest.raises(fs.CardError, match=r"edited.*--reference"):
        fs.drift(edited, NEW)
    assert fs.drift(edited, NEW, OLD).reference == "data"
    assert fs.drift(fitted().model_copy(update={"description": "Reworded."}), NEW).reference == "training"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fs.drift(CARD, NEW), "no training counts"),
        (lambda: fs.drift(fitted(counts={"rows": 5, "score": []}), NEW), "does not match"),
        (lambda: fs.drift(CARD, NEW.clear(), OLD), "data has no rows"),
        (lambda: fs.drift(CARD, NEW, OLD.clear()), "reference has no rows"),
        (lambda: fs.drift(CARD, NEW, OLD, max_psi=math.nan), "--max-psi"),
        (lambda: fs.drift(CARD, NEW, OLD, by="nope"), "nope"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(fs.FastscoreError, match=message):
        call()
