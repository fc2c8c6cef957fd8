"""A large file is read block by block, and must agree with the csv module."""

import csv
import io
import random

import polars as pl
import pytest

import fastscore as fs
from fastscore.errors import DataError, GateError
from fastscore.sources.text import blocks as blocks_module
from fastscore.sources.text.dialect import Dialect
from tests.sources.text.tables import CARD, as_csv, card_of, people, read, scan_table, scores_of

NUMBER = card_of(x={})


@pytest.fixture(autouse=True)
def blocks(monkeypatch):
    """Makes blocks small, and records those that needed no second look."""
    seen, parse = [], Dialect.parse

    def recorded(*arguments):
        parsed = parse(*arguments)
        seen.extend([parsed.rows] * parsed.is_plain)
        return parsed

    for name in ("FIRST_BLOCK", "BLOCK"):
        monkeypatch.setattr(blocks_module, name, 400)
    monkeypatch.setattr(Dialect, "parse", recorded)
    return seen


@pytest.mark.parametrize("seed", range(30))
def test_cells_come_back_as_the_csv_module_wrote_them(seed):
    rng = random.Random(seed)
    odd = ["", " a ", "NA", 'say "hi"', '"', "a,b;c\td|e" * 9, "é", "\ufeffa", "x^2", "two\nlines", "a\r\nb"]
    header = [f"c{at}" for at in range(rng.randint(2, 6))]
    rows = [[rng.choice(odd) if rng.random() < 0.05 else str(rng.random()) for _ in header] for _ in range(100)]
    rows = [row for row in rows if any(row)]
    dialect = {"delimiter": rng.choice(",;\t|"), "lineterminator": rng.choice(["\n", "\r\n"]), "quoting": seed % 2}
    kept = rng.sample(header, rng.randint(1, len(header)))
    lazy = scan_table("t.csv", content=as_csv(rows, header, **dialect).encode()).select(kept)
    assert lazy.collect().rows() == [tuple(row[header.index(name)] or None for name in kept) for row in rows]


@pytest.mark.parametrize("seed", range(20))
def test_odd_rows_slow_only_their_neighbours_and_keep_their_line_numbers(seed, blocks, monkeypatch):
    monkeypatch.setattr(blocks_module, "FIRST_BLOCK", 60)
    monkeypatch.setattr(blocks_module, "BLOCK", 60)
    rng, end = random.Random(seed), ["\n", "\r\n"][seed % 2]
    rows = [(str(at), "two\nlines" if rng.random() < 0.004 else "x" * rng.randint(1, 4)) for at in range(1000)]
    text = f"a,b{end}" + "".join(f'{a},"{b}"' + end * (1 if rng.random() > 0.004 else 3) for a, b in rows)
    assert scan_table("t.csv", content=(text + end * 2).encode()).collect().rows() == rows
    assert sum(block.height for block in blocks) > 800
    with pytest.raises(DataError, match=f"line {text.count(chr(10)) + 1}: has 3 cells"):
        scan_table("t.csv", content=f"{text}1,2,3{end}".encode()).collect()


@pytest.mark.parametrize("seed", range(100))
def test_rows_of_any_width_keep_their_cells_and_their_order(seed):
    rng = random.Random(seed)
    widths = [3 if rng.random() > 0.02 else rng.choice([2, 4]) for _ in range(40)]
    widths[5:7] = [2, 4] if seed % 10 == 0 else widths[5:7]  # the total still fits
    text = "".join(",".join(rng.choice(["", "1", '","', "x" * 70]) for _ in range(width)) + "\n" for width in widths)
    rows = Dialect(",", '"').rows(text.splitlines(keepends=True))
    assert [list(cells) for _, cells in rows] == list(csv.reader(io.StringIO(text)))


@pytest.mark.parametrize("footer", [["Total,1"], ["a note", "", "9,9"], ["9,9"] * 3])
@pytest.mark.parametrize("rows", range(60, 75))
@pytest.mark.parametrize("separator", [",", ", "])
def test_a_footer_and_padding_leave_the_fast_way_open(separator, rows, footer, blocks):
    lines = ["id,x", *(f"r{at:04},{at}.5" for at in range(rows)), *footer]
    content = "\n".join(lines).replace(",", separator).encode()
    lazy = scan_table("t.csv", [NUMBER], content=content, footer_rows=len(list(filter(None, footer))))
    assert lazy.collect()["x"].to_list() == [at + 0.5 for at in range(rows)]
    assert blocks


