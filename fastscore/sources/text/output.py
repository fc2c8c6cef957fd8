"""CSV that is safe to open in a spreadsheet."""

import polars as pl

from fastscore.sources.text.numbers import NUMBER

FORMULA = r"^(?:[\t\r]|\s*(?:[=@]|[-+]\s*\S))"
_TEXTS = (pl.String, pl.Categorical, pl.Enum)


def spreadsheet_safe(rows: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before each name or text that a spreadsheet would run. Numbers such as -1,5 are left alone."""
    names = _defused(pl.Series(rows.columns, dtype=pl.String))
    columns = (_defused(cells.cast(pl.String)) if cells.dtype in _TEXTS else cells for cells in rows)
    return pl.DataFrame([cells.alias(name) for name, cells in zip(names, columns, strict=True)])


def as_csv(rows: pl.DataFrame) -> pl.Series:
    """Each row of text as a safe line."""
    return quoted(spreadsheet_safe(rows)).select(pl.concat_str(pl.all().fill_null(""), separator=",")).to_series()


def quoted(rows: pl.DataFrame) -> pl.DataFrame:
    """With quotes around each text that needs them, for a writer that adds none."""
    text = pl.col(pl.String)
    needs_quotes = text.str.contains('[",\r\n]') | (text == "")
    return rows.with_columns(
        pl.when(~needs_quotes).then(text).otherwise('"' + text.str.replace_all('"', '""') + '"').name.keep()
    )


def _defused(cells: pl.Series) -> pl.Series:
    # Most cells start with a letter or a digit, which comparisons tell at a third of the cost of a pattern.
    at = ((cells < "0") | ((cells >= "=") & (cells < "A")) | (cells >= "\x80")).arg_true()
    if at.is_empty():
        return cells
    at = at.filter(cells.gather(at).str.contains(FORMULA))
    at = at.filter(~cells.gather(at).str.strip_chars(" %").str.contains("|".join(NUMBER.values())))
    return cells.clone().scatter(at, "'" + cells.gather(at)) if len(at) else cells
