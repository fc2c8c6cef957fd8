"""What a reader should check before trusting a fitted card. Each predictor is judged by a glimpse of its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from shlex import quote

import numpy as np
import polars as pl

from fastscore.card import Card
from fastscore.fitting.data.outcome import Floats, as_text
from fastscore.fitting.data.predictor import Predictor
from fastscore.fitting.data.sample import Sample

_ROWS_PER_ITEM = 10
_ROWS_PER_BIN, _MOST_BINS = 20, 20
_TELLING_IV, _TELLING_SHARE = 4.0, 0.9
_CODE = re.compile(r"-[1-9]|-?9+[6-9]|-(7+|8+)")


def doubts(card: Card, sample: Sample, *, learnt: bool) -> Iterator[str]:
    """`learnt` says whether the outcome shaped the items."""
    predictors = [sample.glimpses[name] for name in card.columns if name in sample.glimpses]
    yield from doubts_about([_with_known_codes(predictor, card) for predictor in predictors], sample)
    if sample.outcome and learnt:
        yield from _too_few_rows(len(card.items), sample)


def _with_known_codes(predictor: Predictor, card: Card) -> Predictor:
    """An edited card may set codes apart that the sample was not told of."""
    entry = card.input_of(predictor.name)
    items = (item for name, item in card.items.items() if item.columns_read(name) == (predictor.name,))
    codes = {
        *(entry.missing_values if entry else ()),
        *(code for item in items for code in getattr(item, "special", ())),
    }
    numbers = [code for code in codes - {*predictor.special} if _CODE.fullmatch(code)]
    is_number = predictor.values.dtype.is_numeric() and not predictor.order
    return replace(predictor, special=(*predictor.special, *numbers)) if numbers and is_number else predictor


def doubts_about(predictors: Sequence[Predictor], sample: Sample) -> Iterator[str]:
    if sample.outcome:
        yield from filter(None, (_leak(predictor, sample) for predictor in predictors))
    for predictor in predictors:
        name = predictor.name
        if codes := _likely_codes(predictor):
            yield (
                f"{name!r} holds {' and '.join(codes)}, apart from its other values. If that is a code and no "
                f"measurement, fit again with --special {quote(name + '=' + ','.join(codes))}."
            )
        if predictor.has_infinity:
            yield f"{name!r} holds infinite values. They took no part, and the card leaves their rows unscored."


def _too_few_rows(items: int, sample: Sample) -> Iterator[str]:
    outcome, rows, what = sample.require_outcome(), sample.real_rows, "rows"
    if outcome.binary:
        events = float(outcome.values.sum() if sample.frequency is None else outcome.values @ sample.frequency)
        rows, what = min((events, "events"), (rows - events, "non-events"))
    if rows < _ROWS_PER_ITEM * items and items > 1:
        yield (
            f"{items:,} items rest on {rows:,.0f} {what}, which is under {_ROWS_PER_ITEM} for each. The card may do "
            "far worse on new rows; choose fewer predictors, or measure it with `compare`."
        )


def _leak(predictor: Predictor, sample: Sample) -> str | None:
    outcome, rows = sample.require_outcome(), sample.glimpsed
    y, bins = outcome.values[rows], _rough_bins(predictor)
    weights = np.ones(len(rows)) if sample.frequency is None else sample.frequency[rows]
    sizes = np.bincount(bins, weights)
    bins = np.where(sizes[bins] >= min(_ROWS_PER_BIN, sizes.sum() / 5), bins + 1, 0)  # small bins would only memorise
    sizes, sums = np.bincount(bins, weights), np.bincount(bins, weights * y)
    if outcome.binary:
        events, others = ((side[sizes > 0] + 0.5) / (side[sizes > 0] + 0.5).sum() for side in (sums, sizes - sums))
        iv = float((others - events) @ np.log(others / events))
        figure = f"IV about {iv:.1f}" if iv > _TELLING_IV else None
    else:
        share = _explained(pl.Series(y).rank().to_numpy(), bins, weights)
        figure = f"it explains {share:.0%} of the ranks' variance" if share > _TELLING_SHARE else None
    return figure and (
        f"{predictor.name!r} alone nearly gives the outcome away ({figure}). If it was recorded after the outcome, "
        f"fit again with --exclude {quote(predictor.name)}."
    )


def _rough_bins(predictor: Predictor) -> np.ndarray:
    """0 for a value that is missing or special."""
    if not predictor.numeric:
        levels, places = predictor.coded
        return np.asarray((places + 1) % (len(levels) + 1))
    x = predictor.numbers
    present = np.sort(x[~np.isnan(x)])
    count = int(np.clip(len(present) // (2 * _ROWS_PER_BIN), 2, _MOST_BINS))
    edges = np.unique(present[len(present) * np.arange(1, count) // count]) if len(present) else present
    # A value that is an edge in a pile of equal ones, such as 0, gets a bin to itself.
    piles = edges[present.searchsorted(edges, "right") - present.searchsorted(edges) >= _ROWS_PER_BIN]
    return np.where(np.isnan(x), 0, 1 + edges.searchsorted(x, "right") + piles.searchsorted(x))


def _explained(y: Floats, bins: np.ndarray, weights: Floats) -> float:
    y = y - np.average(y, weights=weights)
    between = (np.bincount(bins, weights * y) ** 2 / np.maximum(np.bincount(bins, weights), 1e-300)).sum()
    return float(between / max(weights @ y**2, 1e-300))


def _likely_codes(predictor: Predictor) -> list[str]:
    """Values such as -9 and 999 that lie below 0 or far above the rest, all by themselves."""
    if predictor.order or not predictor.values.dtype.is_numeric():
        return []
    values = np.unique([*predictor.numbers, *map(float, predictor.ends)])
    values = values[np.isfinite(values)]
    texts = {place: as_text(float(values[place])) for place in {*range(len(values))[:9], *range(len(values))[-4:]}}
    coded = np.array([place for place, text in texts.items() if _CODE.fullmatch(text)], int)
    rest = np.delete(values, coded)
    if len(rest) < 2:
        return []
    low, high = rest[0], rest[-1]
    # Whole numbers that run on from the rest, as on a scale from -3 to 3, are no codes.
    is_bipolar = len(values) == high - values[0] + 1 and -values[0] >= high / 2
    below = [place for place in coded if values[place] < (0 if low >= 0 else low - (high - low) / 2)]
    below = [] if is_bipolar else below
    above = [place for place in coded if values[place] > max(high + (high - low) / 2, 90)]
    return [texts[place] for place in sorted([*below, *above]) if texts[place] not in predictor.special]
