"""Cards as scikit-learn estimators: `fit` makes the card, and `score` does the predicting."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d, validate_data

from fastscore import sources
from fastscore.card import Card
from fastscore.errors import DataError, NoPredictorError
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.fitter import fit
from fastscore.scoring import score

_TARGET, _WEIGHT = "target", "sample_weight"


class _CardEstimator(BaseEstimator):  # type: ignore[misc]
    method: str
    options: Mapping[str, Any] | None
    sample_weight_as: str
    card_: Card

    def _fit(self, frame: pl.DataFrame, y: Floats, sample_weight: Any) -> Self:
        check_consistent_length(frame, y, sample_weight)
        if len(y) < 2:
            raise ValueError("1 sample is too few to fit a card")
        if self.sample_weight_as not in ("weights", "frequency"):
            raise ValueError(f"sample_weight_as is {self.sample_weight_as!r}; it must be 'weights' or 'frequency'")
        target, weight = (_unused(name, frame) for name in (_TARGET, _WEIGHT))
        frame, options = frame.with_columns(pl.Series(target, y)), {"score_unseen": True, **(self.options or {})}
        weights = (
            None if sample_weight is None else column_or_1d(check_array(sample_weight, ensure_2d=False, dtype=float))
        )
        if weights is not None:
            if not weights.any():
                raise ValueError("sample_weight is zero in every row")
            frame, options = frame.with_columns(pl.Series(weight, weights)), options | {self.sample_weight_as: weight}
        try:
            self.card_ = fit(frame, target, self.method, **options)
        except NoPredictorError as error:  # in a search or a fold, that is a result and no fault
            self.card_ = self._constant(float(np.average(y, weights=weights)), str(error))
        except DataError as error:
            raise ValueError(str(error)) from None
        return self

    def _constant(self, mean: float, why: str) -> Card:
        keys = {"items": {"none": {"when": "false"}}, "prediction": {"link": "identity", "intercept": mean}}
        return Card.from_dict(
            {"version": 1, "name": self.method, **keys, "fit": {"method": self.method, "notes": [why]}}
        )

    def _frame(self, data: Any, *, reset: bool) -> pl.DataFrame:
        """An array's columns are x0, x1 and so on. A frame keeps its text and its gaps."""
        if hasattr(data, "columns"):
            validate_data(self, data, reset=reset, skip_check_array=True)
            frame = sources.as_lazy(data).collect()
        else:
            frame = pl.DataFrame(validate_data(self, data, reset=reset, ensure_all_finite="allow-nan"), orient="row")
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(frame.width)])
        return pl.DataFrame([column.alias(name) for column, name in zip(frame, names, strict=True)])

    def _predicted(self, data: Any) -> Floats:
        check_is_fitted(self)
        scored = score(self.card_, self._frame(data, reset=False), keep=[])
        for row in scored["unscored"].is_not_null().arg_true().head(1):
            raise ValueError(f"row {row} cannot be scored ({scored['unscored'][row]}); mend it, or use fs.score")
        return scored["prediction"].to_numpy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class CardClassifier(ClassifierMixin, _CardEstimator):  # type: ignore[misc]
    """A card for two classes, of which the later in `classes_` is the event. The fitted card is `card_`.

    Args:
        method: As for `fit`.
        options: Any other keywords of `fit`, such as {"max_items": 8}.
        sample_weight_as: "weights" takes `sample_weight` for relative, and "frequency" for counts of rows.

    Example:
        fs.CardClassifier("checklist", {"max_items": 5})
    """

    def __init__(
        self, method: str = "points", options: Mapping[str, Any] | None = None, sample_weight_as: str = "weights"
    ) -> None:
        self.method, self.options, self.sample_weight_as = method, options, sample_weight_as

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y, frame = validate_data(self, y=y), self._frame(X, reset=True)
        check_classification_targets(y)
        if (kind := type_of_target(y)) != "binary":
            raise ValueError(f"Only binary classification is supported, and y is {kind}; use OneVsRestClassifier")
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has one class; a card needs two")
        return self._fit(frame, codes.astype(float), sample_weight)

    def predict_proba(self, X: Any) -> Floats:
        probability = self._predicted(X)
        return np.column_stack([1 - probability, probability])

    def predict(self, X: Any) -> Any:
        is_event = self._predicted(X) > 0.5
        return self.classes_[is_event.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class CardRegressor(RegressorMixin, _CardEstimator):  # type: ignore[misc]
    """A card for a quantity. The fitted card is `card_`.

    Args:
        method: As for `fit`, but not points.
        options: Any other keywords of `fit`, such as {"alpha": 1}.
        sample_weight_as: As for `CardClassifier`.

    Example:
        fs.CardRegressor("kerby")
    """

    def __init__(
        self, method: str = "zscore", options: Mapping[str, Any] | None = None, sample_weight_as: str = "weights"
    ) -> None:
        self.method, self.options, self.sample_weight_as = method, options, sample_weight_as

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y, frame = validate_data(self, y=y, y_numeric=True).astype(float), self._frame(X, reset=True)
        values = np.unique(y)
        # `fit` would take two values for classes, so they go in as 0 and 1, and come back out by this line.
        self._line = (values[0], values[1] - values[0]) if len(values) == 2 else (0.0, 1.0)
        return self._fit(frame, (y - self._line[0]) / self._line[1], sample_weight)

    def predict(self, X: Any) -> Floats:
        predicted = self._predicted(X)
        return np.asarray(self._line[0] + self._line[1] * predicted)


def _unused(name: str, frame: pl.DataFrame) -> str:
    return _unused(f"{name}_", frame) if name in frame.columns else name
