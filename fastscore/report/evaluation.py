"""The report of `evaluate`."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from fastscore.errors import listed
from fastscore.evidence.evaluation import Evaluation
from fastscore.report.bins import bin_chart
from fastscore.report.decisions import cut_offs, rival
from fastscore.report.evaluation_tables import (
    Wording,
    band_tables,
    item_tables,
    named_groups,
    outcome_table,
    score_ranges,
    stacked,
    subgroup_tables,
    wording_of,
)
from fastscore.report.page import MOST_CHARTED, Chart, Figure, Page, Section, Table, fill

_MOST_LISTED_SCORES = 40
_MOST_COLOURS = 8

# The metric that must be defined, then label, value and detail.
_FIGURES = {
    "binary": [
        ("auc", "AUC", "{auc:.3f}", "95%: {auc_low:.3f} to {auc_high:.3f}"),
        ("gini", "Gini", "{gini:.3f}", "95%: {gini_low:.3f} to {gini_high:.3f}"),
        ("ks", "KS", "{ks:.3f}", "classes' widest gap"),
        (
            "calibration_slope",
            "Calibration slope",
            "{calibration_slope:.2f}",
            "95%: {calibration_slope_low:.2f} to {calibration_slope_high:.2f}",
        ),
        ("brier", "Brier score", "{brier:.4f}", "skill {brier_skill:.1%}"),
        ("rate", "Event rate", "{rate:.1%}", "predicted {mean_prediction:.1%}"),
    ],
    "numeric": [
        ("r", "r", "{r:.3f}", "95%: {r_low:.3f} to {r_high:.3f}"),
        ("r2", "R squared", "{r2:.3f}", "of the prediction: {prediction_r2:.3f}"),
        ("mae", "MAE", "{mae:n}", "RMSE {rmse:n}"),
        ("mean", "Mean outcome", "{mean:n}", "predicted {mean_prediction:n}"),
    ],
    None: [
        ("alpha", "Cronbach's alpha", "{alpha:.3f}", "95%: {alpha_low:.3f} to {alpha_high:.3f}"),
        ("sem", "Error of measurement", "{sem:n}", "{complete:,} complete rows"),
        ("score_mean", "Mean score", "{score_mean:n}", "SD {score_sd:n}"),
        ("score_median", "Median score", "{score_median:n}", "quartiles {score_q1:n} and {score_q3:n}"),
        ("score_min", "Range", "{score_min:n} to {score_max:n}", ""),
    ],
}
# The metric, the chart's title and the metric's interval.
_SUBGROUP_CHARTS: dict[str | None, list[tuple[str, str, tuple[str, str] | None]]] = {
    "binary": [("auc", "AUC", ("auc_low", "auc_high")), ("rate", "Event rate", None)],
    "numeric": [("r", "r", ("r_low", "r_high")), ("mean", "Mean outcome", None)],
    None: [("score_median", "Median score and quartiles", ("score_q1", "score_q3"))],
}


def evaluation_page(result: Evaluation, data: Sequence[str] = ()) -> Page:
    """`data` names the files that were read."""
    words, values = wording_of(result), {**result.metrics, **result.counts}
    facts = {
        "Data": listed(data),
        "Rows": fill("{rows:,} ({scored:,} scored)", values),
        "Outcome": f"{result.target} = {result.event}" if result.event else result.target,
        "Event likelier at": result.event and f"{'high' if result.rising else 'low'} scores",
        "Weights": result.weights,
        "Rules": result.rules_hash[:12],
    }
    is_risk = result.thresholds.height > 0
    sections = [
        *([rival(result)] if result.versus else []),
        *([_classes(result), cut_offs(result), _event_rates(result, words)] if is_risk else []),
        *([] if result.outcome else [_items(result, words)]),
        *([_expectancy(result, words)] if result.expectancy.height else []),
        *([_calibration(result, words)] if result.calibration.height else []),
        *([_bands(result, words)] if result.bands.height else []),
        *([_subgroups(result, words)] if result.groups else []),
        _distribution(result),
        *([_items(result, words)] if result.outcome and not is_risk else []),
    ]
    return Page(
        f"Evaluation of {result.card}",
        facts=[(label, text) for label, text in facts.items() if text],
        figures=headline(result),
        notes=result.notes,
        sections=sections,
    )


def headline(result: Evaluation) -> list[Figure]:
    values = {**result.metrics, **result.counts}
    return [
        Figure(label, fill(value, values), fill(detail, values, absent=""))
        for metric, label, value, detail in _FIGURES[result.outcome]
        if values[metric] is not None
    ]


def _classes(result: Evaluation) -> Section:
    scores = result.expectancy.with_columns(others=pl.col("weight") - pl.col("events"))
    if scores.height > _MOST_LISTED_SCORES:
        score = pl.col("score")
        place = ((score - score.min()) / (score.max() - score.min()) * (_MOST_LISTED_SCORES // 2)).floor()
        scores = scores.group_by(place.alias("place"), maintain_order=True).agg(
            score.mean(), pl.sum("events", "others")
        )
    shares = {label: pl.col(name) / pl.sum(name) for label, name in (("Non-events", "others"), ("Events", "events"))}
    frame = scores.select("score", **shares).unpivot(index="score")
    title = f"ROC curve, flagging {'high' if result.rising else 'low'} scores first"
    axes = ("false_positive_rate", "true_positive_rate", title, "Non-events flagged", "Events flagged")
    charts = [
        Chart(
            "lines",
            frame,
            "score",
            "value",
            "Share of each class by score",
            "Score",
            series="variable",
            percent=["value"],
        ),
        Chart("lines", result.roc, *axes, percent=axes[:2], diagonal=True),
    ]
    return Section("The two classes", "The less their scores overlap, the better the card ranks.", charts)


def _event_rates(result: Evaluation, words: Wording) -> Section:
    each = [own for own in result.bins.partition_by("item", maintain_order=True) if own["rate"].count() > 1]
    charts = [bin_chart(own, "rate", own["item"][0], result.metrics["rate"]) for own in each[:MOST_CHARTED]]
    text = "The event rate in each bin, whether its rows are scored or not. The dashed line is that of all rows."
    return Section("Items", text, charts, item_tables(result, words)[1:])


def _listed_scores(result: Evaluation) -> pl.DataFrame:
    each_score = (result.expectancy["score"] == result.expectancy["score_to"]).all()
    return result.expectancy if each_score and result.expectancy.height <= _MOST_LISTED_SCORES else result.deciles


def _expectancy(result: Evaluation, words: Wording) -> Section:
    table = _listed_scores(result)
    ranged = (table["score"] != table["score_to"]).any()
    by_score = (words.level, "scores") if ranged else ("score", words.level)
    titles = (words.heading, "Score") if ranged else ("Score", words.heading)
    chart = Chart(
        "dots", score_ranges(table), *by_score, f"{words.heading} by score", *titles, interval=("low", "high")
    )
    charts = [replace(chart, percent=["rate"], rules=[result.metrics[words.level] or 0])]
    text = "What happened at each score, with 95% intervals. The dashed line marks the level of all evaluated rows."
    return Section("Outcome by score", text, charts, [outcome_table(table, words)])


def _calibration(result: Evaluation, words: Wording) -> Section:
    def chart(frame: pl.DataFrame, title: str, series: str | None) -> Chart:
        axes = ("predicted", words.level, title, "Predicted", "Observed")
        percent = axes[:2] if words.level == "rate" else ()
        if series:
            return Chart("lines", frame, *axes, series=series, percent=percent, diagonal=True)
        return Chart("dots", frame, *axes, interval=("low", "high"), percent=percent, diagonal=True)

    charts = [chart(result.calibration, "Observed against predicted", None)]
    if 0 < len(result.groups) <= _MOST_COLOURS:
        charts.append(chart(stacked(result, "calibration"), f"The same by {result.by}", "group"))
    gap = fill(f"{{calibration_error:{words.spec}}}", result.metrics)
    text = (
        "Rows are grouped by score, in at most ten groups. On the dashed line, the card's prediction comes true. "
        f"The mean gap is {gap}."
    )
    if result.outcome == "binary":
        text += fill(
            " The calibration intercept is {calibration_intercept:.2f} (95%: {calibration_intercept_low:.2f} to "
            "{calibration_intercept_high:.2f}), and observed over expected events {observed_expected:.2f} "
            "({observed_expected_low:.2f} to {observed_expected_high:.2f}).",
            result.metrics,
            absent="",
        )
    shown_already = result.calibration.equals(_listed_scores(result))
    tables = [] if shown_already else [outcome_table(result.calibration, words, detail=True)]
    return Section("Calibration", text, charts, tables)


def _bands(result: Evaluation, words: Wording) -> Section:
    text = "Each line of the confusion table takes the flagged bands as a forecast of the event."
    return Section("Bands", text if result.confusion.height else "", tables=band_tables(result, words))


def _subgroups(result: Evaluation, words: Wording) -> Section:
    frame = named_groups(result)
    charts = [
        Chart(
            "dots" if interval else "bars",
            frame,
            metric,
            "group",
            title,
            interval=interval,
            percent=["rate"],
            rules=[overall],
        )
        for metric, title, interval in _SUBGROUP_CHARTS[result.outcome]
        if (overall := result.metrics[metric]) is not None and frame.height <= MOST_CHARTED
    ]
    text = "The same figures within each subgroup. The dashed line is the figure for all rows."
    return Section(f"Subgroups by {result.by}", text, charts, subgroup_tables(result))


def _distribution(result: Evaluation) -> Section:
    frame = score_ranges(result.distribution)
    columns = {"Score": "{scores}", "Rows": "{rows:,}", "Share": "{share:.1%}", "Cumulative": "{cumulative:.1%}"}
    tables = [] if result.outcome else [Table(frame, columns)]
    tables.append(Table(result.unscored, {"Reason": "{reason}", "Rows": "{rows:,}"}, "Unscored rows"))
    charts = [
        Chart("bars", frame, "score", "share", "Share of scored rows", "Score", percent=["share"], x_to="score_to"),
        Chart(
            "lines", frame, "score_to", "cumulative", "Share at or below each score", "Score", percent=["cumulative"]
        ),
    ]
    summary = "Mean {score_mean:n}, SD {score_sd:n}, median {score_median:n}, range {score_min:n} to {score_max:n}."
    return Section("Score distribution", fill(summary, result.metrics, absent=""), charts, tables)


def _items(result: Evaluation, words: Wording) -> Section:
    text = (
        "How each item's points correlate with the score, and with the sum of the other items. "
        "The bins count every row, scored or not."
    )
    charts = [
        Chart("bars", result.items, column, "item", title)
        for column, title in (("r_score", "Correlation with the score"), ("r_rest", "Correlation with the other items"))
        if result.items[column].count() and result.items.height <= MOST_CHARTED
    ]
    return Section("Items", text, charts, item_tables(result, words))
