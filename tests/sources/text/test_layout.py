"""Headers, rows that do not fit, and files that cannot be read."""

import gzip

import pytest

from fastscore.errors import DataError, UsageError
from tests.sources.text.tables import card_of, read, scan_table

CARD = card_of(x={})


@pytest.mark.parametrize(
    ("text", "message", "option", "values"),
    [
        ("x,b\n1,2\n3\n", "line 3: has 1 cell, but the header .line 1. has 2.*--ragged", {"ragged": True}, [1, 3]),
        ("x,b\n1,2\n3,4,,\n", "line 3: has 4 cells", {"ragged": True}, [1, 3]),
        ("x,b\n1,2\nSource: a survey\n", "line 3.*--footer-rows", {"footer_rows": 1}, [1]),
        ("a,x\nu,2\nTotal,2\n\n", "line 3.*'Total'.*--footer-rows 1", {"footer_rows": 1}, [2]),
        ("a,x\nu,2\nTotal,3\n", "--footer-rows 0", {"footer_rows": 0}, [2, 3]),
        ('a,x\n"u,1\nv,2\n"w",3\n', "line 2: a quote.*--quote none", {"quote": "none"}, [1, 2, 3]),
        ("x,a,x\n1,2,3\n", "line 1: columns 1 and 3 are both named 'x'.*--duplicates", {"duplicates": "last"}, [3]),
        ("x,x \n1,2\n", "columns 1 and 2", {"duplicates": "first"}, [1]),
        ("X,X \n1,2\n", "columns 1 and 2", {"duplicates": "first"}, [1]),
    ],
)
def test_a_doubt_names_the_line_and_the_flag_that_settles_it(text, message, option, values):
    with pytest.raises(DataError, match=rf"^t\.csv, .*{message}"):
        read(text, [CARD])
    assert read(text, [CARD], **option)["x"].to_list() == values


def test_no_flag_drops_a_cell():
    with pytest.raises(DataError, match="line 3: has 3 cells"):
        read("x,b\n1,2\n3,4,5\n", [CARD], ragged=True)


def test_a_late_value_in_a_column_without_a_name_is_not_lost():
    with pytest.raises(DataError, match="line 50002: 'oh' is in column 3"):
        read("x,b,\n" + "1,2,\n" * 50_000 + "1,2,oh\n", [CARD])


def test_names():
    frame = read(",X,x,note,note,note_2,\n0,1,2,a,b,c,\n", [CARD])
    assert frame.columns[:6] == ["column_1", "X", "x", "note", "note_3", "note_2"]
    assert frame["x"].to_list() == [2]
    assert read("ID ,b\n1,2\n", columns=["id"]).columns == ["id", "b"]
    assert read('^a$,*,"two\nlines"\n1,2,3\n', typed="all", header_row=1).to_dicts() == [
        {"^a$": 1, "*": 2, "two\nlines": 3}
    ]


def test_a_value_like_a_name_is_not_the_header():
    assert read(",smoker\n0,no\n1,smoker\n", columns=["smoker"])["smoker"].to_list() == ["no", "smoker"]


@pytest.mark.parametrize("top", ["", "A title\n\n", "Exported,today\n", "Left,,Right,\n"])
@pytest.mark.parametrize("first", ["a", ""])
def test_the_header_is_found_without_wanted_names(top, first):
    frame = read(f"{top}{first},b,c,d\n" + "1,2,3,4\n" * 4)
    assert (frame.columns[1:], frame.height) == (["b", "c", "d"], 4)


def test_one_column():
    assert read("x\n1,5\n\n2,5\n\n\n", [CARD])["x"].to_list() == [1.5, None, 2.5]
    assert read("home town\nNew York\nSan Jose\n", columns=["home town"]).rows() == [("New York",), ("San Jose",)]


def test_aligned_columns_and_other_dialects():
    assert read("  a    x\n  u    1 \n 'v'  22\n", [CARD], quote="'").select("a", "x").rows() == [("u", 1), ("v", 22)]
    assert read("a:x\n1:2\n", [CARD], separator=":")["x"].to_list() == [2]
    assert read("x,b\n", [CARD]).height == 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "is empty"),
        ("t.csv", bytes(range(256)) * 9, "is not text.*--format"),
        ("t.csv.gz", gzip.compress(b"x,b\n1,2\n" * 99, mtime=0)[:-9], "cannot be read"),
        ("t.xlsx", b"x,b\n1,2\n", "is not a workbook.*--format"),
        ("t.parquet", b"x,b\n1,2\n", "is not Parquet"),
        ("t.arrow", b"x,b\n1,2\n", "is not Arrow"),
        ("t.jsonl", b'{"x": 1}\n\n{"x": \n', "line 3: is not JSON"),
        ("t.jsonl", b'{"x": 1}\n[2]\n', "line 2: is not a JSON object"),
    ],
)
def test_unreadable_files(name, content, message):
    with pytest.raises(DataError, match=f"^{name}.*{message}"):
        scan_table(name, [CARD], content=content).collect()


def test_another_encoding():
    content = "a,x\nu,1\nЖизнь,2\n".encode("cp1251")
    assert scan_table("t.csv", content=content, encoding="cp1251").collect()["a"].to_list() == ["u", "Жизнь"]
    with pytest.raises(DataError, match=r"line 3: is not utf-8 text.*--encoding"):
        scan_table("t.csv", content=content, encoding="utf-8")


@pytest.mark.parametrize(
    "option",
    [{"format": "doc"}, {"separator": "ab"}, {"decimal": ";"}, {"encoding": "no"}, {"header_row": -1}, {"quote": ","}],
)
def test_bad_options(option):
    with pytest.raises(UsageError, match="--" + next(iter(option)).replace("_", "-")):
        read("x,b\n1,2\n", **option)
