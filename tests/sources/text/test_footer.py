import openpyxl
import pytest

import fastscore as fs

CARD = fs.Card.from_dict({"version": 1, "name": "c", "items": {"a": {}, "b": {}}})


def scores(tmp_path, text, **read):
    (tmp_path / "t.csv").write_text(text)
    return fs.score(CARD, tmp_path / "t.csv", **read)["score"].to_list()


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("id,a,b\n1,1,2\n2,3,4\nNote: 99 = missing,,\n", 1),
        ("id,a,b\n1,1,2\n2,3,4\n,,\nSource: a survey,,\nCollected in May,,\n", 2),
        ("name,a,b\nrow one,1,2\nrow two,3,4\n\nCollected in May,,\n", 1),
    ],
)
def test_a_closing_remark_is_no_row_until_the_user_says_so(tmp_path, text, count):
    with pytest.raises(fs.DataError, match=f"as a note would; leave that out with --footer-rows {count}"):
        scores(tmp_path, text)
    assert scores(tmp_path, text, footer_rows=count) == [3, 7]
    assert scores(tmp_path, text, footer_rows=0) == [3, 7] + [None] * count


@pytest.mark.parametrize(
    "text", ["id,a,b\n1,1,2\n2,,\n", "name,a,b\nrow one,1,2\nrow two,,\n", "id,a,b\np1,1,2\n\np2,,\n"]
)
def test_a_last_row_without_answers_is_data(tmp_path, text):
    assert scores(tmp_path, text) == [3, None]


def test_a_codebook_is_not_taken_for_the_table(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Variable", "Meaning"], ["x", "A predictor"], ["y", "The outcome"]):
        book.active.append(row)
    answers = book.create_sheet("Answers")
    for row in (["x", "y"], *([x, int(x > 9)] for x in range(20))):
        answers.append(row)
    book.save(tmp_path / "study.xlsx")
    assert fs.best_cuts(tmp_path / "study.xlsx", "y")["cut"].to_list() == [9.5]
