"""Files that would give a wrong result silently. Each gives the clean file's, or a message with the flag."""

import json
import re
import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest

import fastscore as fs
from tests.sources.text.tables import as_csv, card_of, column, read

AMOUNT = card_of(x={})
openpyxl = pytest.importorskip("openpyxl")


def scores(card, path, **options):
    return fs.score(card, path, **options)["score"].to_list()


@pytest.mark.parametrize(
    ("level", "content", "line"),
    [("Zürich", "x,n\nZürich,a\nBern,".encode() + b"\xe9\n", 3), ("Łódź", "x,n\nŁódź,a\nBern,b\n".encode("cp1250"), 2)],
)
def test_a_guessed_encoding_never_decides_a_score(tmp_path, level, content, line):
    (path := tmp_path / "a.csv").write_bytes(content)
    card = card_of(x={"levels": {level: 5}, "other_points": 0})
    with pytest.raises(fs.DataError, match=rf"misread. Line {line} is not UTF-8.*--encoding"):
        scores(card, path)
    assert line == 3 or scores(card, path, encoding="cp1250") == [5, 0]


def test_a_level_that_reads_as_another_word_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("x,n\nPlzeň,a\nBern,b\n".encode("cp1250"))
    with pytest.raises(fs.DataError, match=r"line 2: 'Plzeò' may be 'Plzeň' misread.*--encoding"):
        scores(card_of(x={"levels": {"Plzeň": 5}, "other_points": 0}), path)


@pytest.mark.parametrize(
    ("town", "encoding"), [("Białystok", "cp1250"), ("Москва", "cp1251"), ("Αθήνα", "cp1253"), ("東京", "cp932")]
)
def test_kept_text_in_another_encoding_is_not_garbled(tmp_path, town, encoding):
    (path := tmp_path / "a.csv").write_bytes(f"x,town\n1,Bern\n2,{town}\n".encode(encoding))
    with pytest.raises(fs.DataError, match=r"line 3: .* looks misread.*--encoding"):
        fs.score(AMOUNT, path)
    assert fs.score(AMOUNT, path, encoding=encoding)["town"].to_list() == ["Bern", town]


def test_western_text_needs_no_flag(tmp_path):
    towns = ["A Coruña", "Tromsø", "Ísafjörður", "SÃO PAULO", "créée", "l\u2019Été", "£5", "5 m³", "€€€€", "Château"]
    (path := tmp_path / "a.csv").write_bytes("".join(["x,town\n", *(f"1,{town}\n" for town in towns)]).encode("cp1252"))
    assert fs.score(AMOUNT, path)["town"].to_list() == towns


@pytest.mark.parametrize("marks", [('"Best TV', 'screen 55"'), ('"', '"')])
@pytest.mark.parametrize("between", [0, 3, 30_000])
def test_two_stray_quotes_swallow_no_rows(marks, between):
    notes = ["ok", marks[0], *["ok"] * between, marks[1], "ok"]
    text = "id\tnote\tx\n" + "".join(f"{n}\t{note}\t{n}\n" for n, note in enumerate(notes))
    with pytest.raises(fs.DataError, match=r"line 3: .*--quote none"):
        read(text, [AMOUNT])
    assert read(text, [AMOUNT], quote="none")["x"].to_list() == list(range(len(notes)))
    assert read(text, [AMOUNT], quote='"').height == 3


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_headings_of_a_survey_are_no_people(tmp_path, suffix):
    names, labels, people = (
        ["Id", "x", "y"],
        ["Response", "I sleep well", "I am calm"],
        [[f"R_{n}", n, 1] for n in range(4)],
    )
    marks = [json.dumps({"ImportId": name}) for name in names]

    def saved(rows):
        path, book = tmp_path / f"a.{suffix}", openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path) if suffix == "xlsx" else path.write_text(as_csv(rows[1:], rows[0]))
        return path

    assert scores(AMOUNT, saved([names, labels, marks, *people] * 2)) == [0, 1, 2, 3] * 2
    with pytest.raises(fs.DataError, match=r" 2: holds words .*--label-rows 1"):
        scores(AMOUNT, saved([names, labels, *people]))
    assert scores(AMOUNT, saved([names, labels, *people]), label_rows=1) == [0, 1, 2, 3]


