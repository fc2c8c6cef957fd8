"""The one pass over the data: everything that an evaluation needs is added up here."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastscore import engine
from fastscore.card.model import Card, LinearItem
from fastscore.evidence.evaluation.scores import ScoreSums, total_by
from fastscore.evidence.evaluation.target import Target
from fastscore.evidence.subgroups import GROUP, Subgroups
from fastscore.fitting.counting.streaming import BinSums, Codes, add_groups, batches, floats, sums_by
from fastscore.fitting.data.outcome import Floats
from fastscore.fitting.data.weights import Measure, Weighting, times
from fastscore.plan import bins_of

_TARGET = "fastscore:target"
_BY_BIN = ("rows", "weight", "known", "y", "known_squared", "y_squared")


@dataclass(frozen=True)
class Sums:
    """What was added up for all rows, or for one subgroup.

    The measures are `rows`, `weight` and `weight_squared`;
    over rows with an outcome y, `known_rows`, `known` (their weight), and the
    weighted sums `y` and `yy` of y less `origin`; `known_squared` and `y_squared`, with the weights squared;
    `prediction`, `error` and `squared_error`; and by bin, `scored` (the weight of scored rows) and `score`.
    """

    scores: pl.DataFrame
    bins: Mapping[str, Mapping[str, Floats]]
    products: Mapping[tuple[str, str], Floats]
    """For an item and "score" or "total": the weighted sums of 1, x, y, xx, yy and xy, each about a fixed origin."""
    unscored: Counter[str]
    complete: int
    """Scored rows with every item answered."""
    origin: float


def is_plain_sum(card: Card) -> bool:
    """Whether the score is the intercept plus all items' points, so that a scored row is a complete one."""
    return card.total.method == "sum" and card.total.round is None


