"""A fitted optbinning Scorecard -> a card."""

from typing import Any

import numpy as np

from fastscore.card import Card
from fastscore.card.entries import levels_entry, tidy
from fastscore.errors import CardError, UsageError


def from_optbinning(scorecard: Any, *, name: str = "optbinning") -> Card:
    """Make a card of optbinning's Scorecard.

    Args:
        scorecard: The fitted object, never a pickle's path.
        name: The card's name.

    Returns:
        The card that gives the scores of `scorecard.score`.

    Example:
        fs.from_optbinning(scorecard)
    """
    if not hasattr(scorecard, "intercept_") or getattr(scorecard, "binning_process_", None) is None:
        raise UsageError(f"from_optbinning takes a fitted optbinning.Scorecard, not this {type(scorecard).__name__}")
    process, table = scorecard.binning_process_, scorecard.table(style="summary")
    items = {}
    for variable in process.get_support(names=True):
        points = [tidy(value) for value in table.loc[table["Variable"] == variable, "Points"]]
        settings = (process.binning_transform_params or {}).get(variable, {})
        items[str(variable)] = _item(str(variable), process.get_binned_variable(variable), points, settings)
    return Card.from_dict(
        {"version": 1, "name": name, "match": "exact", "items": items, "intercept": tidy(scorecard.intercept_)}
    )


def _item(variable: str, binning: Any, points: list[int | float], settings: dict[str, Any]) -> dict[str, Any]:
    if settings.get("metric", "indices") != "indices":
        raise CardError(f"{variable}: optbinning cannot score with a metric in binning_transform_params; remove it")
    options = {key: settings.get(key, "empirical") for key in ("metric_special", "metric_missing")}
    numeric = binning.dtype == "numerical"

    def earned(values: list[Any]) -> list[int | float]:
        """Asked of optbinning itself, as its `score` does."""
        try:
            bins = binning.transform(np.array(values, dtype=float if numeric else object), metric="indices", **options)
            return [points[index] for index in bins]
        except (ValueError, TypeError, IndexError) as error:
            raise CardError(f"{variable}: optbinning cannot score it, so mend the model there: {error}") from error

    item: dict[str, Any]
    codes = _special_codes(binning.special_codes)
    if numeric:
        codes = [tidy(code) for code in codes if not isinstance(code, str) and np.isfinite(code)]
        cuts = [tidy(split) for split in binning.splits]  # the table's labels are rounded
        item = {"cuts": cuts, "points": points[: len(cuts) + 1]}
        if codes:
            item["special"] = dict(zip(codes, earned(codes), strict=True))
    else:
        groups = [[level for level in _plain(group) if level not in codes] for group in binning.splits]
        textual = any(isinstance(level, str) for group in groups for level in group)
        groups = [group for group in groups if group] + [[code] for code in codes if isinstance(code, str) == textual]
        item = {"levels": levels_entry(list(zip(groups, earned([group[0] for group in groups]), strict=True)))}
        item["other_points"] = earned([object()])[0]
    return item | {"missing_points": earned([np.nan])[0]}


def _special_codes(codes: Any) -> list[Any]:
    groups = codes.values() if isinstance(codes, dict) else [] if codes is None else [codes]
    return list(dict.fromkeys(code for group in groups for code in _plain(group if np.ndim(group) else [group])))


def _plain(values: Any) -> list[Any]:
    return [value.item() if isinstance(value, np.generic) else value for value in values]
