"""Sums become an Evaluation."""

from dataclasses import replace

import polars as pl

from fastscore.evidence.evaluation import outcomes
from fastscore.evidence.evaluation.bands import band_order, band_table, confusion_table
from fastscore.evidence.evaluation.calibration import calibration_metrics
from fastscore.evidence.evaluation.distribution import equal_ranges, histogram, score_metrics
from fastscore.evidence.evaluation.items import bin_table, item_table, reliability
from fastscore.evidence.evaluation.result import Evaluation
from fastscore.evidence.evaluation.thresholds import threshold_table
from fastscore.evidence.evaluation.totals import Sums, Totals

_MOST_EXPECTANCY_ROWS = 1000
_EXPECTANCY_RANGES = 20
_DECILES = 10


def summarise(totals: Totals, *, as_scale: bool) -> Evaluation:
    sums = totals.sums()
    # Subgroups share the overall order and direction of the bands, so that their error rates can be compared.
    order = band_order(totals.card, sums)
    overall = _evaluation(totals, sums, order, None, as_scale)
    groups = [
        replace(_evaluation(totals, totals.sums(code), order, overall.rising, as_scale), group=label)
        for label, code in totals.groups.in_order()
    ]
    rows = [{"group": each.group, **each.counts, **each.metrics} for each in groups]
    schema = {"group": pl.String} | dict.fromkeys(overall.counts, pl.Int64) | dict.fromkeys(overall.metrics, pl.Float64)
    return replace(overall, groups=groups, subgroups=pl.DataFrame(rows, schema))


def _evaluation(totals: Totals, sums: Sums, order: list[int], rising: bool | None, as_scale: bool) -> Evaluation:
    card, target = totals.card, totals.target
    level = None if target is None else "rate" if target.binary else "mean"
    metrics, squares = score_metrics(sums.scores)
    items, metrics["alpha"] = item_table(card, sums, squares)
    reasons = sorted(sums.unscored.items(), key=lambda pair: (-pair[1], pair[0]))
    scored, unscored = int(sums.scores["rows"].sum()), sums.unscored.total()
    if as_scale:
        size = sums.scores["weight"].to_numpy().sum() ** 2 / (sums.scores["weight_squared"].sum() or 1)
        metrics |= reliability(
            metrics["alpha"], len(card.items), size * sums.complete / max(scored, 1), metrics["score_sd"]
        )
    invalid = sum(rows for reason, rows in reasons if reason.startswith("invalid"))
    counts = {"rows": scored + unscored, "scored": scored, "unscored": unscored}
    result = Evaluation(
        card=card.name,
        rules_hash=card.rules_hash,
        target=target.name if target else None,
        outcome=None if target is None else "binary" if target.binary else "numeric",
        event=(target.event or "1") if target and target.binary else None,
        weights=totals.weighting.weights,
        frequency=totals.weighting.frequency,
        by=totals.groups.column,
        rising=True,
        counts=counts | {"missing": unscored - invalid, "invalid": invalid, "complete": sums.complete},
        metrics=metrics,
        unscored=pl.DataFrame(reasons, {"reason": pl.String, "rows": pl.Int64}, orient="row"),
        distribution=histogram(sums.scores),
        items=items,
        bins=bin_table(card, sums, level),
        bands=band_table(card, sums, order, level),
    )
    return result if level is None else _with_outcome(result, totals, sums, level, rising, order)


def _with_outcome(
    result: Evaluation, totals: Totals, sums: Sums, level: str, rising: bool | None, order: list[int]
) -> Evaluation:
    binary, prediction = level == "rate", totals.card.prediction
    scores = sums.scores.filter(pl.col("known") > 0)
    # Only the card's own word turns the AUC around. A direction taken from the data would flatter noise.
    falling = prediction is not None and prediction.slope < 0
    metrics = outcomes.outcome_metrics(scores.reverse() if falling else scores, sums.origin, binary)
    if rising is None:
        rising = (prediction.slope if prediction else metrics["gini" if binary else "r"] or 0) >= 0

    def table(ranges: pl.DataFrame) -> pl.DataFrame:
        return _whole(outcomes.outcome_table(ranges, sums.origin, binary), totals)

    each_score = scores.with_columns(score_to="score")
    deciles = table(equal_ranges(scores, _DECILES))
    calibration = deciles if prediction else pl.DataFrame()
    metrics["calibration_error"] = outcomes.calibration_error(calibration, level)
    metrics |= calibration_metrics(scores, prediction) if binary else {}
    cuts = getattr(totals.card.bands, "cuts", ())
    evaluated = int(sums.scores["known_rows"].sum())
    return replace(
        result,
        rising=rising,
        counts=result.counts | {"no_outcome": result.counts["scored"] - evaluated, "evaluated": evaluated},
        metrics=metrics | result.metrics,
        expectancy=table(
            each_score if scores.height <= _MOST_EXPECTANCY_ROWS else equal_ranges(scores, _EXPECTANCY_RANGES)
        ),
        deciles=deciles,
        calibration=calibration,
        bands=_whole(result.bands, totals),
        confusion=_whole(confusion_table(totals.card, sums, order, rising), totals) if binary else pl.DataFrame(),
        thresholds=_whole(threshold_table(scores, rising, cuts), totals) if binary else pl.DataFrame(),
        roc=outcomes.roc_curve(scores, rising) if binary else pl.DataFrame(),
    )


def _whole(table: pl.DataFrame, totals: Totals) -> pl.DataFrame:
    """Without sample weights, sums of weights are counts."""
    counts = pl.selectors.by_name("weight", "events", "non_events", "tp", "fp", "fn", "tn", require_all=False)
    return table if totals.weighting.weights else table.with_columns(counts.cast(pl.Int64))
