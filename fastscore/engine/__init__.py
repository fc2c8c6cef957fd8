"""plan -> Polars expressions and lazy queries."""

from fastscore.engine.program import Sums
from fastscore.engine.queries import Scored, coded, expr, invalid_values, kept_names, scored, with_scores
from fastscore.engine.scorer import Extras
from fastscore.engine.tally import Tally, total
from fastscore.engine.translate import column
from fastscore.engine.workload import Workload

__all__ = [
    "Extras",
    "Scored",
    "Sums",
    "Tally",
    "Workload",
    "coded",
    "column",
    "expr",
    "invalid_values",
    "kept_names",
    "scored",
    "total",
    "with_scores",
]
