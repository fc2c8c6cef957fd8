"""plan -> Polars expressions and lazy queries."""

from fastscore.engine.compiled.loading import warm_up
from fastscore.engine.computation import Workload
from fastscore.engine.polars.program import Sums
from fastscore.engine.polars.translate import column
from fastscore.engine.queries import (
    Scored,
    applicable,
    coded,
    collect_scores,
    expr,
    first_rows,
    invalid_values,
    kept_names,
    scored,
    with_scores,
)
from fastscore.engine.scorer import Extras
from fastscore.engine.tally import Tally, total

__all__ = [
    "Extras",
    "Scored",
    "Sums",
    "Tally",
    "Workload",
    "applicable",
    "coded",
    "collect_scores",
    "column",
    "expr",
    "first_rows",
    "invalid_values",
    "kept_names",
    "scored",
    "total",
    "warm_up",
    "with_scores",
]
