"""What follows from acting on the score at each threshold."""

import numpy as np
import polars as pl

from fastscore.evidence.evaluation.calibration import logistic
from fastscore.evidence.evaluation.rates import error_rates
from fastscore.fitting.counting.streaming import floats

_MOST_THRESHOLDS = 1000


def threshold_table(scores: pl.DataFrame, rising: bool, cuts: tuple[float, ...]) -> pl.DataFrame:
    """Rising thresholds. Rows at one, or on its riskier side, are flagged; the rest are accepted.

    Net benefit (Vickers and Elkin 2006) prices a false alarm at the odds of the `risk` at the threshold: the card's
    prediction or, if it has none, a logistic curve through these rows.
    """
    events, everyone = floats(scores["y"]), floats(scores["known"])
    if not 0 < events.sum() < everyone.sum():
        return pl.DataFrame()
    x = floats(scores["score"])
    if "prediction" in scores.columns:
        risk = floats(scores["prediction"]) / everyone
    else:
        design = np.column_stack([np.ones(len(x)), (x - x.mean()) / (x.std() or 1)])
        found = logistic(design, np.zeros(len(x)), scores)
        risk = np.full(len(x), np.nan) if found is None else 1 / (1 + np.exp(-design @ found[0]))
    sums = scores.select("y", "known", "y_squared", "known_squared")
    table = error_rates(sums.reverse() if rising else sums)
    table = (table.reverse() if rising else table).insert_column(0, scores["score"].alias("threshold"))
    tp, fp, fn, tn = map(pl.col, ("tp", "fp", "fn", "tn"))
    total, odds = (
        everyone.sum(),
        pl.when(pl.col("risk").is_between(0, 1, "none")).then(pl.col("risk") / (1 - pl.col("risk"))),
    )
    table = table.with_columns(risk=risk).with_columns(
        positive_likelihood_ratio=pl.when(fp > 0).then(pl.col("sensitivity") / (1 - pl.col("specificity"))),
        negative_likelihood_ratio=pl.when(tn > 0).then((1 - pl.col("sensitivity")) / pl.col("specificity")),
        net_benefit=(tp - fp * odds) / total,
        net_benefit_of_all=(tp + fn - (fp + tn) * odds) / total,
        accepted=(fn + tn) / total,
        accepted_rate=fn / (fn + tn),
        lift=pl.col("precision") * total / events.sum(),
    )
    if len(x) > _MOST_THRESHOLDS:
        even = np.searchsorted(everyone.cumsum(), np.linspace(0, total, _MOST_THRESHOLDS // 5, endpoint=False))
        at_cuts = np.searchsorted(x, cuts) - (not rising)
        table = table[np.unique(np.concatenate([even, at_cuts, [len(x) - 1]]).clip(0, len(x) - 1)).astype(int)]
    return table.fill_nan(None)
