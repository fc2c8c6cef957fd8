"""The report of `drift`."""

from collections.abc import Sequence

import polars as pl

from fastscore.errors import listed
from fastscore.evidence.psi import LARGE, MODERATE
from fastscore.evidence.stability import Drift
from fastscore.report.page import MOST_CHARTED, NO_VALUE, Chart, Figure, Mark, Page, Section, Table

_SCORE = "(score)"
_MOST_DRAWN_ITEMS = 4
_MOST_BARS = 12
_PSI = {"PSI": "{psi:.4f}", "Chance level": "{chance:.4f}", "Shift": "{shift}", "Bin that grew most": "{most_grown}"}


def drift_page(result: Drift, data: Sequence[str] = (), reference: Sequence[str] = ()) -> Page:
    """`data` and `reference` name the files that were read."""
    psi, bins = _named(result.psi), _named(result.bins)
    score, items = psi.row(0, named=True), psi[1:].sort("psi", descending=True, maintain_order=True)
    worst, counts = items.row(0, named=True), result.counts
    facts = {
        "Data": listed(data),
        "Where": result.where,
        "Reference": "the card's training counts" if result.reference == "training" else listed(reference),
        "Rules": result.rules_hash[:12],
    }
    figures = [
        Figure("Score PSI", f"{score['psi']:.3f}", f"{score['shift']} shift"),
        Figure("Largest item PSI", f"{worst['psi']:.3f}", f"{worst['item']}: {worst['shift']} shift"),
        Figure("Rows", f"{counts['rows']:,}", f"{counts['unscored']:,} unscored"),
        Figure("Reference rows", f"{counts['reference_rows']:,}"),
    ]
    if result.max_psi is not None:
        detail = f"{result.breaches.height:,} above the limit of {result.max_psi:g}"
        figures.append(Figure("Gate", "failed" if result.breaches.height else "passed", detail))
    limits = [MODERATE, LARGE] if result.max_psi is None else [result.max_psi]
    ranked = pl.concat([psi[:1], items])
    overview = Section(
        "Population stability",
        f"The population stability index (PSI) is 0 where nothing moved. By custom, a shift above {MODERATE} is "
        f"moderate and one above {LARGE} is large. Samples of these sizes pass the chance level about one time in "
        "twenty with no drift at all, so a shift below it is uncertain.",
        [
            Chart("bars", ranked.head(MOST_CHARTED), "psi", "item", "PSI of the score and the items", rules=limits),
            _shares(bins, _SCORE, "Distribution of the score"),
        ],
        [Table(ranked, {"Item": "{item}", "Mean points moved": "{points_shift:+.3g}", **_PSI})],
    )
    by_bin = {"Item": "{item}", "Bin": "{bin}", "Reference rows": "{reference_rows:,}", "Rows": "{rows:,}"}
    by_bin |= {"Reference share": "{reference_share:.1%}", "Share": "{share:.1%}", "PSI": "{psi:.4f}"}
    details = Section(
        "Bins",
        "Missing, unlisted and invalid values are bins of their own. The charts show the items that moved most.",
        [_shares(bins, name, name) for name in items["item"].head(_MOST_DRAWN_ITEMS)],
        [Table(bins, by_bin, detail=True, merge_first=True)],
    )
    return Page(
        f"Drift of {result.card}",
        facts=[(label, text) for label, text in facts.items() if text],
        figures=figures,
        sections=[overview, *([_partitions(result, limits)] if result.by else []), details],
    )


def _named(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col("item").fill_null(_SCORE))


def _shares(bins: pl.DataFrame, item: str, title: str) -> Chart:
    shares = bins.filter(item=item).select("bin", Reference="reference_share", Data="share")
    frame = shares.head(MOST_CHARTED).unpivot(index="bin")
    return Chart("bars", frame, "value", "bin", title, series="variable", percent=["value"])


def _partitions(result: Drift, limits: list[float]) -> Section:
    table = result.partitions.with_columns(pl.col("partition").fill_null(NO_VALUE))
    items = table.drop_nulls("item").sort("psi", descending=True, maintain_order=True).unique("partition", keep="first")
    rows = table.filter(pl.col("item").is_null()).join(items, on="partition", suffix="_item", maintain_order="left")
    series = rows.select("partition", Score="psi", **{"Most shifted item": "psi_item"}).unpivot(index="partition")
    mark: Mark = "lines" if rows.height > _MOST_BARS else "bars"
    chart = Chart(
        mark, series, "partition", "value", "PSI by partition", y_title="PSI", series="variable", rules=limits
    )
    columns = {"Partition": "{partition}", "Rows": "{rows:,}", "Score PSI": "{psi:.4f}", "Chance level": "{chance:.4f}"}
    columns |= {"Shift": "{shift}", "Most shifted item": "{item_item}", "Its PSI": "{psi_item:.4f}"}
    text = "Each partition is compared with the whole reference."
    return Section(f"Partitions by {result.by}", text, [chart], [Table(rows, columns)])
