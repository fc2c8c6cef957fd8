"""Choosing the predictors that are related to the outcome, allowing for how many were tried."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from fastscore.errors import UsageError
from fastscore.fitting.cuts.search import LevelSearch, Rules
from fastscore.fitting.data.predictor import Predictor
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Draft
from fastscore.fitting.readable import rounded

ALPHA = 0.05


def checked_alpha(alpha: float) -> float:
    if not 0 < alpha <= 1:
        raise UsageError(f"--alpha is {alpha}; it must be above 0 and at most 1")
    return alpha


def q_values(p_values: Mapping[str, float]) -> dict[str, float]:
    """Benjamini and Hochberg's false discovery rates, with Storey's estimate of how many predictors are noise."""
    p = np.array(list(p_values.values()))
    noise, order = min(2 * (1 + np.count_nonzero(p > 0.5)), len(p)), np.argsort(p)
    rates = np.minimum.accumulate((p[order] * noise / np.arange(1, len(p) + 1))[::-1])[::-1]
    return dict(zip(p_values, np.maximum(rates[np.argsort(order)], p).clip(max=1).tolist(), strict=True))


def selected(draft: Draft, sample: Sample, alpha: float | None, kept: Collection[str] = ()) -> Draft:
    """Without the items whose `p_value` does not pass. By default, columns that the user listed all stay."""
    alpha = checked_alpha((1 if sample.listed else ALPHA) if alpha is None else alpha)
    if sample.outcome is None:
        return draft
    p_values = {name: figures["p_value"] for name, figures in draft.statistics.items()}
    left_out = {
        name: f"not shown to be related to the outcome (adjusted p = {q:.2g}; --alpha 1 keeps it)"
        for name, q in q_values(p_values).items()
        if q > alpha and name not in {*kept, *sample.signs, *sample.required}
    }
    names = [name for name in draft.items if name not in left_out]
    statistics = {name: draft.statistics[name] | {"p_value": rounded(p_values[name], 3)} for name in names}
    items = {name: draft.items[name] for name in names}
    return replace(draft, items=items, statistics=statistics, left_out=left_out, settings={"alpha": alpha})


def levels_p(predictor: Predictor, rules: Rules) -> float:
    """The p-value for levels differing at all, which grouping them by the outcome cannot flatter."""
    search = LevelSearch(predictor, rules)
    split = search.whole and search.split(search.whole)
    return split.p_value if split else 1.0
