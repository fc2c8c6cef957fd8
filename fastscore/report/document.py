"""The model document: the one page that a reviewer asks for."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from fastscore.card import Card
from fastscore.card.model import Fit, LinearItem
from fastscore.errors import listed
from fastscore.evidence.review import Review
from fastscore.plan import bins_of
from fastscore.report.bins import bin_chart, bin_table
from fastscore.report.card import band_rows, formula_of, total_lines
from fastscore.report.evaluation import headline
from fastscore.report.fit import setting_lines
from fastscore.report.page import MOST_CHARTED, Chart, Page, Section, Table, fill

_FIGURES = {
    "Rows": "{rows:,}",
    "Unscored": "{unscored:,}",
    "Event rate": "{rate:.1%}",
    "AUC": "{auc:.3f} ({auc_low:.3f} to {auc_high:.3f})",
    "Gini": "{gini:.3f}",
    "KS": "{ks:.3f}",
    "Brier score": "{brier:.4f}",
    "Calibration slope": "{calibration_slope:.2f} ({calibration_slope_low:.2f} to {calibration_slope_high:.2f})",
    "Observed / expected": "{observed_expected:.2f} ({observed_expected_low:.2f} to {observed_expected_high:.2f})",
    "r": "{r:.3f}",
    "MAE": "{mae:n}",
    "Mean score": "{score_mean:n}",
}
_NO_DATA = "This needs the data: fs.to_html(card, path, data=...), or `fit --html`."


def document_page(review: Review, data: Sequence[str] = (), validation: Sequence[str] = ()) -> Page:
    card, fit = review.card, review.card.fit or Fit(method="by hand")
    facts = {
        "Data": listed(data),
        "Validation": listed(validation),
        "Method": fit.method,
        "Outcome": f"{fit.target} = {fit.event}" if fit.event else fit.target,
        "Rows": fit.rows and f"{fit.rows:,}",
        "Applies where": card.applies,
        "Rules": card.rules_hash[:12],
    }
    settings = pl.DataFrame(list(setting_lines(fit)), {"name": pl.String, "value": pl.String}, orient="row")
    left_out = pl.DataFrame(list(fit.left_out.items()), {"column": pl.String, "why": pl.String}, orient="row")
    record = [
        Table(settings, {"Setting": "{name}", "Value": "{value}"}, detail=True),
        Table(left_out, {"Column": "{column}", "Why": "{why}"}, "Left out", detail=True),
    ]
    edited = ["The rules were edited after the fit, so its record may no longer describe them."] * card.edited
    return Page(
        f"Model document: {card.name}",
        facts=[(label, text) for label, text in facts.items() if text],
        figures=headline(list(review.samples.values())[-1]) if review.samples else (),
        notes=[*fit.notes, *edited],
        sections=[
            performance(review),
            _scaling(card, fit),
            *(_item(review, name) for name in card.items),
            _overlap(review.correlations),
            Section("Data and settings", card.description or "", tables=record),
        ],
    )


def performance(review: Review) -> Section:
    if not review.samples:
        return Section("Performance", _NO_DATA)
    values = {name: {**each.counts, **each.metrics} for name, each in review.samples.items()}
    rows = [
        {"figure": label} | {name: fill(text, each) for name, each in values.items()}
        for label, text in _FIGURES.items()
        if text[1 : text.index(":")] in values["Development"]
    ]
    text = "Development figures flatter a card that was fitted to those rows. Intervals are 95%."
    if review.drift:
        rows.append({"figure": "Score PSI", "Development": "", "Validation": f"{review.drift.metrics['psi']:.3f}"})
        text += " The headline figures are those of the validation data."

    def stacked(table: str) -> pl.DataFrame:
        parts: list[pl.DataFrame] = [
            getattr(each, table).with_columns(sample=pl.lit(name)) for name, each in review.samples.items()
        ]
        return pl.concat(parts, how="diagonal_relaxed")

    charts, first = [], review.samples["Development"]
    if first.roc.height:
        axes = ("false_positive_rate", "true_positive_rate", "ROC curve", "Non-events flagged", "Events flagged")
        charts.append(Chart("lines", stacked("roc"), *axes, series="sample", percent=axes[:2], diagonal=True))
    if first.calibration.height:
        axes = ("predicted", "rate" if first.outcome == "binary" else "mean", "Calibration", "Predicted", "Observed")
        percent = axes[:2] if first.outcome == "binary" else ()
        charts.append(Chart("lines", stacked("calibration"), *axes, series="sample", percent=percent, diagonal=True))
    columns = {"Figure": "{figure}"} | {name: f"{{{name}}}" for name in values}
    return Section("Performance", text, charts, [Table(pl.DataFrame(rows), columns)])


def _scaling(card: Card, fit: Fit) -> Section:
    lines = list(total_lines(card))
    if {"base_score", "base_odds", "pdo"} <= set(fit.settings) and not card.edited:
        stated = "A score of {base_score:n} means odds of {base_odds:n} to 1, and {pdo:n} points double the odds."
        lines.insert(0, fill(stated, fit.settings))
    bands = pl.DataFrame([tuple(row.values()) for row in band_rows(card)], ["when", "band"], orient="row")
    tables = [Table(pl.DataFrame({"rule": lines}), {"Rule": "{rule}"}, detail=True)]
    return Section(
        "Scaling", tables=[*tables, Table(bands, {"Score": "{when}", "Band": "{band}"}, "Bands", detail=True)]
    )


def _item(review: Review, name: str) -> Section:
    card, item = review.card, review.card.items[name]
    bins = (
        _measured_bins(review, name)
        if review.samples
        else pl.DataFrame(list(_recorded_bins(card, name)), infer_schema_length=None)
    )
    level = next((column for column in ("rate", "mean") if column in bins.columns), None)
    figures = card.fit.items.get(name, {}) if card.fit else {}
    text = [f"It reads {', '.join(card.item_columns(name))}.", item.description or ""]
    text += [f"IV {figures['iv']:.3f}."] if "iv" in figures else []
    if isinstance(item, LinearItem):
        text.append(f"It earns {formula_of(item, card.input_of(item.column or name))}.")
    shown = {level: "Event rate" if level == "rate" else "Mean outcome", "points": "Points"}
    charts = [
        bin_chart(bins, column, title)
        for column, title in shown.items()
        if column and bins[column].count() > 1 and "rows" in bins.columns
    ]
    return Section(f"Item: {name}", " ".join(filter(None, text)), charts, [bin_table(bins)])


def _measured_bins(review: Review, name: str) -> pl.DataFrame:
    first, *later = (each.bins.filter(item=name) for each in review.samples.values())
    if later and "rate" in first.columns:
        return first.join(
            later[0].select("bin", "kind", rate_later="rate").unique(["bin", "kind"]),
            ["bin", "kind"],
            "left",
            maintain_order="left",
        )
    return first


def _recorded_bins(card: Card, name: str) -> Iterator[dict[str, object]]:
    figures = card.fit.items.get(name, {}) if card.fit and (not card.edited or card.training_counts) else {}
    is_binary = bool(card.fit and card.fit.event)
    for place, bin in enumerate(bin for bin in bins_of(card, name) if bin.kind not in ("unlisted", "invalid")):
        row: dict[str, Any] = {key: figures[key][place] for key in ("rows", "events", "woe") if key in figures}
        if "means" in figures or "events" in figures:
            level = (
                figures["means"][place] if "means" in figures else row["events"] / row["rows"] if row["rows"] else None
            )
            row["rate" if is_binary else "mean"] = level
        if bin.kind == "ordinary" or bin.points is not None:
            yield {"bin": bin.label, "points": None if bin.points is None else float(bin.points), **row}


def _overlap(correlations: pl.DataFrame) -> Section:
    if correlations.is_empty():
        return Section("Correlations and VIF", _NO_DATA)
    numbered = correlations.with_columns(label=pl.format("{} {}", pl.int_range(1, pl.len() + 1), "item"))
    places = [name for name in correlations.columns if name.isdigit()] if correlations.height <= MOST_CHARTED else []
    numbered = numbered.rename({place: f"r{place}" for place in places})
    columns = {"Item": "{label}", "VIF": "{vif:.2f}"} | {place: f"{{r{place}:.2f}}" for place in places}
    text = "How the items' points go together. A variance inflation factor (VIF) above 5 marks one that others repeat."
    return Section("Correlations and VIF", text, tables=[Table(numbered, columns, detail=True)])
