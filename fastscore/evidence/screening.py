"""`screen`: what each predictor tells of the outcome by itself, before any card is fitted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl
from scipy.special import chdtrc

from fastscore import sources
from fastscore.card import Card
from fastscore.display import Shown
from fastscore.errors import UsageError
from fastscore.evidence.metrics import Ranking, share_below
from fastscore.evidence.psi import psi_terms
from fastscore.fitting.additive.binning import Binning, best_binning, usual_share
from fastscore.fitting.additive.entries import item_of, listed_bins, statistics_of
from fastscore.fitting.additive.prebins import Prebins, coder
from fastscore.fitting.additive.smooth import Curve, effect_alone, noise_p
from fastscore.fitting.counting.counts import training_counts
from fastscore.fitting.data.loading import opened
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.predictor import Predictor
from fastscore.fitting.data.sample import Sample, names_of, prepare, some_rows
from fastscore.fitting.data.signs import read_signs
from fastscore.fitting.doubts import doubts_about
from fastscore.fitting.draft import Entry
from fastscore.fitting.options import PredictorOptions
from fastscore.fitting.selection import q_values
from fastscore.plan import bins_of
from fastscore.signatures import spelt_out
from fastscore.sources import Data, ReadOptions

_MOST_BINS, _ROWS_TO_CORRELATE, _AT_ONCE = 6, 10_000, 25
_FOR_ANY_SHAPE = 0.2  # the share of a p-value that goes to that test
_NUMBERS = ("iv", "auc", "p_value", "missing", "correlation", "psi")
_ORDER = ("column", "iv", "auc", "p_value", "missing", "trend", "correlate", "correlation", "psi", "note")
_BINS: dict[str, Any] = {"column": pl.String, "bin": pl.String, "rows": pl.Int64, "events": pl.Int64}
_BINS |= dict.fromkeys(("share", "rate", "woe", "iv"), pl.Float64)


class ScreenOptions(PredictorOptions, ReadOptions, total=False):
    pass


@dataclass(frozen=True, repr=False)
class Screening(Shown):
    """The result of `screen`."""

    target: str
    event: str
    rows: int
    notes: list[str]
    predictors: pl.DataFrame
    """A row for each column, the highest IV first. One that cannot be a predictor has only a `note`."""
    bins: pl.DataFrame

    def __repr__(self) -> str:
        return self._brief(self.target, {"rows": self.rows, "predictors": self.predictors.height})


@dataclass(frozen=True)
class _Binned:
    """All that is kept of a column, so that memory does not grow with the table's width."""

    item: Entry
    evidence: Entry
    figures: Entry
    glimpse: np.ndarray


@spelt_out
def screen(data: Data, target: str, *, validation: Data | None = None, **options: Unpack[ScreenOptions]) -> Screening:
    """Bin each predictor by itself, and measure what it tells of an outcome with two classes.

    Args:
        data: A frame, or files.
        target: The outcome's column.
        validation: Later or held-out data. Each predictor's `psi` says how far its bins have moved there.

    Returns:
        `predictors` has each `column` with its `iv`, the `auc` of its bins, a `p_value` that allows for how many were
        tried, its `missing` share, its `trend`, and its closest `correlate`. `bins` has their bins.

    Example:
        fs.screen("applicants.csv", target="defaulted").predictors
    """
    given: Any = {key: value for key, value in options.items() if value is not None}
    sampling = {key: given.pop(key) for key in list(given) if key in PredictorOptions.__annotations__}
    sources.check_options(screen, given, data, validation)
    sampling["signs"], categorical = read_signs(sampling.get("signs")), names_of(sampling.get("categorical", ()))
    with opened(data, [], [target], given, categorical) as (frame, _):
        sample = prepare(frame, target, **sampling)
        outcome = sample.require_outcome()
        if outcome.event is None:
            raise UsageError(f"screen needs two outcomes, and {target!r} has more; name one with --event")
        binned = _each_binned(sample)
    cards = list(_cards(binned))
    psi = {} if validation is None else _stability(cards, binned, sample, validation, given)
    adjusted, closest = q_values({name: each.figures["p_value"] for name, each in binned.items()}), _closest(binned)
    rows = [
        {"column": name, **each.figures, "p_value": adjusted[name], "psi": psi.get(name), **closest.get(name, {})}
        for name, each in binned.items()
    ]
    rows += [{"column": name, "note": why} for name, why in sample.left_out.items()]
    schema = {name: pl.Float64 if name in _NUMBERS else pl.String for name in _ORDER}
    predictors = pl.DataFrame(rows, schema).sort("iv", descending=True, nulls_last=True, maintain_order=True)
    bins = pl.DataFrame(
        [row for card in cards for name in card.items for row in _bin_rows(card, name, binned[name].evidence)],
        _BINS,
        orient="row",
    )
    bins = predictors.select("column").join(bins, "column", maintain_order="left_right")
    notes = list(doubts_about([sample.glimpses[name] for name in binned], sample))
    return Screening(target, outcome.event, round(sample.real_rows), notes, predictors, bins)


