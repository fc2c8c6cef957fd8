"""The shipped cards, against the tables in the sources that they cite."""

from pathlib import Path

import polars as pl
import pytest

import fastscore as fs
from fastscore.cli.demo.applicants import applicants
from tests.cli.running import fastscore

CARDS = Path(fs.__file__).parent / "exchange" / "cards"


def scored(name, usual, changes):
    return fs.score(CARDS / f"{name}.yaml", pl.DataFrame([usual | change for change in changes], strict=False))


@pytest.mark.parametrize("method", ["burgess", "kerby", "zscore", "dawes", "checklist", "points"])
def test_each_method_has_a_blank_card_that_scores_the_demo_data(method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert fastscore("init", method).status == 0
    assert Path(f"{method}.yaml").read_text().startswith("# ")
    assert fs.score(f"{method}.yaml", applicants(200, 0))["score"].count() > 150


def test_init_lists_cards_and_replaces_no_file_unasked(tmp_path):
    assert "NEWS2" in fastscore("init").out
    assert "choose from burgess" in fastscore("init", "../phq9").err
    (out := tmp_path / "card.yaml").write_text("mine")
    refusal = fastscore("init", "phq9", "-o", out)
    assert (refusal.status, "--overwrite" in refusal.err, out.read_text()) == (2, True, "mine")
    assert fastscore("init", "phq9", "-o", out, "--overwrite").status == 0
    assert fs.load(out).name == "phq9"


def test_phq9():
    totals = [0, 4, 5, 9, 10, 14, 15, 19, 20, 27]
    rows = [{f"phq{n + 1}": max(0, min(3, total - 3 * n)) for n in range(9)} for total in totals]
    result = scored("phq9", {}, rows)
    assert result["score"].to_list() == totals
    bands = ["minimal", "mild", "moderate", "moderately severe", "severe"]
    assert result["band"].to_list() == [band for band in bands for _ in range(2)]


def test_ipip50():
    # Agreeing with everything earns 5 for each plus-keyed item and 1 for each minus-keyed one.
    frame = pl.DataFrame({f"q{n}": [5, 3] for n in range(1, 51)})
    result = fs.score(fs.load_all(CARDS / "ipip50.yaml"), frame).select(pl.col("^.*_score$"))
    assert result.rows() == [(30, 34, 34, 18, 38), (30,) * 5]


def test_curb65_and_qsofa():
    well = {"confusion": 0, "urea_mmol_l": 7.0, "respiratory_rate": 29, "systolic": 90, "diastolic": 61, "age": 64}
    ill = {"confusion": 1, "urea_mmol_l": 7.1, "respiratory_rate": 30, "systolic": 89, "diastolic": 60, "age": 65}
    result = scored("curb65", well, [{}, *({key: value} for key, value in ill.items()), ill])
    assert result["score"].to_list() == [0, 1, 1, 1, 1, 1, 1, 5]
    well = {"respiratory_rate": 21, "altered_mentation": 0, "systolic": 101}
    result = scored("qsofa", well, [{}, {"altered_mentation": 1}, {"respiratory_rate": 22, "systolic": 100}])
    assert result.select("score", "band").rows() == [(0, "negative"), (1, "negative"), (2, "positive")]


def test_cha2ds2_vasc():
    signs = ["heart_failure", "hypertension", "diabetes", "stroke", "vascular_disease"]
    worst = dict.fromkeys(signs, True) | {"age": 75, "sex": "female"}
    changes = [{}, {"age": 65}, {"age": 74}, {"age": 75}, {"stroke": True}, worst]
    result = scored("cha2ds2_vasc", dict.fromkeys(signs, False) | {"age": 64, "sex": "male"}, changes)
    assert result["score"].to_list() == [0, 1, 1, 2, 2, 9]


WELL = {"respiratory_rate": 16, "spo2": 98, "spo2_scale": 1, "on_oxygen": False, "systolic": 120, "pulse": 70}
WELL |= {"consciousness": "A", "temperature": 37.0}


@pytest.mark.parametrize(
    ("column", "points", "given"),
    [
        ("respiratory_rate", {8: 3, 9: 1, 11: 1, 12: 0, 20: 0, 21: 2, 24: 2, 25: 3}, {}),
        ("spo2", {91: 3, 92: 2, 93: 2, 94: 1, 95: 1, 96: 0}, {}),
        ("spo2", {83: 3, 84: 2, 85: 2, 86: 1, 87: 1, 88: 0, 99: 0}, {"spo2_scale": 2}),
        ("spo2", {92: 2, 93: 3, 94: 3, 95: 4, 96: 4, 97: 5}, {"spo2_scale": 2, "on_oxygen": True}),
        ("systolic", {90: 3, 91: 2, 100: 2, 101: 1, 110: 1, 111: 0, 219: 0, 220: 3}, {}),
        ("pulse", {40: 3, 41: 1, 50: 1, 51: 0, 90: 0, 91: 1, 110: 1, 111: 2, 130: 2, 131: 3}, {}),
        ("consciousness", {"A": 0, "C": 3, "V": 3, "P": 3, "U": 3}, {}),
        ("temperature", {35.0: 3, 35.1: 1, 36.0: 1, 36.1: 0, 38.0: 0, 38.1: 1, 39.0: 1, 39.1: 2}, {}),
    ],
)
def test_news2_chart(column, points, given):
    assert scored("news2", WELL | given, [{column: value} for value in points])["score"].to_list() == [*points.values()]


def test_news2_bands():
    four = {"pulse": 120, "respiratory_rate": 22}
    changes = [four, {"pulse": 140}, four | {"systolic": 105}, four | {"systolic": 85}]
    assert scored("news2", WELL, changes)["band"].to_list() == ["low", "low-medium", "medium", "high"]


@pytest.mark.parametrize(
    ("name", "column", "values"),
    [
        ("news2", "temperature", [-999, 98.6]),
        ("cha2ds2_vasc", "age", [999]),
        ("phq9", "phq1", [1.5]),
        ("curb65", "age", [999]),
    ],
)
def test_impossible_values_are_refused(name, column, values):
    card = fs.load(Path(fs.__file__).parent / "exchange" / "cards" / f"{name}.yaml")
    usual = dict.fromkeys(card.columns, 1) | {"consciousness": "A", "sex": "male", "temperature": 37}
    rows = pl.DataFrame([usual | {column: value} for value in [usual[column], *values]], infer_schema_length=None)
    assert fs.score(card, rows)["unscored"].to_list() == [None, *[f"invalid: {column}"] * len(values)]
