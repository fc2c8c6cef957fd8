"""An item's bins as charts and a table, for the pages of `screen`, `fit` and `evaluate`."""

from collections.abc import Mapping

import polars as pl

from fastscore.report.page import MOST_CHARTED, Chart, Table

_COLUMNS = {
    "rows": ("Rows", "{rows:,.0f}"),
    "share": ("Share", "{share:.1%}"),
    "events": ("Events", "{events:,.0f}"),
    "rate": ("Event rate", "{rate:.1%}"),
    "mean": ("Mean outcome", "{mean:n}"),
    "rate_later": ("In validation", "{rate_later:.1%}"),
    "woe": ("WoE", "{woe:.3f}"),
    "iv": ("IV", "{iv:.3f}"),
    "points": ("Points", "{points:.10g}"),
}


def bin_table(bins: pl.DataFrame, title: str = "", first: Mapping[str, str] = {}) -> Table:
    columns = dict(_COLUMNS[name] for name in _COLUMNS if name in bins.columns)
    return Table(bins, {**first, "Bin": "{bin}", **columns}, title, detail=True, merge_first=bool(first))


def bin_chart(bins: pl.DataFrame, column: str, title: str, rule: float | None = None) -> Chart:
    """A table with too many cells for a picture shows its largest."""
    largest = bins.filter(pl.col("rows").rank("ordinal", descending=True) <= MOST_CHARTED)
    return Chart("bars", largest, column, "bin", title, percent=["rate"], rules=[] if rule is None else [rule])
