"""What a fitted card remembers, and what may be edited without losing it."""

import numpy as np
import polars as pl
import pytest

import fastscore as fs
from tests.cli.running import fastscore
from tests.fitting.tables import outcome


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    late, job = rng.integers(0, 6, 2000), rng.choice(["office", "sales"], 2000)
    return pl.DataFrame({"late": late, "job": job, "y": outcome(rng, 0.6 * late + (job == "sales") - 3)})


@pytest.mark.parametrize("method", ["zscore", "kerby", "points", "checklist"])
def test_missing_codes_stay_missing_wherever_the_card_is_used(loans, method, tmp_path):
    gaps = pl.int_range(pl.len()) % 10 == 0
    clean = loans.with_columns(pl.when(~gaps).then(pl.col("late", "job")))
    coded = clean.with_columns(pl.col("late").fill_null(99), pl.col("job").fill_null("?"))
    coded.write_csv(tmp_path / "coded.csv")
    card = fs.fit(tmp_path / "coded.csv", "y", method, missing=["99", "?"])
    expected = fs.score(fs.fit(clean, "y", method), clean)["score"]
    assert fs.score(card, tmp_path / "coded.csv")["score"].equals(expected)
    assert fs.score(card, coded)["score"].equals(expected)


def test_whole_numbers_give_one_card_in_any_type(loans):
    assert fs.fit(loans.cast({"late": pl.Float64}), "y", "points").items == fs.fit(loans, "y", "points").items


def test_bands_and_reason_texts_leave_the_counts_in_force(loans):
    card = fs.fit(loans, "y", "points", signs="late")
    assert card.fit.settings["signs"] == ["+late"]
    items = {name: item | {"reason": "Because"} for name, item in card.to_dict()["items"].items()}
    edited = card.model_copy(update={"bands": {"cuts": [5000], "labels": ["no", "yes"]}, "items": items})
    assert fs.drift(edited, loans).metrics["psi"] == 0
    assert fs.check(edited, loans).flags.filter(flag="empty bands")["detail"].to_list() == ["yes"]
    with pytest.raises(fs.CardError, match="stale"):
        fs.drift(edited.model_copy(update={"intercept": 0}), loans)


def test_counts_without_their_own_hash_rest_on_the_rules_hash(loans):
    stored = fs.fit(loans, "y", "kerby").to_dict()
    del stored["fit"]["counts"]["score_hash"]
    assert fs.drift(fs.Card.from_dict(stored), loans).metrics["psi"] == 0


def test_a_card_gets_counts_without_an_outcome(loans):
    card = fs.Card.from_dict({"version": 1, "name": "mine", "items": {"late": {"cuts": [3]}}})
    counted = fs.fit(loans.drop("y"), card=card)
    assert counted.rules_hash == card.rules_hash
    assert counted.fit.counts["items"]["late"]["rows"][:2] == [(loans["late"] < 3).sum(), (loans["late"] >= 3).sum()]


def test_a_slope_of_one_may_not_turn_a_credit_score_round(loans):
    with pytest.raises(fs.UsageError, match="would run backwards"):
        fs.fit(loans, "y", card=fs.fit(loans, "y", "points"), common_weight=False)


@pytest.mark.parametrize("note", ["# approved in May\n", "description: Approved in May\n"])
def test_a_refit_keeps_a_card_with_notes(loans, note, tmp_path):
    loans.write_csv(tmp_path / "loans.csv")
    path = tmp_path / "card.yaml"
    call = ("fit", tmp_path / "loans.csv", "--target=y", "--method=kerby", "--out", path)
    assert [fastscore(*call).status for _ in range(2)] == [0, 0]
    path.write_text(path.read_text().replace("items:", note + "items:", 1))
    assert fastscore(*call).status == 2
    assert note in path.read_text()


def test_a_calibrated_card_adds_the_codes_to_its_own_checks(loans, tmp_path):
    coded = loans.with_columns(pl.when(pl.int_range(pl.len()) % 10 > 0).then(pl.col("late") + 0.5).fill_null(-9.9))
    coded.write_csv(tmp_path / "coded.csv", separator=";", decimal_comma=True)
    items = {"late": {"missing_points": 1}, "job": {"levels": {"office": 0, "sales": 1}}}
    rules = {"version": 1, "name": "mine", "items": items, "inputs": [{"columns": ["late"], "max": 9}]}
    card = fs.fit(tmp_path / "coded.csv", "y", card=fs.Card.from_dict(rules), missing=["-9,9"])
    assert card.to_dict()["inputs"] == [
        {"columns": ["late"], "max": 9, "missing_values": ["-9.9"]},
        {"columns": ["job"], "missing_values": ["-9,9"]},
    ]
    assert fs.drift(card, tmp_path / "coded.csv").metrics["max_item_psi"] == 0
