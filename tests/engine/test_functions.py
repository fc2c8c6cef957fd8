"""A new function is a row of the table, and a line for each back end."""

import polars as pl
import pytest

import fastscore as fs
from fastscore.card.functions import FUNCTIONS, Function
from fastscore.engine.polars import translate as to_polars
from fastscore.exchange.sql import translate as to_sql
from tests.cases import card_from

FRAME = pl.DataFrame({"word": ["a", "abcd", None], "x": [1, 2, 3]})


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setitem(FUNCTIONS, "width", Function({"word": "text"}))
    return card_from("items: {size: {value: width(word) + x, cuts: [3], missing_points: 9}}")


@pytest.mark.parametrize("back_end", ["Polars", "SQL", "PMML"])
def test_a_back_end_refuses_a_function_by_name(card, back_end):
    calls = {"Polars": lambda: fs.score(card, FRAME), "SQL": lambda: fs.to_sql(card, "duckdb", schema=FRAME.schema)}
    with pytest.raises(fs.UsageError, match=f"{back_end}.* function width"):
        calls.get(back_end, lambda: fs.to_pmml(card, schema=FRAME.schema))()


def test_one_line_translates_it(card, monkeypatch, either_way):
    monkeypatch.setitem(to_polars._FUNCTIONS, "width", lambda word: word.str.len_chars().cast(float))
    monkeypatch.setitem(to_sql._FUNCTIONS, "width", "LENGTH({0})")
    assert fs.score(card, FRAME)["score"].to_list() == [0, 1, 9]
    assert 'LENGTH("word")' in fs.to_sql(card, "duckdb", schema=FRAME.schema)
