"""What a reader must know before trusting the figures."""

from collections.abc import Iterator

import polars as pl

from fastscore.evidence.evaluation.result import Evaluation
from fastscore.evidence.evaluation.scores import MOST_SCORES
from fastscore.evidence.evaluation.totals import Totals

_FLOAT_BITS = 52


def notes_on(result: Evaluation, totals: Totals) -> Iterator[str]:
    counts, metrics, card = result.counts, result.metrics, totals.card
    if card.applies:
        yield f"The card applies where {card.applies}. No other row is counted."
    if counts["unscored"]:
        yield (
            f"No score for {counts['unscored']:,} of {counts['rows']:,} rows ({counts['missing']:,} missing, "
            f"{counts['invalid']:,} invalid). They are left out of the figures, but counted in the items' bins."
        )
    if counts["complete"] < counts["scored"]:
        yield f"Alpha and the item-rest correlations use the {counts['complete']:,} rows with every item answered."
    if bits := totals.scores.dropped_bits:
        yield (
            f"There are over {MOST_SCORES:,} distinct scores. To bound memory, those closer than about "
            f"{2.0 ** (bits - _FLOAT_BITS):.0e} of their size were taken as ties."
        )
    if totals.target is None:
        if card.fit and card.fit.target:
            yield f"The card was fitted to {card.fit.target}. To judge it against that outcome, give it as --target."
        elif against := result.items.filter(pl.col("r_rest") < 0)["item"].to_list():
            yield f"These items run against the rest, and may need `reverse: true`: {', '.join(against[:10])}."
        return
    if counts["no_outcome"]:
        yield f"No outcome for {counts['no_outcome']:,} scored rows. They are left out of the figures that need one."
    if result.outcome == "binary" and counts["evaluated"] and metrics["auc"] is None:
        yield f"{'Every' if metrics['rate'] else 'No'} evaluated row has the event, so AUC, Gini and KS are undefined."
    if totals.target.event is not None and len(totals.target.classes) > 2:
        count = len(totals.target.classes)
        yield f"{result.target} has {count:,} values. All but {result.event!r} count as non-events."
    if (auc := metrics.get("auc")) is not None and auc < 0.5:
        fact = "The card's prediction runs the wrong way" if card.prediction else "Higher scores go with fewer events"
        yield f"{fact}. With the order reversed, AUC is {1 - auc:.3f} and Gini {1 - 2 * auc:.3f}."
    if card.fit and card.fit.target and card.fit.rows in (counts["rows"], counts["evaluated"]):
        yield (
            f"The card was fitted to {card.fit.rows:,} rows. If these are the same rows, the figures flatter it: "
            "`compare` measures it on held-out rows."
        )
    if card.prediction is None:
        needing = "Brier score" if result.outcome == "binary" else "MAE"
        yield f"The card has no prediction, so there is no {needing} or calibration."
    elif card.fit and card.fit.target not in (None, result.target):
        yield f"The card's prediction was fitted to {card.fit.target}, but is judged here against {result.target}."
    elif card.fit and card.fit.event not in (None, totals.target.event):
        yield f"The card predicts the event {card.fit.event!r}, but is judged here against {result.event!r}."
