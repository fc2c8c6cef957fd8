"""What `evaluate` returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from fastscore.display import Shown


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Shown):
    """What `evaluate` returns, for all rows or for one subgroup. A table that does not apply is empty."""

    card: str
    rules_hash: str
    target: str | None
    outcome: Literal["binary", "numeric"] | None
    event: str | None
    weights: str | None
    frequency: str | None
    by: str | None
    group: str | None = None
    """A subgroup's value of `by`, as text."""
    rising: bool
    """Whether higher scores stand for more of the outcome: by the card's prediction, or else by the data."""
    counts: dict[str, int]
    metrics: dict[str, float | None]
    notes: list[str] = field(default_factory=list)
    unscored: pl.DataFrame
    distribution: pl.DataFrame
    items: pl.DataFrame
    bins: pl.DataFrame
    bands: pl.DataFrame
    expectancy: pl.DataFrame = field(default_factory=pl.DataFrame)
    deciles: pl.DataFrame = field(default_factory=pl.DataFrame)
    calibration: pl.DataFrame = field(default_factory=pl.DataFrame)
    confusion: pl.DataFrame = field(default_factory=pl.DataFrame)
    thresholds: pl.DataFrame = field(default_factory=pl.DataFrame)
    versus: dict[str, Any] | None = None
    """With `against`: both AUCs on the rows that both cards score, their difference, its interval and `p_value`."""
    swaps: pl.DataFrame = field(default_factory=pl.DataFrame)
    roc: pl.DataFrame = field(default_factory=pl.DataFrame)
    subgroups: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The counts and metrics of `groups`, a row for each."""
    groups: list["Evaluation"] = field(default_factory=list)

    def __repr__(self) -> str:
        names = {"binary": ("auc", "gini", "rate"), "numeric": ("r", "mae"), None: ("alpha", "score_mean")}[
            self.outcome
        ]
        return self._brief(self.card, {"rows": self.counts["rows"], **{name: self.metrics[name] for name in names}})
