"""What a Python user expects: keywords in errors, records, signatures, and results that show themselves."""

import inspect
import random
from datetime import date

import numpy as np
import polars as pl
import pytest

import fastscore as fs
from fastscore.flags import with_keywords
from tests.cli.running import fastscore

CARD = fs.Card.from_dict(
    {
        "version": 1,
        "name": "<b>",
        "items": {
            "age": {"cuts": [30, 50], "points": [0, 2, 5], "missing_points": 1},
            "home": {"levels": {"owner": 3, "renter": 1}, "other_points": 0, "missing_points": 7},
        },
    }
)


@pytest.fixture(autouse=True)
def as_in_python(flags_in_messages, monkeypatch):
    monkeypatch.setattr(fs.FastscoreError, "names_flags", False)


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 400)
    return pl.DataFrame({"age": age, "home": rng.choice(["owner", "renter"], 400), "y": rng.random(400) < age / 100})


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("pass --header-row 0 or --keep", "pass header_row=0 or keep"),
        ("name it with --event VALUE", "name it with event=VALUE"),
        ("pass --overwrite", "pass overwrite=True"),
        ("pass --percent fraction", "pass percent='fraction'"),
        ("the column '--keep' and a--b", "the column '--keep' and a--b"),
    ],
)
def test_flags_become_keywords(message, expected):
    assert with_keywords(message) == expected


def test_one_error_names_the_keyword_in_python_and_the_flag_in_the_shell(people, tmp_path):
    people.write_parquet(data := tmp_path / "in.parquet")
    (output := tmp_path / "out.csv").write_text("mine")
    CARD.save(card := tmp_path / "card.yaml")
    assert "--overwrite" in fastscore("run", card, data, "-o", output).err
    with pytest.raises(fs.FastscoreError, match="overwrite=True"):
        fs.run(card, data, output)


@pytest.mark.parametrize("option", [{"separator": ";"}, {"sheet": "a"}, {"header_row": 2}, {"encoding": "latin-1"}])
def test_a_frame_refuses_options_for_files(people, option):
    with pytest.raises(fs.UsageError, match=next(iter(option))):
        fs.score(CARD, people, **option)


def test_records_are_answered_in_kind():
    assert fs.score(CARD, {"id": 4, "age": 31, "home": "Owner"}) == {
        "id": 4,
        "age": 31,
        "home": "Owner",
        "score": 5,
        "unscored": None,
    }
    records = [{"age": None, "home": "renter"}, {"age": "55", "home": None}, {"age": float("nan")}]
    assert [record["score"] for record in fs.score(CARD, records)] == [2, 12, 8]
    assert fs.score(CARD, []) == []
    with pytest.raises(fs.DataError, match="home"):
        fs.score(CARD, {"age": 31})


def test_records_score_as_a_frame_does():
    rng = random.Random(0)
    records = [
        {"age": rng.choice([None, 29, 30, 49.5, 50]), "home": rng.choice([None, "owner", "boat"])} for _ in range(60)
    ]
    expected = fs.score(CARD, pl.DataFrame(records, schema={"age": float, "home": str}))["score"].to_list()
    assert [fs.score(CARD, record)["score"] for record in records] == expected


def test_an_odd_record_is_scored_and_leaves_no_trace():
    assert fs.score(CARD, {"age": 10**40, "home": 3})["score"] == 5
    assert fs.score(CARD, {"age": 2**60, "home": None})["score"] == 12
    assert fs.score(CARD, {"age": "old", "home": "owner"})["unscored"] == "invalid: age"


def test_a_truth_matches_its_name():
    card = fs.Card.from_dict({"version": 1, "name": "a", "items": {"a": {"when": "a = 'True'"}}})
    assert [record["score"] for record in fs.score(card, [{"a": True}, {"a": False}])] == [1, 0]


def test_records_from_pandas_and_numpy():
    pd = pytest.importorskip("pandas")
    assert fs.score(CARD, {"age": pd.NA, "home": np.str_("owner")})["score"] == 4
    assert fs.score(CARD, pd.Series({"age": np.int8(31), "home": "renter"})).loc["score"] == 3
    with pytest.raises(fs.DataError, match="pass columns as a frame"):
        fs.score(CARD, {"age": np.arange(2), "home": "owner"})


def test_records_hold_dates_and_records():
    items = {"adult": {"when": "years_between(person.born, as_of) >= 18"}}
    card = fs.Card.from_dict({"version": 1, "name": "a", "items": items})
    records = [{"person": {"born": date(2009, 1, day)}} for day in (2, 3)]
    scored = fs.score(card, records, constants={"as_of": date(2027, 1, 2)})
    assert [record["score"] for record in scored] == [1, 0]


def test_results_have_a_short_repr_and_escaped_html(people, tmp_path):
    results = [
        CARD,
        fs.evaluate(CARD, people, "y"),
        fs.drift(CARD, people, reference=people),
        fs.check(CARD, people),
        fs.run(CARD, people, tmp_path / "out.parquet"),
    ]
    kinds = [fs.Card, fs.Evaluation, fs.Drift, fs.Check, fs.Summary]
    for result, kind in zip(results, kinds, strict=True):
        assert isinstance(result, kind)
        assert len(repr(result)) < 300
        assert "<b>" not in result._repr_html_()
    assert fs.to_html(results[1]).lower().startswith("<!doctype html>")


def test_signatures_spell_out_their_options():
    assert {"max_items", "weights", "separator"} <= set(inspect.signature(fs.fit).parameters)


@pytest.mark.parametrize("name", [name for name in fs.__all__ if name[0].islower()])
def test_docstrings_give_an_example(name):
    assert "Example:" in inspect.getdoc(getattr(fs, name))
