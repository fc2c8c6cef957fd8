"""Two cards on the same rows: DeLong's paired test of their AUCs, and the rows that change band."""

import math
from typing import Any

import numpy as np
import polars as pl

from fastscore import engine
from fastscore.card import Card
from fastscore.errors import DataError, naming_file
from fastscore.evidence.evaluation.scores import MOST_SCORES, total_by
from fastscore.evidence.evaluation.target import Target
from fastscore.evidence.metrics import Z95, share_below
from fastscore.fitting.counting.streaming import batches, floats, round_down
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.weights import Weighting
from fastscore.sources import Scans

_TARGET, _SIDES = "fastscore:target", ("new", "old")
_SCORES = [f"{side}_score" for side in _SIDES]
_RISKIEST = 0.2  # stands in for the bands of a card that has none


def joint_sums(cards: tuple[Card, Card], scans: Scans, target: Target, weighting: Weighting) -> pl.DataFrame:
    """The sums at each pair of scores and bands, over the rows that have an outcome and both scores."""
    pair = [card.model_copy(update={"name": side}) for card, side in zip(cards, _SIDES, strict=True)]
    keys = [*_SCORES, *(f"{card.name}_band" for card in pair if card.bands)]
    copies, work = weighting.copies | {_TARGET: engine.column(target.name)}, engine.Workload(scans.rows)
    parts: list[pl.DataFrame] = []
    dropped_bits = 0
    for path, lazy in scans.items():
        with naming_file(path):
            scored = engine.with_scores(pair, lazy.with_columns(**copies), keep=list(copies), work=work)
        for batch in batches(scored.drop_nulls(_SCORES)):
            rows, relative = weighting.read_every(batch)
            y = target.read(batch[_TARGET])
            sums = {"rows": rows, "known": rows * relative, "known_squared": rows * relative**2}
            sums |= {"y": sums["known"] * y, "y_squared": sums["known_squared"] * y}
            part = batch.select(keys).cast(dict.fromkeys(_SCORES, pl.Float64)).with_columns(**sums)
            parts.append(part.filter(~np.isnan(y)).group_by(keys, maintain_order=True).sum())
            while sum(part.height for part in parts) > 2 * MOST_SCORES:  # memory stays bounded, as in one card's sums
                dropped_bits += 4 * (len(parts) == 1) + 28 * (len(parts) == 1 and not dropped_bits)
                parts = [_merged(parts, keys, dropped_bits)]
    if not parts:
        raise DataError("No row is scored by both cards, so --against has nothing to compare.")
    return _merged(parts, keys, dropped_bits)


def _merged(parts: list[pl.DataFrame], keys: list[str], dropped_bits: int) -> pl.DataFrame:
    table = pl.concat(parts)
    return total_by(
        table.with_columns(**{name: round_down(floats(table[name]), dropped_bits) for name in _SCORES}), *keys
    )


def versus(cards: tuple[Card, Card], sums: pl.DataFrame) -> dict[str, Any]:
    """DeLong, DeLong and Clarke-Pearson (1988). The difference is the first card's AUC less the second's."""
    found: dict[str, Any] = {"against": cards[1].name, "rows": int(sums["rows"].sum())}
    found |= dict.fromkeys(
        ("auc", "auc_against", "auc_difference", "auc_difference_low", "auc_difference_high", "p_value")
    )
    events, others = floats(sums["y"]), floats(sums["known"] - sums["y"])
    if not (events.sum() > 0 and others.sum() > 0):
        return found
    placements = []
    for card, name in zip(cards, _SCORES, strict=True):
        places = np.unique(_risk(card, sums[name]), return_inverse=True)[1]
        placements.append(
            (share_below(np.bincount(places, others))[places], 1 - share_below(np.bincount(places, events))[places])
        )
    areas = [float(np.average(of_events, weights=events)) for of_events, _ in placements]
    gap, variance = areas[0] - areas[1], 0.0
    found |= {"auc": areas[0], "auc_against": areas[1], "auc_difference": gap}
    squares = floats(sums["y_squared"]), floats(sums["known_squared"] - sums["y_squared"])
    for weight, square, first, second in zip((events, others), squares, *placements, strict=True):
        if (pairs := weight.sum() ** 2 - square.sum()) <= 1e-9 * square.sum():
            return found
        variance += square @ (first - second - gap) ** 2 / pairs
    error = math.sqrt(variance)
    p_value = math.erfc(abs(gap) / error / math.sqrt(2)) if error > 1e-15 else float(abs(gap) < 1e-15)
    return found | {
        "auc_difference_low": gap - Z95 * error,
        "auc_difference_high": gap + Z95 * error,
        "p_value": p_value,
    }


def swap_table(cards: tuple[Card, Card], sums: pl.DataFrame) -> pl.DataFrame:
    """Rows by their band under the other card and under this one."""
    weights, bands = floats(sums["known"]), {}
    for card, side, heading in zip(cards, _SIDES, ("band", "band_against"), strict=True):
        if card.bands:
            bands[heading] = sums[f"{side}_band"].cast(pl.Enum(card.band_labels))
        else:
            risk = _risk(card, sums[f"{side}_score"])
            is_high = risk > np.quantile(risk, 1 - _RISKIEST, weights=weights, method="inverted_cdf")
            bands[heading] = pl.Series(np.where(is_high, "riskiest fifth", "the rest"))
    table = total_by(sums.select("rows", "known", "y", **bands), "band_against", "band")
    known = pl.col("known")
    return table.select(
        pl.col("band_against", "band").cast(pl.String),
        pl.col("rows").cast(pl.Int64),
        share=known / known.sum(),
        events="y",
        rate=pl.col("y") / known,
    ).fill_nan(None)


def _risk(card: Card, scores: pl.Series) -> Floats:
    return floats(-scores if card.prediction and card.prediction.slope < 0 else scores)