def test_a_clean_file_is_parsed_once_and_straight_to_numbers(blocks, tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("id,x,note\n" + "".join(f'{at},{at}.5,"a, b"\n' for at in range(200)))
    fs.run(NUMBER, path, tmp_path / "out.parquet", keep=["id"])
    assert sum(block.height for block in blocks) == 200
    assert all(block["1"].dtype == pl.Float64 and "2" not in block for block in blocks)


def test_a_query_reads_no_further_than_it_needs(blocks):
    assert scan_table("t.csv", content=as_csv(people(200)).encode()).head(3).collect().height == 3
    assert len(blocks) <= blocks_module.AHEAD + 2 < 200 * 30 / 400


@pytest.mark.parametrize("keep", [None, ["id"]])
def test_scores(keep, tmp_path):
    rows = people(150)
    (tmp_path / "t.csv").write_text(as_csv(rows).replace("\n00100", "\n,,,,,,\n00100"), encoding="utf-8")
    assert fs.score(CARD, tmp_path / "t.csv", keep=keep).lazy().collect()["score"].to_list() == scores_of(rows)


def late(line, separator=","):
    return ("a,x,b\n" + "u,1,v\n" * 300).replace(",", separator) + line


@pytest.mark.parametrize(
    ("cell", "value"), [("2.5", 2.5), ("2,5", 2.5), ("5.00E+05", 5e5), ("N/A", None), ("NA", None), (" ", None)]
)
def test_a_type_that_changes_late(cell, value):
    lazy = scan_table("t.csv", [NUMBER], content=late(f"u;{cell};v\n", ";").encode())
    assert lazy.select("x").collect()["x"].to_list() == [1] * 300 + [value]


def test_late_text_is_invalid_and_is_named(tmp_path):
    (tmp_path / "t.csv").write_text(late("u,unknown,v\n"))
    with pytest.raises(GateError, match="column x, value 'unknown'"):
        fs.run(NUMBER, tmp_path / "t.csv", tmp_path / "out.csv", keep=["a"])


@pytest.mark.parametrize("lines", ["u,1\n", "u,1,5,v\n", "u,1,5,\nu,\n", 'u,1,"v\nu,1,"w\n', 'u,"1,234",v\n'])
def test_a_late_fault_is_found_in_columns_that_are_not_read(lines, tmp_path):
    (tmp_path / "t.csv").write_text(late(lines) + "u,1,v\n" * 5)
    with pytest.raises(DataError, match=r"t\.csv, line 302"):
        fs.run(NUMBER, tmp_path / "t.csv", tmp_path / "out.csv", keep=["a"])
    assert not (tmp_path / "out.csv").exists()


def test_inch_marks_are_text():
    text = late('5" nail,2,7" nail\n5" nail,3,v\nu,4,6"\n')
    assert read(text).rows() == [tuple(row) for row in csv.reader(io.StringIO(text))][1:]


def test_typed_columns_line_up_with_streamed_ones():
    rows = people(150)
    assert read(as_csv(rows), typed=["y"]).select("id", "y").rows() == [(row[0], row[-1]) for row in rows]


def test_utf8_after_a_long_stretch_of_ascii_is_not_garbled(monkeypatch):
    monkeypatch.setattr("fastscore.sources.text.source.ENCODING_SAMPLE", 1000)
    content = "id,town\n" + "1,Bern\n" * 500 + "2,Zürich\n"
    assert scan_table("t.csv", content=content.encode()).collect()["town"][-1] == "Zürich"


def test_a_decimal_mark_that_shows_too_late_is_refused():
    content = ("id\tx\n" + "a\t1.234\n" * 30_000 + "b\t1.234,5\n").encode()
    with pytest.raises(DataError, match=r"line 30002: '1.234,5' .* --decimal"):
        scan_table("t.tsv", [NUMBER], content=content).collect()
