"""All that a reviewer asks of a card, beyond its own record."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from fastscore import engine, sources
from fastscore.card import Card, bound
from fastscore.errors import UsageError
from fastscore.evidence.evaluation import Evaluation, evaluate
from fastscore.evidence.stability import Drift, drift
from fastscore.fitting.counting.streaming import batches
from fastscore.fitting.data.weights import Weighting, times
from fastscore.sources import Data, ReadOptions


@dataclass(frozen=True)
class Review:
    card: Card
    samples: dict[str, Evaluation] = field(default_factory=dict)
    """Development, then validation."""
    drift: Drift | None = None
    correlations: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Of the items' points: `item`, its `vif`, then a column for each item, by number."""


def review(card: Card, data: Data | None, validation: Data | None, read: ReadOptions) -> Review:
    """The outcome and the weights are those of the card's fit."""
    sources.check_options(review, read, data, validation)
    if data is None:
        if validation is not None:
            raise UsageError("validation data is shown beside the development data; give that too")
        return Review(card)
    settings = card.fit.settings if card.fit else {}
    weighting, samples = Weighting(settings.get("weights"), settings.get("frequency")), {}
    for name, rows in (("Development", data), ("Validation", validation)):
        if rows is not None:
            own = weighting.among(sources.scan(rows, read=read).collect_schema()) if weighting.columns else weighting
            result = evaluate(card, rows, card.fit.target if card.fit else None, **vars(own), **read)
            assert isinstance(result, Evaluation)
            samples[name] = result
    moved = None if validation is None else drift(card, validation, data, **vars(weighting), **read)
    return Review(card, samples, moved, _correlations(bound([card], read)[0], data, weighting, read))


def _correlations(card: Card, data: Data, weighting: Weighting, read: ReadOptions) -> pl.DataFrame:
    """Over the rows in which every item earns points. An item's VIF is 1 / (1 - R squared) on all the others."""
    names, copies = [f"points_{name}" for name in card.items], weighting.copies
    sums: Any = np.zeros((len(names) + 1, len(names) + 1))
    origin = None
    with sources.Scans(data, sources.Wanted([card], weighting.columns, weighting.columns), read).reading() as scans:
        for lazy in scans.values():
            scored = engine.with_scores(
                [card], lazy.with_columns(**copies), engine.Extras(points=True), keep=list(copies)
            )
            for batch in batches(scored.drop_nulls(pl.selectors.by_name(names))):
                points = np.column_stack([batch[name].cast(pl.Float64) for name in names])
                origin = points[0] if origin is None else origin
                x, weights = np.column_stack([np.ones(batch.height), points - origin]), times(*weighting.read(batch))
                sums += (x.T if weights is None else x.T * weights) @ x
    with np.errstate(divide="ignore", invalid="ignore"):
        products = sums[1:, 1:] - np.outer(sums[0, 1:], sums[0, 1:]) / sums[0, 0]
        table = products / np.sqrt(np.outer(np.diag(products), np.diag(products)))
    varies, vif = np.isfinite(np.diag(table)), np.full(len(names), np.nan)
    vif[varies] = np.diag(np.linalg.inv(table[varies][:, varies] + 1e-10 * np.eye(varies.sum())))
    columns = {str(place): column for place, column in enumerate(table, 1)}
    return pl.DataFrame({"item": list(card.items), "vif": vif, **columns}, nan_to_null=True)
