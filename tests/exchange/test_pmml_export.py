"""Exported PMML, scored by pypmml and read back."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import fastscore as fs
from fastscore.exchange.proof_rows import proof_rows
from fastscore.plan import plan_card
from tests.cases import CASES, card_from, frame_of
from tests.exchange.decisions import APPLICANTS, POLICY
from tests.exchange.engines import close_to
from tests.random_cards import random_card, random_frame

pytestmark = pytest.mark.xdist_group("pmml")

CARDS = Path(fs.__file__).parent / "exchange" / "cards"
FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))


def assert_same(found, expected, note=None):
    for name in expected.keys() & {"score", "prediction", "band"}:
        wanted = expected[name] if name == "band" else close_to(expected[name], rel=1e-12, abs=1e-12)
        assert [row[name] for row in found] == wanted, (name, note)


@pytest.mark.parametrize("case", CASES)
def test_the_worked_cases(pypmml, case):
    card, frame = card_from(case["card"]), frame_of(case)
    if card.total.method != "sum":
        with pytest.raises(fs.UsageError, match=r"total\.method prorated"):
            fs.to_pmml(card, frame.schema)
    else:
        assert_same(pypmml(fs.to_pmml(card, frame.schema), frame), case["expect"])


def test_random_cards(pypmml, tmp_path):
    exported = 0
    for seed in range(FIRST_SEED, FIRST_SEED + 110):
        rules = random_card(seed)
        is_calculated = any("center" in item for item in rules["items"].values())  # an engine's own sum decides a tie
        card = fs.Card.from_dict(rules | {"total": {"round": None if is_calculated else rules["total"].get("round")}})
        frame = random_frame(seed, 40, [pl.Int32, pl.Float32, pl.Float64, pl.Decimal(9, 2)], [pl.String])
        try:
            text = fs.to_pmml(card, frame.schema)
        except fs.UsageError as error:
            assert re.search("cannot order text|blank or padded|on dates|function (like|length|substr)", str(error))
            continue
        exported += 1
        expected = fs.score(card, frame, keep=[]).to_dict(as_series=False)
        assert_same(pypmml(text, frame.select(card.columns)), expected, seed)
    assert exported > 30


@pytest.mark.parametrize("name", ["points", "news2", "dawes", "checklist", "curb65"])
def test_boundary_and_null_rows(pypmml, name, tmp_path):
    card = fs.load(CARDS / f"{name}.yaml")
    schema = {
        column: pl.String() if column in ("housing", "consciousness") else pl.Float64() for column in card.columns
    }
    reasons = 3 if card.reasons else 0
    rows = proof_rows([plan_card(card, schema)], reasons)
    expected = {name.removeprefix("expected_"): rows[name].to_list() for name in rows.columns if "expected_" in name}
    found = pypmml(fs.export(card, "pmml", tmp_path / "card.pmml"), rows.select(card.columns))
    assert_same(found, expected)

    # pypmml repeats codes and breaks ties its own way, so their order is checked by reading the file back.
    places = [f"reason_{place + 1}" for place in range(reasons)]
    for index, row in enumerate(found):
        assert row["score"] is None or {row[place] for place in places} - {None} == {
            expected[place][index] for place in places
        } - {None}
    back = fs.score(fs.from_pmml(tmp_path / "card.pmml", skip=["band"]), rows, reasons=reasons)
    assert back.select(places).to_dict(as_series=False) == {place: expected[place] for place in places}
    assert back["score"].to_list() == close_to(expected["score"])


def test_a_plain_card_comes_back_as_it_went(tmp_path):
    card = card_from("""
intercept: 500
inputs: [{columns: [age], min: 18, max: 120}]
items:
  age: {column: age, cuts: [30, 45.5], points: [0, 5, 9], special: {-9: 2}, missing_points: 1, reason: Age, baseline: 9}
  late: {column: late, cuts: [0, 2], closed: right, points: [7, 3, -4], reason: History, baseline: 7}
  job:
    column: job
    levels: [{values: [a b, c], points: 0.5}, {values: ['say "x"', 'back\\'], points: 3}]
    other_points: 0
    reason: Job
    baseline: 3
reasons: below
""")
    fs.export(card, "pmml", tmp_path / "card.pmml")
    assert fs.from_pmml(tmp_path / "card.pmml").to_dict() == card.to_dict()


def test_users_text_stays_text(pypmml):
    levels = ["<a>&amp;", 'q"q', "x  y", "a\\", "]]>", "two\nlines", "é"]
    groups = [{"values": levels[:4], "points": 1}, {"values": levels[4:], "points": 2}]
    card = fs.Card.from_dict({"version": 1, "name": "<x>", "items": {"a&b <": {"levels": groups, "other_points": 9}}})
    found = pypmml(fs.to_pmml(card), pl.DataFrame({"a&b <": [*levels, "x y", None]}))
    assert [row["score"] for row in found] == [1, 1, 1, 1, 2, 2, 2, 9, None]


def test_it_is_a_scorecard_that_states_its_assumptions():
    root = ElementTree.fromstring(fs.to_pmml(CARDS / "points.yaml"))
    assert (root.tag, root.get("version")) == ("{http://www.dmg.org/PMML-4_4}PMML", "4.4")
    assert [part.get("reasonCode") for part in root.iterfind(".//{*}Characteristic")][1] == "Late payments"
    assert "text: housing" in "".join(root.find("{*}Header").itertext())


@pytest.mark.parametrize(
    ("text", "type", "message"),
    [
        ("items: {x: {}}\ntotal: {method: mean}", pl.Float64, "total.method mean"),
        ("items: {x: {cuts: [1]}}", pl.String, "item 'x'.*--types x=double"),
        ("items: {x: {cuts: [1]}}", pl.Decimal(30, 4), "no type that holds column 'x'"),
        ("items: {x: {cuts: [9007199254740993]}}", pl.Int64, "cannot hold 9007199254740993"),
        ("items: {x: {when: x < 'b'}}", pl.String, "cannot order text"),
        ('items: {x: {levels: {"\\a": 1}}}', pl.String, "control character"),
    ],
)
def test_what_pmml_cannot_say_is_refused_by_name(text, type, message):
    with pytest.raises(fs.UsageError, match=message):
        fs.to_pmml(card_from(text), {"x": type})


def test_a_card_that_reads_another(pypmml, tmp_path):
    (policy := tmp_path / "policy.yaml").write_text(POLICY.replace("years_between(born, as_of)", "income / 1000"))
    card = fs.load(policy)
    expected = fs.score(card, APPLICANTS, keep=[]).to_dict(as_series=False)
    assert_same(pypmml(fs.to_pmml(card, APPLICANTS.schema), APPLICANTS.select(card.columns)), expected)