def test_a_header_that_comes_again_in_a_long_file():
    text = as_csv([[n, n % 7] for n in range(50_000)], ["id", "x"]) * 3
    assert read(text, [AMOUNT])["x"].to_list() == [n % 7 for n in range(50_000)] * 3


@pytest.mark.parametrize("card", [AMOUNT, None])
def test_amounts_and_percentages(card):
    assert column(["$34,375", "-$1,200", "$7"], card) == [34375, -1200, 7]
    assert column(["1.234,50 €", "7 €"], card, ";") == [1234.5, 7]
    with pytest.raises(fs.DataError, match=r"line 3: .* both \$ and €"):
        column(["$5", "€5"], card)
    with pytest.raises(fs.DataError, match="--percent whole"):
        column(["19.0%", "8.7%"], card)
    assert column(["19.0%", "8.7 %"], card, percent="whole") == [19, 8.7]
    assert column(["19.0%", "8.7%", "0.5"], card, percent="fraction") == [0.19, 0.087, 0.5]


def test_a_fitted_card_remembers_what_a_percentage_is(tmp_path):
    (path := tmp_path / "a.csv").write_text(as_csv([[f"{n}%", int(n > 40)] for n in range(10, 70)] * 2, ["x", "y"]))
    card = fs.fit(path, "y", "zscore", percent="fraction")
    assert scores(card, path) == scores(card, pl.DataFrame({"x": [n / 100 for n in range(10, 70)] * 2}))


@pytest.mark.parametrize(
    "cells",
    [
        ["2027-03-01", "2027-03-25"],
        ["2027/3/1", "2027/3/25"],
        ["01.03.2027", "25.03.2027"],
        ["3/1/27", "3/25/27"],
        ["01MAR2027", "25MAR2027"],
        ["Mar 1, 2027", "Mar 25, 2027"],
    ],
)
def test_dates_are_dates(cells):
    assert column([*cells, ""]) == [date(2027, 3, 1), date(2027, 3, 25), None]


def test_times_doubtful_dates_and_what_is_no_date():
    assert column(["2027-03-01T09:30:00+01:00"]) == [datetime(2027, 3, 1, 8, 30, tzinfo=UTC)]
    assert column(["2027-03-01 09:30", "2027-03-02"]) == [datetime(2027, 3, 1, 9, 30), datetime(2027, 3, 2)]
    with pytest.raises(fs.DataError, match=r"line 3: .*--date-order"):
        column(["01/01/2027", "01/02/2027"])
    assert column(["01/02/2027"], date_order="mdy") == [date(2027, 1, 2)]
    assert column(["1.2.10", "1.3.11"]) == ["1.2.10", "1.3.11"]


def test_select_all_answers_stay_as_typed(tmp_path):
    assert column(["1", "2", "3", "1,2", "1,3"]) == ["1", "2", "3", "1,2", "1,3"]
    assert column(["1", "2", "1,7"]) == [1, 2, 1.7]
    with pytest.raises(fs.DataError, match="--categorical x"):
        column(["1", "5", "1,5"])
    (path := tmp_path / "a.csv").write_text(as_csv([["2,1", 1], ["1", 0]] * 30, ["x", "y"]))
    assert set(fs.fit(path, "y", "burgess", categorical=["x"]).to_dict()["items"]["x"]["levels"]) == {"2,1", "1"}


def test_one_spelling_is_one_number_in_a_folder(tmp_path):
    (tmp_path / "a.tsv").write_text("id\tx\n1\t6.000\n2\t1.234,5\n")
    (tmp_path / "b.tsv").write_text("id\tx\n3\t6.000\n")
    with pytest.raises(fs.DataError, match=r"b.tsv, line 2: .*--decimal"):
        scores(AMOUNT, tmp_path)
    assert scores(AMOUNT, tmp_path, decimal=",") == [6000, 1234.5, 6000]