def _each_binned(sample: Sample) -> dict[str, _Binned]:
    code, glimpsed = coder(sample, {}), some_rows(sample.rows, _ROWS_TO_CORRELATE)
    weights = sample.every_weight
    events, least = weights * sample.require_outcome().values, usual_share(sample.real_rows) * sample.real_rows
    rate = events.sum() / weights.sum()

    def binned(predictor: Predictor) -> _Binned:
        prebins = code(predictor)
        curve = Curve.flat(prebins, weights, events, sample.counts)
        curve.information, curve.evidence = curve.rows * rate * (1 - rate) + 1e-12, curve.events - rate * curve.rows
        curve.effect = effect_alone(curve)
        binning = best_binning(curve, _MOST_BINS, least * (1 - 1e-12), may_turn=True)
        evidence, rising = statistics_of(binning, sample, listed_bins(binning)), np.argsort(-binning.woe)
        figures = {
            "iv": evidence["iv"],
            "auc": Ranking(binning.events[rising], (binning.rows - binning.events)[rising]).auc,
            "p_value": min(noise_p(curve, 1.0) / (1 - _FOR_ANY_SHAPE), _differ_p(curve) / _FOR_ANY_SHAPE, 1),
            "missing": curve.rows[prebins.missing] / curve.rows.sum(),
            "trend": _trend(binning),
        }
        glimpse = _places(prebins, curve)[prebins.codes[glimpsed]].astype(np.float32)
        return _Binned(item_of(binning, [0] * len(binning.rows), "mean"), evidence, figures, glimpse)

    return sample.each(binned)


def _differ_p(curve: Curve) -> float:
    """Pearson's test over the fine bins. It sees a sharp step in a tail, which the test of a smooth curve can miss."""
    damped = curve.information + 1  # so that a row or two cannot decide it
    freedom = float((curve.information / damped).sum()) - 1
    return float(chdtrc(freedom, (curve.evidence**2 / damped).sum())) if freedom >= 1 else 1.0


def _trend(binning: Binning) -> str | None:
    """Of the event rate along the predictor."""
    if not binning.curve.prebins.ordered:
        return None
    steps = np.sign(-np.diff(binning.woe[: binning.ordinary]))
    turns = "".join("+" if step > 0 else "-" for step in steps[np.diff(steps, prepend=0) != 0])
    return {"": "flat", "+": "rising", "-": "falling", "+-": "peak", "-+": "valley"}.get(turns, "mixed")


def _places(prebins: Prebins, curve: Curve) -> Floats:
    """What stands for each code in a correlation: a number's rank, with gaps in the middle, or a level's effect."""
    if not prebins.ordered:
        return curve.effect
    return np.concatenate([share_below(curve.rows[: prebins.ordinary]), np.full(prebins.size - prebins.ordinary, 0.5)])


def _closest(binned: Mapping[str, _Binned]) -> dict[str, Entry]:
    names = [name for name, each in binned.items() if np.ptp(each.glimpse)]
    if len(names) < 2:
        return {}
    table = np.corrcoef([binned[name].glimpse for name in names], dtype=np.float32) - np.eye(len(names))
    partners = np.abs(table).argmax(axis=1)
    return {
        name: {"correlate": names[other], "correlation": table[at, other]}
        for at, (name, other) in enumerate(zip(names, partners, strict=True))
    }


def _cards(binned: Mapping[str, _Binned]) -> Iterator[Card]:
    """The bins as cards, of a few items each."""
    names = list(binned)
    for start in range(0, len(names), _AT_ONCE):
        items = {name: binned[name].item for name in names[start : start + _AT_ONCE]}
        yield Card.from_dict({"version": 1, "name": "screen", "items": items})


def _stability(
    cards: list[Card], binned: Mapping[str, _Binned], sample: Sample, validation: Data, read: ReadOptions
) -> dict[str, float]:
    psi = {}
    with opened(validation, cards, (), read) as (frame, _):
        for card in cards:
            counts = training_counts(card, sources.Scans(frame), sample.weighting.among(frame.collect_schema()))
            for name in card.items if counts["rows"] else ():
                evidence = binned[name].evidence
                expected = np.array([*evidence["weighted" if "weighted" in evidence else "rows"], 0], float)
                psi[name] = float(psi_terms(expected, np.array([counts["items"][name]["rows"]], float)).sum())
    return psi


def _bin_rows(card: Card, name: str, evidence: Entry) -> Iterator[tuple[Any, ...]]:
    weights = evidence["weighted" if "weighted" in evidence else "rows"]
    for place, bin in enumerate(bins_of(card, name)[:-1]):
        rows, events, woe, iv = (evidence[key][place] for key in ("rows", "events", "woe", "bin_iv"))
        if rows:
            rate = evidence["means"][place] if "means" in evidence else events / rows
            yield name, bin.label, rows, events, weights[place] / sum(weights), rate, woe, iv
