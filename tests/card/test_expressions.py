import contextlib
import random

import duckdb
import polars as pl
import pytest

import fastscore as fs
from fastscore.card.expressions import columns_of, parse, quote_name, quote_text, uses_of

FRAME = pl.DataFrame({"a": [1.0, 4.0, None, -2.0], "b": [2.0, None, 3.0, 0.5], "s": ["x", "it's", None, "7"]})


def card_of(**item):
    return fs.Card.from_dict({"version": 1, "name": "e", "items": {"e": item}})


@pytest.mark.parametrize(
    "text",
    [
        "a - b - 1",
        "a / b / 4 * 3",
        "-a + - 2 * b",
        "not a > 1 and b > 1 or a < 0",
        "a NOT BETWEEN 0 and 2 AND b is not null",
        "a not in (1, b)",
        "a in (1, null)",
        "(a > 0) = (b <> 2)",
        "case s when 'x' then a when 'it''s' then 1e1 end",
        "coalesce(a > 1, false)",
        "coalesce(s, 'x') == 'x'",
        '2 >= abs("a")',
    ],
)
def test_an_expression_means_what_it_does_in_duckdb(text):
    expected = duckdb.from_arrow(FRAME.to_arrow()).project(f"cast(({text}) as double)").fetchall()
    assert fs.score(card_of(value=text), FRAME).select("score").rows() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 < a < 5", "between"),
        ("a > 1 && b > 1", "write `and`"),
        ("s = 'x", "close the quote"),
        ("time served > 1", "double quotes"),
        ("log(a) > 1", "not available"),
        ("a = null", "is null"),
        ("a --1", "comments"),
        ("a >", "ends"),
        ("a > 1e999", "too large"),
        ("(" * 50 + "a" + ")" * 50, "limit of 40"),
        ("a" + " + a" * 200, "limit of 120"),
        ("a" * 100_001, "limit of 100,000"),
        ("(" * 30 + "a" + " between 0 and 1)" * 30, "100,000 terms"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_expression_says_what_to_change(text, message):
    with pytest.raises(fs.CardError, match=message):
        parse(text)


@pytest.mark.parametrize("text", ["a" + " + a" * 118, "abs(" * 39 + "a" + ")" * 39, "a" + " / 1" * 118])
def test_an_expression_at_the_limits_is_scored(text):
    assert fs.score(card_of(value=text), FRAME)["score"][0] == text.count("+") + 1


@pytest.mark.parametrize("name", ["time", "default", "time.served", "end", "a b", 'say "x"', "1st", "größe", "*"])
def test_any_name_can_be_spelt(name):
    text = f"{quote_name(name)} = {quote_text(name)}"
    assert columns_of(text) == (name,)
    assert fs.score(card_of(when=text), pl.DataFrame({name: [name, ""]}))["score"].to_list() == [1, 0]


def test_uses_tell_text_from_numbers():
    found = uses_of(parse("s in ('x', 'y') and a / b > 1 and flag and c = d and e is null and coalesce(t, 'p') != 'q'"))
    assert found == {"s": {"x", "y"}, "a": set(), "b": set(), "flag": set(), "t": {"p", "q"}}


def test_any_text_gives_scores_or_a_clear_error():
    rng = random.Random(0)
    atoms = ["a", "b", "s", "0", "1", "2.5", "1e308", "'x'", "'7'", "null", "true", "'", "\0", ""]
    forms = ["{} + {}", "{} / {}", "{} = {}", "{} < {}", "{} and {}", "not {}", "({})", "{} in ({}, {})", "{} is null"]
    forms += ["abs({})", "-{}", "coalesce({}, {})", "case when {} then {} else {} end", "{} between {} and {}", "{} {}"]

    def make(depth):
        return (
            rng.choice(forms).format(*(make(depth - 1) for _ in range(3)))
            if rng.random() < depth / 2
            else rng.choice(atoms)
        )

    scored = 0
    for _ in range(1500):
        text = make(2)
        item = rng.choice([{"when": text}, {"value": text}, {"value": text, "levels": {"1": 1}, "other_points": 0}])
        with contextlib.suppress(fs.FastscoreError):
            assert fs.score(card_of(**item), FRAME).height == FRAME.height
            scored += 1
    assert scored > 200


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ("when: a > 1 and (b + 1)", "a number, not a condition"),
        ("when: not 'yes'", "a constant, not a condition"),
        ("value: case when a * 2 then 1 else 0 end", "a number, not a condition"),
        ("value: a + 'b'", "the text 'b' stands in a calculation"),
    ],
)
def test_a_fault_inside_an_expression_has_its_line(item, cause, tmp_path):
    (tmp_path / "card.yaml").write_text(f"version: 1\nname: c\nitems:\n  x:\n    {item}\n")
    with pytest.raises(fs.CardError, match=f"line 5: items.x.*{cause}"):
        fs.load(tmp_path / "card.yaml")