def test_our_own_output_scores_as_its_input_did(tmp_path):
    card = card_of(x={"levels": {"+ve": 5, "-ve": 2}, "other_points": 0})
    fs.run(card, pl.DataFrame({"x": ["+ve", "-ve"]}), tmp_path / "out.csv")
    assert scores(card, tmp_path / "out.csv", keep=[]) == [5, 2]


@pytest.mark.parametrize("text", ['{"x": 1}\n{"X": 2}\n', '[{"x": 1},\n {"X": 2}]'])
def test_json_with_a_key_that_changes_its_case(tmp_path, text):
    (path := tmp_path / "a.json").write_text(text)
    assert scores(AMOUNT, path) == [1, 2]


def test_a_file_with_no_header():
    found = read("1,0.25,A\n2,1.5,B\n", typed="all", header_row=0)
    assert (found.columns, found.rows()) == (["column_1", "column_2", "column_3"], [(1, 0.25, "A"), (2, 1.5, "B")])


def workbook(path, cells, edit=lambda sheet: sheet):
    book = openpyxl.Workbook()
    for place, value in {"A1": "x", "B1": "other", "A2": 1, **cells}.items():
        book.active[place] = value
    book.save(path)
    with zipfile.ZipFile(path) as saved:
        files = {name: saved.read(name) for name in saved.namelist()}
    with zipfile.ZipFile(path, "w") as edited:
        for name, content in files.items():
            edited.writestr(name, edit(content))
    return path


def test_a_formula_with_no_value_is_invalid_and_a_new_error_is_no_obstacle(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"A3": "=A2+1", "B2": "#REF!"}, lambda xml: re.sub(b"#REF!", b"#SPILL!", xml))
    assert fs.score(card_of(x={"missing_points": 0}), path)["unscored"].to_list() == [None, "invalid: x"]


@pytest.mark.parametrize("cell", ["XFD1048576", "Z1048576"])
def test_a_stray_cell_far_away_is_refused_at_once(tmp_path, cell):
    with pytest.raises(fs.DataError, match=f"reaches to cell {cell}"):
        scores(AMOUNT, workbook(tmp_path / "a.xlsx", {cell: " "}))


@pytest.mark.parametrize(
    ("odd", "outcome"),
    [
        ("id,x\n9,9\n", [9]),
        ("id,x\r\n9,9", [9]),
        ("id,x\n\n9,9\n,\n8,8\n", [9, 8]),
        ('id,x\n"two\nlines",9\n', [9]),
        ("x,id\n9,1\n", [9]),
        ("id,x\n9,9\nTotal,9\n", "15.csv, line 3: .*--footer-rows"),
        ("id,x\n9,9\n8,8,8\n", "15.csv, line 3: has 3 cells"),
        ('id,x\n9,9\n8,"1,234"\n', "15.csv, line 3: .*ambiguous"),
    ],
)
def test_many_small_files_are_read_as_each_would_be(tmp_path, odd, outcome):
    (lake := tmp_path / "lake").mkdir()
    for number in range(30):
        (lake / f"{number:02}.csv").write_text(odd if number == 15 else f"id,x\na,{number}\nb,0\n", newline="")
    for options in ({"out": tmp_path / "out.parquet"}, {"out": tmp_path / "out", "incremental": True}):
        if isinstance(outcome, str):
            with pytest.raises(fs.DataError, match=outcome):
                fs.run(AMOUNT, lake, **options)
        else:
            fs.run(AMOUNT, lake, **options)
            expected = [score for number in range(30) for score in (outcome if number == 15 else (number, 0))]
            assert pl.read_parquet(options["out"])["score"].to_list() == scores(AMOUNT, lake) == expected