class Totals:
    def __init__(self, card: Card, target: Target | None, weighting: Weighting, groups: Subgroups) -> None:
        self.card, self.target, self.weighting, self.groups = card, target, weighting, groups
        self.rows = 0
        self.scores = ScoreSums()
        sizes = {f"bin_{name}": len(bins_of(card, name)) for name in card.items}
        self.bins = BinSums(sizes | ({"band": len(card.band_labels) + 1} if card.bands else {}))
        # In a plain sum, the sums by bin already hold a binned item's products with the score.
        self.by_row = [
            name for name, item in card.items.items() if isinstance(item, LinearItem) or not is_plain_sum(card)
        ]
        self.products: dict[tuple[str, str], Floats] = {}
        self.unscored: Counter[tuple[int, str]] = Counter()
        self.complete: Floats | None = None
        self.origins: dict[str, float] = {}

    def add(self, lazy: pl.LazyFrame, work: engine.Workload) -> None:
        for batch in batches(self._query(lazy, work)):
            self.rows += batch.height
            group = self.groups.code(batch)
            measures = self._measures(batch)
            centred = self._centred(batch["score"])
            score, scored = _zeroed(centred)
            weight = times(measures["weight"], scored)
            by_bin = {name: measures[name] for name in _BY_BIN if name in measures}
            self.bins.add(batch, group, self.groups.count, by_bin | {"scored": weight, "score": times(weight, score)})
            self._add_scores(batch, group, measures)
            self._add_products(batch, centred, group, measures)

    def sums(self, code: int | None = None) -> Sums:
        """Those of one subgroup, or of all."""

        def pick(by_group: Floats) -> Floats:
            return np.asarray(by_group.sum(axis=0) if code is None else by_group[code])

        unscored: Counter[str] = Counter()
        for (group, reason), rows in self.unscored.items():
            if code in (None, group):
                unscored[reason] += rows
        table = self.scores.table
        scores = total_by((table if code is None else table.filter(group=code)).drop("group"), "score")
        return Sums(
            scores=scores,
            bins={column: {name: pick(sums[name]) for name in sums} for column, sums in self.bins.sums.items()},
            products={pair: pick(sums) for pair, sums in self.products.items()},
            unscored=unscored,
            complete=int(scores["rows"].sum() if self.complete is None else pick(self.complete).item()),
            origin=(self.target and self.target.origin) or 0.0,
        )

    def _query(self, lazy: pl.LazyFrame, work: engine.Workload) -> pl.LazyFrame:
        copies = self.weighting.copies | ({_TARGET: engine.column(self.target.name)} if self.target else {})
        kept = [*copies, *([GROUP] if self.groups.column else [])]
        coded = engine.coded(self.card, self.groups.marked(lazy).with_columns(**copies), kept, self.by_row, work)
        if labels := self.card.band_labels:
            coded = coded.with_columns(
                pl.col("band").cast(pl.Enum(labels)).to_physical().cast(pl.UInt32).fill_null(len(labels))
            )
        prediction = ["prediction"] if self.target and self.card.prediction else []
        points = [f"points_{name}" for name in self.by_row]
        return coded.select(*kept, "score", "unscored", *prediction, *self.bins.sizes, *points)

    def _measures(self, batch: pl.DataFrame) -> dict[str, Measure]:
        frequency, relative = self.weighting.read(batch)
        weight = times(frequency, relative)
        measures = {"rows": frequency, "weight": weight}
        measures["weight_squared"] = times(weight, relative)
        if self.target is None:
            return measures
        y, has_outcome = _zeroed(self.target.read(batch[_TARGET]))
        known = times(weight, has_outcome)
        weighted = times(known, y)
        measures |= {
            "known_rows": times(frequency, has_outcome),
            "known": known,
            "known_squared": times(relative, known),
            "y": weighted,
        }
        measures |= {
            "yy": weighted if self.target.binary else times(weighted, y),
            "y_squared": times(relative, weighted),
        }
        if self.card.prediction:
            prediction = floats(batch["prediction"])
            error = np.abs(prediction - (self.target.origin or 0) - y)
            measures |= {"prediction": times(known, prediction), "error": times(known, error)}
            measures["squared_error"] = times(measures["error"], error)
        return measures

    def _add_scores(self, batch: pl.DataFrame, group: Codes | None, measures: Mapping[str, Measure]) -> None:
        score = batch["score"]
        if score.has_nulls():
            scored = score.is_not_null().to_numpy()
            reasons = pl.DataFrame(
                {"group": 0 if group is None else group[~scored], "why": batch["unscored"].drop_nulls()}
            ).with_columns(rows=pl.lit(1 if measures["rows"] is None else measures["rows"][~scored], pl.Int64))
            self.unscored.update(
                {(code, why): rows for code, why, rows in reasons.group_by("group", "why").sum().rows()}
            )
            kept = {id(measure): measure[scored] for measure in measures.values() if measure is not None}
            measures = {name: kept.get(id(measure)) for name, measure in measures.items()}
            group = None if group is None else group[scored]
        self.scores.add(score.drop_nulls().to_numpy(), group, self.groups.count, measures)

    def _add_products(
        self, batch: pl.DataFrame, score: Floats, group: Codes | None, measures: Mapping[str, Measure]
    ) -> None:
        if not self.by_row:
            return
        points = {name: self._centred(batch[f"points_{name}"]) for name in self.by_row}
        partners = {"score": score}
        if not is_plain_sum(self.card):
            partners["total"] = sum(points.values(), 0 * score)
            complete = _products(partners["total"], partners["total"], measures["rows"], group, self.groups.count)[:, 0]
            self.complete = add_groups(self.complete, complete)
        for name, x in points.items():
            for partner, y in partners.items():
                more = _products(x, y, measures["weight"], group, self.groups.count)
                self.products[name, partner] = add_groups(self.products.get((name, partner)), more)

    def _centred(self, column: pl.Series) -> Floats:
        """The column less its first value, so that sums of squares keep their digits. Nulls become NaN."""
        if column.name not in self.origins and column.count():
            self.origins[column.name] = float(column.drop_nulls()[0])
        return np.asarray(np.subtract(column.to_numpy(), self.origins.get(column.name, 0), dtype=float))


def _zeroed(values: Floats) -> tuple[Floats, Measure]:
    """The values with 0 for NaN, and the measure that is 1 where there was a value."""
    absent = np.isnan(values)
    return (np.where(absent, 0, values), 1.0 - absent) if absent.any() else (values, None)


def _products(x: Floats, y: Floats, weight: Measure, group: Codes | None, groups: int) -> Floats:
    absent = np.isnan(x) | np.isnan(y)
    if absent.any():
        x, y, weight = np.where(absent, 0, x), np.where(absent, 0, y), times(weight, (~absent).astype(float))
    wx, wy = (x, y) if weight is None else (weight * x, weight * y)
    if group is None:
        squares = [np.einsum("i,i", left, right) for left, right in ((wx, x), (wy, y), (wx, y))]
        return np.array([[len(x) if weight is None else weight.sum(), wx.sum(), wy.sum(), *squares]])
    measures = {"1": weight, "x": wx, "y": wy, "xx": wx * x, "yy": wy * y, "xy": wx * y}
    return np.column_stack(list(sums_by(group, groups, measures).values()))
