"""`fit --card`: calibrate a card, or give it new points, another scale or another event rate."""

from dataclasses import dataclass, replace

import numpy as np

from fastscore import engine
from fastscore.card import Card
from fastscore.errors import DataError, UsageError
from fastscore.fitting import calibration
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.doubts import doubts
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.odds import KEYS, OddsScale
from fastscore.fitting.revising.inheritance import inherited, restated, unrestated
from fastscore.fitting.revising.refitting import refitted
from fastscore.fitting.revising.rescaling import prior_shift, rescaled, shift_to


@dataclass(frozen=True)
class Revision:
    refit: bool
    base_rate: float | None
    scaling: Entry
    intercept: bool
    common_weight: bool

    def __post_init__(self) -> None:
        if self.base_rate is not None and not 0 < self.base_rate < 1:
            raise UsageError(f"--base-rate is a share between 0 and 1, such as 0.02, and not {self.base_rate}")
        if (self.refit or self.rescales) and (self.intercept or not self.common_weight):
            raise UsageError("--refit, --base-rate and --pdo set the scale; drop --intercept and --no-common-weight")
        OddsScale.of(self.scaling).checked()

    @property
    def rescales(self) -> bool:
        return self.base_rate is not None or bool(self.scaling)


def revised(given: Card, sample: Sample | None, revision: Revision) -> tuple[Card, Draft]:
    """The new card, and what its record is to say."""
    card, draft = given.model_copy(update={"fit": None}), inherited(given)
    has_odds = bool(given.prediction and given.prediction.link == "logit")
    if revision.refit and sample:
        new = refitted(given, sample)
        card = card.model_copy(update={"items": new.items} | new.keys)
        dropped = dict.fromkeys(
            (name for name in (given.fit.items if given.fit else ()) if name not in card.items), "taken out of the card"
        )
        settings = {key: value for key, value in draft.settings.items() if key != "items_fitted_by"} | new.settings
        notes = [*new.notes, *doubts(card, _glimpsed(sample, card), learnt=True)]
        draft, has_odds = (
            Draft({}, new.statistics, draft.left_out | dropped, settings=settings, notes=notes),
            "prediction" in new.keys,
        )
    if sample and sample.outcome and not (has_odds and (revision.refit or revision.rescales)):
        card, settings = calibration.calibrated(card, sample, revision.intercept, revision.common_weight)
        draft = restated(replace(draft, settings=draft.settings | settings), card)
    elif sample and sample.outcome and revision.refit:
        draft = replace(draft, settings=draft.settings | calibration.event_rate(sample))
    if not revision.rescales:
        return card, draft
    is_stated = revision.scaling or set(KEYS) <= set(draft.settings)
    scale = OddsScale.of(draft.settings, revision.scaling).checked() if is_stated else None
    shift = 0.0 if revision.base_rate is None else _shift(card, sample, revision.base_rate, draft.settings)
    settings = draft.settings | (vars(scale) if scale else {})
    settings |= (
        {} if revision.base_rate is None else {"event_rate": revision.base_rate, "base_rate": revision.base_rate}
    )
    return rescaled(card, scale, shift), replace(draft, settings=settings, notes=unrestated(draft.notes))


def _glimpsed(sample: Sample, card: Card) -> Sample:
    own = replace(sample, names=tuple(name for name in card.columns if name in sample.names), listed=True, left_out={})
    own.each(lambda _: None)
    return own


def _shift(card: Card, sample: Sample | None, rate: float, settings: Entry) -> float:
    """With outcomes, events are weighted to the rate. Rows without them are taken for the population itself."""
    if sample is None:
        if "event_rate" not in settings:
            raise UsageError("the card does not say at which event rate it was fitted; give --base-rate its data too")
        return prior_shift(rate, settings["event_rate"])
    if sample.outcome is None:
        scores = sample.keep_fitted(engine.with_scores([card], sample.frame.lazy(), keep=[]).collect()["score"])
        weights = np.ones(len(scores)) if sample.weights is None else sample.weights
        if not scores.count():
            raise DataError("the card scores no row; `fastscore check CARD DATA` shows why")
        return shift_to(rate, card, scores.drop_nulls().to_numpy(), weights[scores.is_not_null().to_numpy()])
    table = calibration.expectancy(card, sample)
    events, others = table.sums, table.rows - table.sums
    return shift_to(rate, card, table.scores, rate * events / events.sum() + (1 - rate) * others / others.sum())
