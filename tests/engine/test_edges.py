"""Values at the limits of their types, and the places where Polars would go wrong silently."""

import datetime
import math
import os
import subprocess
import sys
from decimal import Decimal

import polars as pl
import pytest

import fastscore as fs
from tests.cases import card_from

pytestmark = pytest.mark.usefixtures("either_way")


def scores(text, column="score", **columns):
    return fs.score(card_from(text), pl.DataFrame(columns))[column].to_list()


def test_large_integers_and_decimals_are_compared_exactly():
    big = 2**53
    assert scores(f"items: {{x: {{cuts: [{big + 1}]}}}}", x=[big, big + 1]) == [0, 1]
    assert scores(f"items: {{x: {{when: x = {big + 1}}}}}", x=[big, big + 1]) == [0, 1]
    assert scores("items: {x: {when: x > y}}", x=pl.Series([big + 1, 0], dtype=pl.UInt64), y=[big, -1]) == [1, 1]
    close = pl.Series([Decimal("0.1"), Decimal("0.10000000000000000001")], dtype=pl.Decimal(38, 20))
    assert scores("items: {x: {when: x > 0.1}}", x=close) == [0, 1]
    assert scores("items: {x: {when: x > y}}", x=close, y=[Decimal("0.1")] * 2) == [0, 1]
    assert scores("items: {x: {when: x < y}}", x=close, y=[2**62, 0]) == [1, 0]


def test_constants_beyond_a_type_neither_wrap_nor_match():
    x = pl.Series([-128, 44, 100, 127, None], dtype=pl.Int8)
    assert scores("items: {x: {cuts: [-1000, 300]}}", x=x) == [1, 1, 1, 1, None]
    assert scores("items: {x: {when: x < 300}}", x=x) == [1, 1, 1, 1, None]
    assert scores("items: {x: {levels: {300: 1, 100.5: 2}, other_points: 0}}", x=x) == [0, 0, 0, 0, None]
    assert scores("items: {x: {when: x < 1e39}}", x=pl.Series([3e38], dtype=pl.Float32)) == [1]


def test_a_float16_meets_its_own_cut():
    assert scores("items: {x: {cuts: [0.1]}}", x=pl.Series([0.1, 0.09, math.nan], dtype=pl.Float16)) == [1, 0, None]


@pytest.mark.parametrize("count", [1, 2, 17, 128, 129])
def test_text_is_looked_up_alike_in_memory_and_from_parquet(count, tmp_path):
    levels = {"x" * (n % 30) + str(n): n for n in range(count)}
    card = fs.Card.from_dict({"version": 1, "name": "t", "items": {"t": {"levels": levels, "other_points": -1}}})
    values = [*levels, *(f"unlisted {n}" for n in range(5000)), "", None]
    frame = pl.DataFrame({"t": values})
    frame.write_parquet(tmp_path / "t.parquet")
    expected = [*range(count), *[-1] * 5001, None]
    assert fs.score(card, frame)["score"].to_list() == expected
    assert fs.score(card, tmp_path)["score"].to_list() == expected


def test_nan_of_either_sign_is_missing():
    for type in (pl.Float16, pl.Float32, pl.Float64):
        values = pl.Series([math.nan, -math.nan, math.inf], dtype=type)
        assert scores("items: {x: {cuts: [1]}}", "unscored", x=values) == ["missing: x", "missing: x", "invalid: x"]


def test_negative_zero_is_zero():
    levels = ", ".join(f"{level}: 1" for level in range(50))
    assert scores(f"items: {{x: {{levels: {{{levels}}}}}}}", x=[-0.0]) == [1]
    assert scores("items: {x: {when: 'x in (0, 1, 2, 3, 4, 5)'}}", x=[-0.0]) == [1]


@pytest.mark.parametrize(
    "card",
    ["items: {x: {weight: 10}}", "items: {x: {when: x * x > 1}}", "items: {x: {scale: 1e280}}\ntotal: {round: 0}"],
)
def test_an_overflow_is_invalid(card):
    assert scores(card, "unscored", x=[1e308, 1.0]) == ["invalid: x", None]


def test_sums_never_wrap():
    assert scores("items: {a: {when: a, points: 2000000000}, b: {when: a, points: 2000000000}}", a=[1]) == [4 * 10**9]
    with pytest.raises(fs.CardError, match="scale them down"):
        scores("items: {a: {when: a, points: 9e18}, b: {when: a, points: 9e18}}", a=[1])


def test_division_by_a_constant_column_is_correctly_rounded():
    frame = pl.LazyFrame({"x": [3.0] * 100}).with_columns(y=pl.lit(10))
    assert set(fs.score(card_from("items: {r: {value: x / y}}"), frame).collect()["score"]) == {0.3}


