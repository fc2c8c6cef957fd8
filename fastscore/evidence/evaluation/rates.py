"""The errors made by flagging the first so many groups of rows."""

import numpy as np
import polars as pl

from fastscore.evidence.metrics import wilson_interval
from fastscore.fitting.counting.streaming import floats

_RATES = {
    "sensitivity": ("tp", "fn"),
    "specificity": ("tn", "fp"),
    "false_positive_rate": ("fp", "tn"),
    "false_negative_rate": ("fn", "tp"),
    "precision": ("tp", "fp"),
    "negative_predictive_value": ("tn", "fn"),
}


def error_rates(sums: pl.DataFrame) -> pl.DataFrame:
    """A row for each group, flagged with all before it. Each rate has Wilson's interval at Kish's effective size."""

    def cells(events: str, everyone: str) -> dict[str, np.ndarray]:
        sides = floats(sums[events]), np.maximum(floats(sums[everyone] - sums[events]), 0)
        (tp, fp), (fn, tn) = (
            (side.cumsum() for side in sides),
            (np.append(side[:0:-1].cumsum()[::-1], 0) for side in sides),
        )
        return {"tp": tp, "fp": fp, "fn": fn, "tn": tn}

    counts, squares = cells("y", "known"), cells("y_squared", "known_squared")
    table = dict(counts)
    with np.errstate(divide="ignore", invalid="ignore"):
        for name, (part, rest) in _RATES.items():
            total = counts[part] + counts[rest]
            table[name] = counts[part] / total
            table[f"{name}_low"], table[f"{name}_high"] = wilson_interval(
                table[name], total**2 / (squares[part] + squares[rest])
            )
        table["accuracy"] = (counts["tp"] + counts["tn"]) / sum(counts.values())
    return pl.DataFrame(table, nan_to_null=True)
