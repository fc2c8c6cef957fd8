import csv
import random

import polars as pl
import pytest

import fastscore as fs
from fastscore.sources.text import blocks
from fastscore.sources.text.output import spreadsheet_safe
from tests.sources.text.tables import as_csv, card_of


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_formulas_become_text_and_numbers_stay(kind):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r1", "\xa0=1", "\x85+A1", "\u3000@A", "-inf"]
    harmless = ["-5", "+1.5e3", "-1.234,5", "-5%", "-", "a=b", "", None]
    frame = pl.DataFrame({"=name": pl.Series(formulas + harmless, dtype=kind)}).with_columns(pl.lit(-1.5).alias("*"))
    safe = spreadsheet_safe(frame)
    assert frame.to_series().to_list() == formulas + harmless
    assert safe.columns == ["'=name", "*"]
    assert safe.rows() == [(text, -1.5) for text in [f"'{formula}" for formula in formulas] + harmless]


@pytest.mark.parametrize("seed", range(25))
def test_copied_lines_hold_the_cells_that_a_rewrite_gives(seed, tmp_path, monkeypatch):
    for name in ("FIRST_BLOCK", "BLOCK"):
        monkeypatch.setattr(blocks, name, 150)
    rng, header = random.Random(seed), ["=name", "X", 'a "b", c']
    odd = ["=1+1", "-2+3", " @a", "+ve", "-", "-1.5", "-1.2.3", "-1,5+2", '-1"+2', "\tx", "\xa0=1"]
    odd += ['a "b"', "a,b", "two\nlines", "é", "", "2027-01-02"]
    rows = [
        [rng.choice(odd) if rng.random() < 0.1 else "plain", number, rng.choice(odd) * (number % 9 == 0)]
        for number in range(80)
    ]
    text = as_csv(rows, header, lineterminator=rng.choice(["\n", "\r\n"]), quoting=seed % 2)
    (path := tmp_path / "k=a,b/in.csv").parent.mkdir()
    path.write_text(text.rstrip() if seed % 3 else text, newline="")
    card = card_of(x={"cuts": [9]}).model_copy(update={"bands": {"cuts": [1], "labels": ["=low", 'a "high", one']}})
    fs.run(card, path, tmp_path / "copied.csv")
    fs.run(card, path, tmp_path / "rewritten.csv", keep=[header[0], "x", header[2], "k"])
    copied, rewritten = (
        list(csv.reader((tmp_path / f"{name}.csv").read_text().splitlines(True))) for name in ("copied", "rewritten")
    )
    assert copied == rewritten and len(copied) == 81