def test_columns_of_digits_are_ordered_as_numbers():
    assert scores("items: {x: {when: x < y}}", x=["9", "10"], y=["10", "9"]) == [1, 0]


@pytest.mark.parametrize(
    ("card", "values", "message"),
    [
        ("items: {x: {levels: {007: 1, 7: 2}}}", [7], "'007' and '7' are the same value"),
        ("items: {x: {levels: {own: 1}}}", [7], "item 'x': column 'x' is Int64, so it cannot hold 'own'"),
        ("items: {x: {levels: {yes: 1}}}", [True], "cannot hold 'yes'"),
        ("items: {x: {when: x = 'a'}}", [1.5], "cannot hold 'a'"),
        ("items: {x: {cuts: [1]}}", [datetime.date(2020, 1, 1)], "column 'x' is Date"),
        ("items: {X: {cuts: [1]}, other: {}}", [1], "no column 'X' .did you mean 'x'.., 'other'"),
    ],
)
def test_a_column_that_cannot_serve_is_an_error(card, values, message):
    with pytest.raises(fs.DataError, match=message):
        scores(card, x=values)


def test_any_column_can_be_tested_for_null():
    assert scores("items: {x: {when: x is not null}}", x=[datetime.date(2020, 1, 1), None]) == [1, 0]


def test_extension_columns_are_read_through_their_storage():
    assert scores("items: {x: {cuts: [2]}}", x=pl.Series([1, 2]).ext.to(pl.Extension("unit.kg", pl.Int64))) == [0, 1]


def test_a_case_gives_its_own_reason():
    card = card_from("""
items:
  x:
    cases: [{when: x < 0, points: 0, reason: overdrawn}, {when: x < 10, points: 4}]
    other_points: 9
reasons: below
""")
    assert fs.score(card, pl.DataFrame({"x": [-1, 5, 20]}), reasons=1)["reason_1"].to_list() == ["overdrawn", "x", None]


def test_thousands_of_items_levels_cuts_and_cases():
    count = 2000
    items = {f"i{n}": {"column": "x", "cuts": [n + 1]} for n in range(count)}
    items["cuts"] = {"column": "x", "cuts": list(range(1, count))}
    items["levels"] = {"column": "t", "levels": {f"v{n}": n for n in range(count)}}
    items["cases"] = {"cases": [{"when": f"x <= {n}", "points": n} for n in range(count)]}
    frame = pl.DataFrame({"x": [0, 7, 1999, None], "t": ["v0", "v7", "v1999", "v1"]})
    found = fs.score(fs.Card.from_dict({"version": 1, "name": "long", "items": items}), frame)
    assert found.select("score", "unscored").rows() == [(0, None), (28, None), (7996, None), (None, "missing: i0")]


def test_a_float_sum_has_the_same_bits_on_any_number_of_threads():
    program = """
import fastscore as fs, polars as pl
items = {f"i{n}": {"column": "x", "scale": n + 0.7} for n in range(40)}
frame = pl.select(x=pl.int_range(1, 5000).sin())
print(hash(tuple(fs.score(fs.Card.from_dict({"version": 1, "name": "z", "items": items}), frame)["score"])))
"""
    environments = [os.environ | {"POLARS_MAX_THREADS": threads} for threads in "15"]
    assert len({subprocess.check_output([sys.executable, "-c", program], env=env) for env in environments}) == 1


@pytest.mark.parametrize("divisor", ["x * 2", "x * 4 / 2", "abs(x + x)"])
def test_a_division_does_not_hide_an_overflow(divisor):
    assert scores(f"items: {{x: {{value: x / ({divisor})}}}}", x=[1e308, 2.0]) == [None, 0.5]


@pytest.mark.parametrize("rows", [1, 2])
def test_a_zero_has_no_sign(rows):
    rounded = "items: {x: {}}\ntotal: {method: sum, round: 1}"
    assert repr(scores(rounded, x=[-0.01] * rows)) == repr(scores("items: {x: {weight: -1}}", x=[0] * rows))
    assert repr(scores(rounded, x=[-0.01] * rows)) == repr([0.0] * rows)


def test_the_deepest_expression():
    assert scores(f"items: {{x: {{value: x{' / x * x' * 59}}}}}", x=[2.0, 0.0]) == [2.0, None]


@pytest.mark.parametrize("keep", [None, []])
def test_a_card_that_reads_no_column_scores_every_row(keep, tmp_path):
    card = card_from("items: {a: {when: \"'a' < 'b'\"}}\nbands: {cuts: [1], labels: [low, high]}")
    fs.run(card, pl.DataFrame({"x": [1, 2, 3]}), tmp_path / "out.parquet", keep=keep)
    assert pl.read_parquet(tmp_path / "out.parquet").select("score", "band").rows() == [(1, "high")] * 3
