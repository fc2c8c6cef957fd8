"""Each item's bins, its correlation with the score, and how well the items hang together."""

from typing import Any

import numpy as np
import polars as pl

from fastscore.card import Card
from fastscore.evidence.evaluation.moments import Moments
from fastscore.evidence.evaluation.totals import Sums
from fastscore.plan import bins_of

_BINS = {"item": pl.String, "bin": pl.String, "kind": pl.String, "points": pl.Float64}
_STATISTICS = ("r_score", "r_rest", "alpha_without")


def bin_table(card: Card, sums: Sums, outcome: str | None) -> pl.DataFrame:
    """All rows by bin, the unscored too. Bins other than the ordinary ones appear only if they hold rows."""
    described = [(name, b.label, b.kind, b.points) for name in card.items for b in bins_of(card, name)]
    by_item = [sums.bins[f"bin_{name}"] for name in card.items]
    measures = {name: np.concatenate([item[name] for item in by_item]) for name in by_item[0]}
    table = pl.DataFrame(described, _BINS, orient="row").with_columns(
        rows=measures["rows"].astype(np.int64), share=_ratio(measures["weight"], by_item[0]["weight"].sum())
    )
    if outcome:
        table = table.with_columns((_ratio(measures["y"], measures["known"]) + sums.origin).alias(outcome))
    if outcome == "rate":
        events, others = (
            side / (side.sum() / len(by_item) or 1) for side in (measures["y"], measures["known"] - measures["y"])
        )
        table = table.with_columns(woe=_ratio(others, events).log().replace(-np.inf, None))
    return table.filter((pl.col("kind") == "ordinary") | (pl.col("rows") > 0))


def _ratio(top: Any, bottom: Any) -> pl.Series:
    return pl.Series(np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0), nan_to_null=True)


def item_table(card: Card, sums: Sums, score_squares: float) -> tuple[pl.DataFrame, float | None]:
    """A row for each item, and Cronbach's alpha. Alpha and the item-rest correlations use the complete rows."""
    with_score = {name: _with_score(card, name, sums, score_squares) for name in card.items}
    with_total = {
        name: Moments.of(sums.products[name, "total"]) if (name, "total") in sums.products else with_score[name]
        for name in card.items
    }
    count, item_squares = len(card.items), sum(moments.xx for moments in with_total.values())
    rows = []
    for name, moments in with_total.items():
        kinds = np.array([each.kind for each in bins_of(card, name)])
        in_bin = sums.bins[f"bin_{name}"]["rows"]
        missing, invalid = (int(in_bin[np.isin(kinds, kind)].sum()) for kind in (["missing"], ["invalid", "unlisted"]))
        without = _alpha(count - 1, item_squares - moments.xx, moments.rest.yy)
        rows.append((name, missing, invalid, with_score[name].r, moments.rest.r, without))
    schema = {"item": pl.String, "missing": pl.Int64, "invalid": pl.Int64} | dict.fromkeys(_STATISTICS, pl.Float64)
    return pl.DataFrame(rows, schema, orient="row"), _alpha(count, item_squares, next(iter(with_total.values())).yy)


def _with_score(card: Card, name: str, sums: Sums, score_squares: float) -> Moments:
    if (name, "score") in sums.products:
        return Moments.of(sums.products[name, "score"])
    points = np.array([float(each.worth or 0) for each in bins_of(card, name)])
    by_bin = sums.bins[f"bin_{name}"]
    return Moments.by_level(points, by_bin["scored"], by_bin["score"], 0)._replace(yy=score_squares)


def reliability(alpha: float | None, items: int, rows: float, sd: float | None) -> dict[str, float | None]:
    """Feldt's (1965) 95% interval of alpha, and the standard error of measurement: SD * sqrt(1 - alpha)."""
    if alpha is None or sd is None or rows < 2:
        return dict.fromkeys(("alpha_low", "alpha_high", "sem"))
    from scipy.special import fdtri  # slow to import

    low, high = 1 - (1 - alpha) * fdtri(rows - 1, (rows - 1) * (items - 1), [0.975, 0.025])
    return {"alpha_low": float(low), "alpha_high": float(high), "sem": sd * max(1 - alpha, 0) ** 0.5}


def _alpha(items: int, item_squares: float, total_squares: float) -> float | None:
    """Cronbach (1951): k / (k - 1) * (1 - the sum of the items' variances / the variance of their sum)."""
    return items / (items - 1) * (1 - item_squares / total_squares) if items > 1 and total_squares > 0 else None
