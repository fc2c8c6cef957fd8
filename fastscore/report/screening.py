"""The report of `screen`."""

from collections.abc import Sequence

import polars as pl

from fastscore.errors import listed
from fastscore.evidence.screening import Screening
from fastscore.report.bins import bin_chart, bin_table
from fastscore.report.page import MOST_CHARTED, Chart, Figure, Page, Section, Table

_RELATED = 0.05


def screening_page(result: Screening, data: Sequence[str] = ()) -> Page:
    usable, unusable = (result.predictors.filter(test) for test in (pl.col("note").is_null(), pl.col("iv").is_null()))
    columns = {"Column": "{column}", "IV": "{iv:.3f}", "AUC": "{auc:.3f}", "Adjusted p": "{p_value:.2g}"}
    columns |= {"Missing": "{missing:.1%}", "Trend": "{trend}", "Closest correlate": "{correlate} ({correlation:.2f})"}
    columns |= {"PSI": "{psi:.3f}"} if usable["psi"].count() else {}
    rate = float((result.bins["share"] * result.bins["rate"]).sum()) / usable.height if usable.height else None
    overview = Section(
        "Predictors",
        "Each is binned and judged by itself. The trend is that of the event rate as the predictor rises.",
        [Chart("bars", usable.head(MOST_CHARTED), "iv", "column", "Information value")],
        [Table(usable, columns), Table(unusable, {"Column": "{column}", "Why": "{note}"}, "No predictors")],
    )
    each = result.bins.partition_by("column", maintain_order=True)
    bins = Section(
        "Bins",
        "The event rate in each bin. The dashed line is that of all rows.",
        [bin_chart(own, "rate", own["column"][0], rate) for own in each],
        [bin_table(result.bins, first={"Column": "{column}"})],
    )
    related = usable.filter(pl.col("p_value") <= _RELATED).height
    return Page(
        f"Predictors of {result.target}",
        facts=[*([("Data", listed(data))] if data else []), ("Outcome", f"{result.target} = {result.event}")],
        figures=[
            Figure("Rows", f"{result.rows:,}", "" if rate is None else f"event rate {rate:.1%}"),
            Figure("Predictors", f"{usable.height:,}", f"{related:,} related to the outcome"),
        ],
        notes=result.notes,
        sections=[overview, bins],
    )
