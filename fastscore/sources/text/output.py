"""CSV that is safe to open in a spreadsheet."""

import polars as pl

from fastscore.sources.text.numbers import NUMBER

FORMULA = r"^(?:[\t\r]|\s*(?:[=@]|[-+]\s*\S))"


def spreadsheet_safe(lazy: pl.LazyFrame) -> pl.LazyFrame:
    """With an apostrophe before each name or text that a spreadsheet would run. Numbers such as -1,5 are left alone."""
    schema = lazy.collect_schema()
    names = pl.select(_defused(pl.lit(pl.Series(schema.names(), dtype=pl.String)))).to_series()
    return lazy.select(
        (_defused(pl.nth(at).cast(pl.String)) if kind in (pl.String, pl.Categorical, pl.Enum) else pl.nth(at)).alias(
            name
        )
        for at, (name, kind) in enumerate(zip(names, schema.dtypes(), strict=True))
    )


def _defused(text: pl.Expr) -> pl.Expr:
    is_number = text.str.strip_chars(" %").str.contains("|".join(NUMBER.values()))
    # Nested, since Polars evaluates a branch only for the rows that take it.
    return pl.when(text.str.contains(FORMULA)).then(pl.when(is_number).then(text).otherwise("'" + text)).otherwise(text)
