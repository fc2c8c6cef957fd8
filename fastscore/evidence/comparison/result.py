"""What `compare` returns."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from fastscore.display import Shown
from fastscore.evidence.comparison.curve import Crossover


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Shown):
    """What `compare` returns. A table that does not apply, or was switched off, is empty."""

    target: str
    outcome: Literal["binary", "numeric"]
    event: str | None
    weights: str | None
    scheme: str
    seed: int
    metric: str
    """What ranks the models. Intervals, differences, percentages and shrinkage are all of this."""
    interval: Literal["corrected t", "bootstrap"]
    baseline: str
    """The model from which `models` measures each difference."""
    counts: dict[str, int]
    predictors: list[str]
    same_predictors: list[str] | None
    """What the `_same` models read. None where that is whatever Kerby's method keeps in each split."""
    left_out: dict[str, str]
    notes: list[str]
    models: pl.DataFrame
    pairs: pl.DataFrame
    splits: pl.DataFrame
    betas: pl.DataFrame
    cuts: pl.DataFrame
    learning_curve: pl.DataFrame
    crossover: Crossover | None
    composites: pl.DataFrame

    def __repr__(self) -> str:
        return self._brief(
            f"{self.target} by {self.metric}", dict(self.models.select("model", self.metric).head(4).rows())
        )
