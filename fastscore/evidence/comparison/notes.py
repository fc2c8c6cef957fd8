"""What a reader must know before trusting a comparison."""

from collections.abc import Iterator

from fastscore.evidence.comparison.contest import Contest
from fastscore.fitting.fitter import METHODS

_SUSPECT = 0.95


def notes_on(contest: Contest) -> Iterator[str]:
    cohort, splits = contest.cohort, len(contest.scheme.splits)
    counts = cohort.counts
    if counts["not_sampled"]:
        yield (
            f"This is a random sample: {counts['used']:,} of the {counts['rows'] - counts['no_outcome']:,} rows with "
            "an outcome. Raise --max-rows to use more."
        )
    for key, cause in (("no_outcome", "have no outcome"), ("zero_weight", "have a weight of 0")):
        if counts[key]:
            yield f"{counts[key]:,} rows {cause} and take no part."
    if contest.pooled:
        yield (
            "Some splits hold out too few rows to be judged alone, so all forecasts are judged together. "
            "That understates the Gini and r of weak models."
        )
    if next(iter(contest.validated.values())).mean(axis=0).max() > _SUSPECT:
        yield "A model is almost perfect. If a predictor was recorded after the outcome, drop it with --exclude."
    if cohort.signed and (bound := [name for name in contest.names if name in METHODS and name != "dawes"]):
        yield f"--signs binds {', '.join(bound)} as well as dawes, as it does in fit. The other models do not see it."
    for name, causes in contest.failures.items():
        yield f"{name} gave no model in {len(causes):,} of {splits:,} splits, so it forecasts the mean: {causes[0]}."
    for name, rows in contest.unscored.items():
        if rows:
            yield f"{name} leaves {len(rows):,} validation rows unscored. They are judged as if given the mean."
    for name, card in contest.given.items():
        if next(iter(contest.validated.values()))[:, contest.names.index(name)].mean() < 0:
            yield f"{name} runs against the outcome, and is not turned round. Check its signs, and --event."
        if card.fit and card.fit.target == cohort.target:
            yield (
                f"{name} was fitted to {cohort.target}, and its items are not refitted here. If its training data "
                "held these validation rows, its figures flatter it, and any _same model on its predictors; "
                "give new rows with --validation."
            )
