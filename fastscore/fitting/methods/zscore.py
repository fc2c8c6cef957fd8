"""The sum of z-scores, each signed by its correlation with the outcome or by the user."""

from fastscore.errors import UsageError
from fastscore.fitting.cuts.search import Rules
from fastscore.fitting.data.predictor import Predictor
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.scaling import scaled_item
from fastscore.fitting.selection import levels_p, selected


def fit(sample: Sample, *, alpha: float | None = None) -> Draft:
    """With signs and no choice of columns, the signs choose the predictors."""
    if sample.outcome is None and not sample.signs:
        raise UsageError("zscore needs each predictor's direction: give --target, or --signs like sex=female,-age")
    if sample.outcome is None or (sample.signs and not sample.listed):
        sample = sample.only({*sample.signs, *sample.required}, "not named in --signs")
    rules = Rules.of(sample, 1, chi2=sample.outcome.binary) if sample.outcome else None

    def item(predictor: Predictor) -> tuple[Entry, Entry]:
        entry, statistics = scaled_item(sample, predictor, "sd")
        if rules and not predictor.numeric:
            statistics["p_value"] = levels_p(predictor, rules)
        return entry, statistics

    return selected(Draft.of(sample.each(item)), sample, alpha)
