"""The contenders. Each is fitted on some rows of the cohort, and forecasts all of them."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from fastscore import engine
from fastscore.card import Card
from fastscore.card.model import LevelsItem
from fastscore.errors import DataError, FastscoreError, UsageError
from fastscore.evidence.comparison.attributes import attribute_tree
from fastscore.evidence.comparison.cohort import Cohort, Rows
from fastscore.evidence.comparison.design import Design, least_squares
from fastscore.fitting.calibration import expectancy_of, prediction
from fastscore.fitting.counting.streaming import floats
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.sample import Sample, names_of
from fastscore.fitting.fitter import METHODS, bare_fit, fit
from fastscore.fitting.selection import ALPHA

RIVALS = ("regression_same", "regression", "logistic_same", "logistic", "attribute_tree", "forest")
_BINARY_ONLY = ("points", "logistic_same", "logistic")
_TREES, _LEAF_ROWS = 100, 5
_ROWS_FOR_THREADS = 3_000


def chosen_models(wanted: Sequence[str] | None, binary: bool) -> list[str]:
    allowed = [name for name in (*METHODS, *RIVALS) if binary or name not in _BINARY_ONLY]
    names = allowed if wanted is None else list(dict.fromkeys(names_of(wanted)))
    for name in names:
        if name not in allowed:
            cause = "which needs two outcomes" if name in _BINARY_ONLY else "which is no model"
            raise UsageError(f"--models names {name!r}, {cause}; choose from {', '.join(allowed)}")
    return names


@dataclass
class Construction:
    """Models built on `rows`. What several of them need is made once."""

    cohort: Cohort
    rows: Rows
    given: Mapping[str, Card] = field(default_factory=dict)
    seed: int = 0
    selects: bool = True
    """Whether Burgess's and the z-score method choose their predictors, as a default fit does."""
    _cards: dict[str, tuple[Card, Floats]] = field(default_factory=dict)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.cohort, self.rows)

    def card(self, name: str) -> Card:
        """A method's card, or a given card with its prediction fitted afresh."""
        return self._scored(name)[0]

    def _scored(self, name: str) -> tuple[Card, Floats]:
        """The card and the score of every row. Planning takes most of the time, so it is done once."""
        if name not in self._cards:
            card, sample = self._fitted(name)
            scores = engine.with_scores([card], self.cohort.frame.lazy(), keep=[]).select("score").collect().to_series()
            if sample and not card.prediction:
                line = prediction(expectancy_of(scores.gather(self.rows), sample), sample, common_weight=True)
                card = card.model_copy(update={"prediction": line})
            self._cards[name] = card, floats(scores)
        return self._cards[name]

    def _fitted(self, name: str) -> tuple[Card, Sample | None]:
        cohort, frame = self.cohort, self.cohort.frame[self.rows]
        if name in self.given:
            event = 1 if cohort.binary else None  # the cohort's outcome is coded already
            data: dict[str, Any] = {"weights": cohort.options.get("weights"), "event": event, "ordered": {}}
            return fit(frame, cohort.target, card=self.given[name], counts=False, **data), None
        options = {**cohort.options, "columns": list(cohort.predictors), "score_unseen": True}
        if name in ("burgess", "zscore") and self.selects and not cohort.listed:
            options["alpha"] = ALPHA
        if name == "dawes" and not cohort.signed:
            options |= {"signs": self._learnt_signs(), "scale": "range"}
        return bare_fit(frame, cohort.target, name, **options)

    def points(self, name: str) -> tuple[Floats, Floats]:
        """Each row's score on a card, and what each of its items earned. NaN where there is none."""
        card = self.card(name)
        frame = engine.with_scores([card], self.cohort.frame.lazy(), engine.Extras(points=True), keep=[]).collect()
        return floats(frame["score"]), np.column_stack([floats(frame[f"points_{item}"]) for item in card.items])

    def forecast(self, name: str) -> Floats | FastscoreError:
        """The expected outcome of every row, NaN where a card has no score; or why these rows give no such model."""
        try:
            if not np.ptp(self.cohort.y[self.rows]):
                raise DataError("the outcome has one value")
            return self._forecast(name)
        except FastscoreError as error:
            return error

    def filled(self, forecast: Floats | FastscoreError) -> Floats:
        """A model that is silent counts as saying the mean, so that all are judged on the same rows."""
        mean = self.cohort.mean(self.rows)
        if isinstance(forecast, FastscoreError):
            return np.full(len(self.cohort.y), mean)
        return np.where(np.isnan(forecast), mean, forecast)

    def _forecast(self, name: str) -> Floats:
        if name not in RIVALS:
            return self._predicted(name)
        if name == "attribute_tree":
            return attribute_tree(
                self._unselective.points("burgess")[1] == 1, self.cohort.y, self.cohort.weights, self.rows
            )
        x = self.design.only(self._same()) if name.endswith("_same") else self.design.matrix
        if not x.size:
            raise DataError("no predictor varies")
        known = x[self.rows], self.cohort.y[self.rows], self.cohort.weights[self.rows]
        if name.startswith("regression"):
            intercept, slopes = least_squares(*known)
            return intercept + x @ slopes
        return _logistic(x, *known) if name.startswith("logistic") else self._forest(x, *known)

    def _predicted(self, name: str) -> Floats:
        card, scores = self._scored(name)
        assert card.prediction
        forecast = card.prediction.intercept + card.prediction.slope * scores
        forecast = expit(forecast) if card.prediction.link == "logit" else forecast
        return 2 * self.cohort.mean(self.rows) - forecast if self.runs_backwards(name) else forecast

    def runs_backwards(self, name: str) -> bool:
        """Whether these rows go against a given card or declared signs, which a fitted slope may not turn round."""
        card, given = self.card(name), self.given.get(name)
        if given is None and (name == "points" or not set(card.columns) <= set(self.cohort.signed)):
            return False
        declared = given.prediction.slope if given and given.prediction else 1
        return card.prediction is not None and card.prediction.slope * declared < 0

    @cached_property
    def _unselective(self) -> "Construction":
        return Construction(self.cohort, self.rows, selects=False)

    def _same(self) -> tuple[str, ...]:
        """The predictors of the first given card, else the signed ones, else those that Kerby's method keeps."""
        if self.given:
            return next(iter(self.given.values())).columns
        return self.cohort.signed or self.card("kerby").columns

    def _learnt_signs(self) -> dict[str, int | Sequence[str]]:
        return {
            name: max(item.groups, key=lambda group: group.points * item.weight).values
            if isinstance(item, LevelsItem) and not self.cohort.predictors[name].numeric and len(item.groups) > 1
            else int(item.weight)
            for name, item in self._unselective.card("zscore").items.items()
        }

    def _forest(self, x: Floats, known: Floats, y: Floats, weights: Floats) -> Floats:
        # On 0 and 1, variance splits as Gini impurity does, so one kind of forest serves both outcomes.
        forest = RandomForestRegressor(
            _TREES,
            min_samples_leaf=min(_LEAF_ROWS, max(len(y) // 10, 1)),
            max_features="sqrt" if self.cohort.binary else 1 / 3,
            random_state=self.seed,
            n_jobs=pl.thread_pool_size() if len(y) >= _ROWS_FOR_THREADS else 1,
        )
        forest.fit(known, y, weights if np.ptp(weights) else None)
        # Threads would add up the trees in any order, and break ties differently from run to run.
        return np.asarray(forest.set_params(n_jobs=1).predict(np.clip(x, -1e30, 1e30)))


def _logistic(x: Floats, known: Floats, y: Floats, weights: Floats) -> Floats:
    """Maximum likelihood, with just enough of a ridge to keep the weights finite where outcomes separate."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(C=100, solver="newton-cholesky").fit(known, y, weights)
    return np.asarray(model.predict_proba(x)[:, 1])
