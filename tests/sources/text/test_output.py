import polars as pl
import pytest

from fastscore.sources.text.output import spreadsheet_safe


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical])
def test_formulas_become_text_and_numbers_stay(kind):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r1", "\xa0=1", "\x85+A1", "\u3000@A", "-inf"]
    harmless = ["-5", "+1.5e3", "-1.234,5", "-5%", "-", "a=b", "", None]
    frame = pl.DataFrame({"=name": pl.Series(formulas + harmless, dtype=kind)}).with_columns(pl.lit(-1.5).alias("*"))
    safe = spreadsheet_safe(frame)
    assert frame.to_series().to_list() == formulas + harmless
    assert safe.columns == ["'=name", "*"]
    assert safe.rows() == [(text, -1.5) for text in [f"'{formula}" for formula in formulas] + harmless]
