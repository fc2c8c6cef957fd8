"""Several scales of one questionnaire: how reliable each is, and how they correlate."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from fastscore import engine
from fastscore.card import Card
from fastscore.display import Shown
from fastscore.evidence.evaluation.moments import Moments
from fastscore.evidence.evaluation.result import Evaluation
from fastscore.evidence.metrics import correlation_interval
from fastscore.fitting.counting.streaming import batches
from fastscore.fitting.data.weights import Weighting
from fastscore.sources import Scans

_PAIRS = {"scale": pl.String, "other": pl.String, "rows": pl.Int64} | dict.fromkeys(
    ("r", "r_low", "r_high"), pl.Float64
)


@dataclass(frozen=True, repr=False)
class Scales(Shown):
    """What `evaluate` returns for several cards."""

    scales: pl.DataFrame
    """A row for each card, with its counts and metrics."""
    correlations: pl.DataFrame
    """Each pair of scores, over the rows that have both."""
    evaluations: dict[str, Evaluation]

    def __repr__(self) -> str:
        return self._brief(f"{self.scales.height} cards", dict(self.scales.select("scale", "alpha").head(8).rows()))


def scales_of(cards: Sequence[Card], evaluations: Sequence[Evaluation], scans: Scans, weighting: Weighting) -> Scales:
    rows = [{"scale": each.card, "items": each.items.height, **each.counts, **each.metrics} for each in evaluations]
    table = pl.DataFrame(rows, infer_schema_length=None).with_columns(pl.col(pl.Null).cast(pl.Float64))
    origins = [each.metrics["score_mean"] or 0.0 for each in evaluations]
    return Scales(table, _correlations(cards, origins, scans, weighting), {each.card: each for each in evaluations})


def _correlations(cards: Sequence[Card], origins: Sequence[float], scans: Scans, weighting: Weighting) -> pl.DataFrame:
    sums, copies = np.zeros((6, len(cards), len(cards))), weighting.copies
    for lazy in scans.values():
        scored = engine.with_scores(
            cards, lazy.with_columns(**copies), keep=list(copies), work=engine.Workload(scans.rows)
        )
        for batch in batches(scored):
            rows, relative = weighting.read_every(batch)
            x = np.column_stack([batch[f"{card.name}_score"].cast(pl.Float64) for card in cards]) - origins
            known, x, weight = 1.0 - np.isnan(x), np.nan_to_num(x), rows * relative
            terms = (
                (known, known, weight),
                (x, known, weight),
                (x * x, known, weight),
                (x, x, weight),
                (known, known, rows),
                (known, known, weight * relative),
            )
            sums += [left.T * by @ right for left, right, by in terms]
    size, first, second, products, counted, squares = sums
    pairs = []
    for a, b in combinations(range(len(cards)), 2):
        r = Moments.of(np.array([size[a, b], first[a, b], first[b, a], second[a, b], second[b, a], products[a, b]])).r
        ends = correlation_interval(r, size[a, b] ** 2 / (squares[a, b] or 1))
        pairs.append((cards[a].name, cards[b].name, int(counted[a, b]), r, *ends))
    return pl.DataFrame(pairs, _PAIRS, orient="row")
