"""The learning curve: how many rows regression needs before it beats unit weights (Schmidt's question)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from fastscore.evidence.comparison.cohort import Cohort, Rows
from fastscore.evidence.comparison.measures import direction, measures_for
from fastscore.evidence.comparison.models import Construction

_SIZES, _SMALLEST, _LARGEST_SHARE = 6, 20, 0.8


@dataclass(frozen=True)
class Crossover:
    """`rows` is where the curves cross, or else the smallest ("always") or largest ("never") size tried."""

    unit_model: str
    overtakes: Literal["always", "at", "never"]
    rows: int


def learning_curve(cohort: Cohort, metric: str, draws: int, seed: int) -> tuple[pl.DataFrame, Crossover | None]:
    """Fit both on random rows and the same predictors, and judge them on the rows that the largest size leaves."""
    largest = int(_LARGEST_SHARE * cohort.own)
    if not draws or largest < 2 * _SMALLEST:
        return pl.DataFrame(), None
    sizes = np.unique(np.geomspace(_SMALLEST, largest, _SIZES).round().astype(int))
    names = ("dawes", "regression_same") if cohort.signed else ("zscore", "regression")
    measure, rng = measures_for(cohort.binary)[metric], np.random.default_rng(seed)

    def judged(rows: Rows, rest: Rows) -> list[float]:
        construction = Construction(cohort, rows, selects=False)
        forecasts = (construction.filled(construction.forecast(name)) for name in names)
        return [measure(forecast[rest], cohort.y[rest], cohort.weights[rest]) for forecast in forecasts]

    orders = (_shuffled(cohort, rng) for _ in range(draws))
    figures = np.array([[judged(order[:size], order[largest:]) for size in sizes] for order in orders])
    figures = figures[~np.isnan(figures).any(axis=(1, 2))]
    if not len(figures):
        return pl.DataFrame(), None
    unit, regression = figures.mean(axis=0).T
    leads = direction(metric) * (figures[..., 1] - figures[..., 0])
    table = {"rows": sizes, "unit": unit, "regression": regression, "regression_wins": (leads > 0).mean(axis=0)}
    return pl.DataFrame(table), Crossover(names[0], *crossing(sizes.tolist(), leads.mean(axis=0).tolist()))


def crossing(sizes: Sequence[int], leads: Sequence[float]) -> tuple[Literal["always", "at", "never"], int]:
    """The size from which regression's lead stays positive, interpolated on a log scale."""
    behind = [place for place, lead in enumerate(leads) if lead <= 1e-9]
    if not behind:
        return "always", sizes[0]
    if (last := behind[-1]) == len(sizes) - 1:
        return "never", sizes[-1]
    return "at", round(np.exp(np.interp(0, leads[last : last + 2], np.log(sizes[last : last + 2]))))


def _shuffled(cohort: Cohort, rng: np.random.Generator) -> Rows:
    """A random order. Two outcomes are spread evenly along it, so that a short stretch holds its share of each."""
    order = rng.permutation(cohort.own)
    if not cohort.binary:
        return order
    places = np.empty(cohort.own)
    for side in (cohort.y[order] == 0, cohort.y[order] == 1):
        places[side] = np.linspace(0, 1, side.sum())
    return order[places.argsort(kind="stable")]
