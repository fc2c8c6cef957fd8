import math

import pytest

import fastscore as fs
from fastscore.errors import DataError
from tests.sources.text.tables import card_of, column, read

NUMBER = card_of(x={})


def levels(*names):
    return card_of(x={"levels": dict.fromkeys(names, 1)})


@pytest.mark.parametrize("card", [NUMBER, None])
@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["1,234", "2.5"], ",", [1234, 2.5]),
        (["1,234", "2,5"], ";", [1.234, 2.5]),
        (["1.234", "2,5"], ";", [1234, 2.5]),
        (["1.234", "0.567"], ";", [1.234, 0.567]),
        (["1.234", "5"], ",", [1.234, 5]),
        (["1,234", "1,234,567"], "\t", [1234, 1234567]),
        (["12,34,567.5", "1 234"], ";", [1234567.5, 1234]),
        (["5.00E+05", "\u22123", " +.5 ", "\uff11\uff12"], ",", [500000, -3, 0.5, 12]),
        (["5,00E+05", "NA"], ";", [500000, None]),
        (["9007199254740993", "1"], ",", [9007199254740993, 1]),
    ],
)
def test_numbers(cells, separator, values, card):
    assert column(cells, card, separator) == values


@pytest.mark.parametrize("card", [NUMBER, None])
@pytest.mark.parametrize(
    ("cell", "separator", "point", "comma"), [("1,234", ",", 1234, 1.234), ("1.234", ";", 1.234, 1234)]
)
def test_an_ambiguous_number_needs_the_flag(cell, separator, point, comma, card):
    with pytest.raises(DataError, match=rf"t\.csv, line 3: '{cell}' in column 'x'.*--decimal"):
        column(["5", cell], card, separator)
    assert column(["5", cell], card, separator, decimal=".") == [5, point]
    assert column(["5", cell], card, separator, decimal=",") == [5, comma]


def test_other_columns_show_the_decimal_mark():
    assert read("x;rate\n1.234;0,5\n", [NUMBER])["x"].to_list() == [1234]
    assert read("x;rate\n1.234;0.5\n", [NUMBER])["x"].to_list() == [1.234]


def test_text_that_is_no_number_is_invalid():
    cells = ["1.5", "2.5", "1,5", "10²", "1 2", "12%", "#DIV/0!"]
    assert column(cells, NUMBER) == [1.5, 2.5, *[math.inf] * 5]


def test_levels_take_the_spelling_of_the_card():
    assert column([" OWN", "ｏｗｎ", "no  Job", "Other ", "NA", ""], levels("own", "No job")) == [  # noqa: RUF001
        *("own", "own", "No job", "Other ", None, None)
    ]
    assert column(["ab ", "AB", "Ab"], levels("ab", "AB")) == ["ab ", "AB", "Ab"]
    assert column(["Yes ", "no"], card_of(a={"when": "x = 'yes'"})) == ["yes", "no"]


def test_levels_are_not_guessed_to_be_something_else():
    assert column(["NA", "null", "."], levels("NA", ".")) == ["NA", None, "."]
    assert column(["007", "7", "false", "1.1"], levels("007", "false", "1.10")) == ["007", "7", "false", "1.1"]
    assert column(["7.0", "07", "2,50"], levels("7", "2.5"), ";", decimal=",") == ["7.0", "07", "2.5"]
    assert column(["7.0", "TRUE"], levels("7", "1")) == ["7", "1"]


def test_a_number_column_with_codes_in_words():
    card = card_of([{"columns": ["x"], "missing_values": ["skipped"]}], x={"special": {"refused": 9, "NA": 8}})
    frame = read("id;x\n1;1,5\n2;Refused\n3;NA\n4;skipped\n5;what\n", [card])
    assert fs.score(card, frame).select("score", "unscored").rows() == [
        *((1.5, None), (9, None), (8, None), (None, "missing: x"), (None, "invalid: x"))
    ]


def test_columns_that_may_hold_anything():
    card = card_of(same={"when": "a = b"}, blank={"when": "note is null", "points": 10})
    assert fs.score(card, read("a,b,note\n1.0,1,hello\nx,x,NA\nx,y,5\n", [card]))["score"].to_list() == [1, 11, 0]


def test_more_and_fewer_missing_values():
    assert column(["-999", "?", "NA", "2"], NUMBER, missing=["-999", "?"]) == [None, None, None, 2]
    assert column(["NA", "EU", ""], keep_na=True) == ["NA", "EU", None]


@pytest.mark.parametrize("cells", [["007", "12"], ["1", "2", "3+"], ["a", "A"], ["1" * 25, "2" * 25]])
def test_codes_stay_text_without_a_card(cells):
    assert column(cells) == cells


def test_a_slip_among_numbers_stops_only_a_query_that_needs_the_column(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("a,x,y\n" + "".join(f"{at},{'about 5' if at == 30 else at},{at // 20}\n" for at in range(40)))
    with pytest.raises(DataError, match=r"line 32: column 'x' holds numbers, but 'about 5'.*--missing"):
        fs.fit(path, target="y", method="zscore")
    assert fs.fit(path, target="y", method="zscore", columns=["a"]).columns == ("a",)
