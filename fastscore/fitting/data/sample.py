"""The training data: an outcome, weights, and predictors that are read a few at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fastscore.card.base import suggestion
from fastscore.errors import DataError, UsageError
from fastscore.fitting.data.outcome import (
    Event,
    Floats,
    Outcome,
    as_levels,
    as_text,
    is_text,
    known,
    nameless,
    ranked_outcome,
    ranks_of,
    read_outcome,
)
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.screening import screened
from fastscore.fitting.data.signs import Sign
from fastscore.fitting.data.weights import Measure, Weighting, effective, times
from fastscore.plan.constants import number_of

Special = Mapping[str, Sequence[Event]] | Sequence[Event]
EVERY_COLUMN = ""
"""The key of the special codes that all columns have."""
T = TypeVar("T")
Frame = pl.DataFrame | pl.LazyFrame

_CELLS_AT_ONCE = 2**25  # Columns are read together only while they stay this small.
_ROWS_FOR_THREADS = 20_000
_GLIMPSE = 4096


@dataclass(frozen=True)
class Sample:
    """What a method fits. Outcome, weights and predictors all cover the same `rows` rows."""

    frame: Frame
    names: tuple[str, ...]
    rows: int
    fitted: pl.Series | None
    """Which rows of the frame have an outcome and a weight; None if all do."""
    outcome: Outcome | None
    weights: Measure
    """Positive, and scaled so that they add up to the effective size."""
    signs: Mapping[str, Sign]
    special: Mapping[str, tuple[str, ...]]
    categorical: Collection[str]
    listed: bool
    """Whether the user listed the predictors."""
    score_unseen: bool = False
    """Whether items must also score missing values and levels that the training data lacks."""
    weighting: Weighting = field(default_factory=Weighting)
    counts: Measure = None
    """The real rows in each row, where relative weights make these differ from `weights`."""
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    required: Collection[str] = ()
    """Predictors that stay, however weak."""
    left_out: dict[str, str] = field(default_factory=dict)
    glimpses: dict[str, Predictor] = field(default_factory=dict)
    """The `glimpsed` rows of each predictor that was read."""

    @property
    def every_weight(self) -> Floats:
        """`weights`, spelt out where they are all 1."""
        return np.ones(self.rows) if self.weights is None else self.weights

    @cached_property
    def size(self) -> float:
        """The effective size."""
        return self.rows if self.weights is None else float(self.weights.sum())

    @cached_property
    def real_rows(self) -> float:
        return self.size if self.counts is None else float(self.counts.sum())

    @cached_property
    def variance(self) -> float:
        """Of the outcome."""
        values = self.require_outcome().values
        return float(np.average((values - np.average(values, weights=self.weights)) ** 2, weights=self.weights))

    @property
    def frequency(self) -> Measure:
        return self.weights if self.counts is None else self.counts

    @cached_property
    def glimpsed(self) -> NDArray[np.intp]:
        """A few thousand rows, with enough of a rare outcome."""
        if self.outcome is None or not self.outcome.binary:
            return some_rows(self.rows, _GLIMPSE)
        sides = (np.flatnonzero(self.outcome.values == side) for side in (0, 1))
        return np.sort(np.concatenate([side[some_rows(len(side), _GLIMPSE // 2)] for side in sides]))

    def require_outcome(self) -> Outcome:
        if self.outcome is None:
            raise UsageError("this method needs an outcome: name its column with --target")
        return self.outcome

    def only(self, names: Collection[str], reason: str) -> Self:
        """The sample with just these predictors. The rest are left out for `reason`."""
        self.left_out.update({name: reason for name in self.names if name not in names})
        return replace(self, names=tuple(name for name in self.names if name in names))

    def at(self, rows: NDArray[np.bool_]) -> Self:
        """The outcome and the weights of some rows, with no predictors."""
        weights, counts = (None if each is None else each[rows] for each in (self.weights, self.counts))
        outcome = self.outcome and replace(self.outcome, values=self.outcome.values[rows])
        return replace(self, names=(), rows=int(rows.sum()), outcome=outcome, weights=weights, counts=counts)

    def each(self, work: Callable[[Predictor], T], *, screen: bool = True) -> dict[str, T]:
        """Apply `work` to each usable predictor, in threads. Raising Unusable leaves one out, with that reason."""

        def attempt(column: pl.Series) -> T | Unusable:
            predictor = self._predictor(column)
            try:
                if screen:
                    predictor = screened(predictor, chosen=self.listed or column.name in (*self.signs, *self.required))
                    self.glimpses[column.name] = predictor.at(self.glimpsed)
                return work(predictor)
            except Unusable as reason:
                return reason.with_traceback(None)  # The traceback would keep the column in memory.

        results = {}
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            apply = pool.map if self.rows >= _ROWS_FOR_THREADS else map
            answers = [answer for columns in self._batches() for answer in apply(attempt, columns)]
        for name, answer in zip(self.names, answers, strict=True):
            if isinstance(answer, Unusable):
                self.left_out[name] = str(answer)
            else:
                results[name] = answer
        return results

    def keep_fitted(self, column: pl.Series) -> pl.Series:
        return column if self.fitted is None else column.filter(self.fitted)

    def _batches(self) -> Iterator[list[pl.Series]]:
        height = self.rows if self.fitted is None else len(self.fitted)
        step = len(self.names) if isinstance(self.frame, pl.DataFrame) else _CELLS_AT_ONCE // max(height, 1)
        step = max(step, 1)
        for start in range(0, len(self.names), step):
            yield _read(self.frame, self.names[start : start + step])

    def _predictor(self, column: pl.Series) -> Predictor:
        name, column = column.name, nameless(column)
        special = (*self.special.get(name, ()), *_fitting(self.special.get(EVERY_COLUMN, ()), column.dtype))
        special, order = tuple(dict.fromkeys(special)), self.orders.get(name, ())
        if order := tuple(level for level in order if level not in special):
            column = ranks_of(name, column, (*order, *special))
        elif name in self.categorical or is_text(column.dtype):
            column = as_levels(column)
        return Predictor(name, self.keep_fitted(column), column, special, order)


def prepare(
    frame: Frame,
    target: str | None,
    *,
    event: Event | None = None,
    directed: bool = True,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    weights: str | None = None,
    frequency: str | None = None,
    signs: Mapping[str, Sign] | None = None,
    special: Special | None = None,
    categorical: Sequence[str] = (),
    ordered: Mapping[str, Sequence[Event]] | None = None,
    score_unseen: bool = False,
    require: Sequence[str] = (),
) -> Sample:
    """Check the names, and read the outcome and the weights."""
    if not isinstance(target, str | None):
        raise UsageError("--target takes the name of a column of the data, not its values")
    weighting, schema = Weighting(weights, frequency), frame.collect_schema()
    roles = [*([] if target is None else [target]), *weighting.columns]
    signs, codes, ordered = signs or {}, special_codes(special), ordered or {}
    columns = None if columns is None else names_of(columns)
    exclude, categorical = names_of(exclude), names_of(categorical)
    named = {"target": [target], "weights": [weights], "frequency": [frequency], "columns": columns or ()}
    named |= {"exclude": exclude, "signs": list(signs), "special": [name for name in codes if name != EVERY_COLUMN]}
    for option, names in (
        named | {"categorical": categorical, "ordered": list(ordered), "require": names_of(require)}
    ).items():
        require_columns(schema.names(), f"--{option}", [name for name in names if name is not None])
    for name in roles:
        if name in (columns or ()) or name in signs:
            raise UsageError(f"{name!r} is the target or the weight, so it cannot be a predictor too")
    if event is not None and target is None:
        raise UsageError("--event needs --target")
    unordered = {*categorical, *(name for name, sign in signs.items() if sign.levels)}
    orders = {name: tuple(dtype.categories) for name, dtype in schema.items() if isinstance(dtype, pl.Enum)}
    orders |= {name: _codes(levels) for name, levels in ordered.items()}
    orders = {name: levels for name, levels in orders.items() if name not in unordered}

    height, fitted, outcome, counts, relative = _roles(frame, target, weighting)
    if outcome is not None and event is None and len(orders.get(outcome.name, ())) > 2:
        read: Outcome | None = ranked_outcome(outcome, orders[outcome.name])
    else:
        read = None if outcome is None else read_outcome(outcome, event, directed=directed)
    rows = height if fitted is None else int(fitted.sum())
    is_relative = relative is not None and bool(np.ptp(relative))
    skipped = {*roles, *exclude}
    sample = Sample(
        frame,
        names=tuple(
            name
            for name in dict.fromkeys(schema if columns is None else [*columns, *names_of(require)])
            if name not in skipped
        ),
        rows=rows,
        fitted=fitted,
        outcome=read,
        weights=effective(relative, counts, read.values if read else None)
        if relative is not None and is_relative
        else counts,
        signs=signs,
        special=codes,
        categorical=unordered,
        listed=columns is not None,
        score_unseen=score_unseen,
        weighting=weighting,
        counts=(np.ones(rows) if counts is None else counts) if is_relative else None,
        orders=orders,
        required=names_of(require),
    )
    sample.left_out.update(
        {name: "has a sign, but is not among the columns" for name in signs if name not in sample.names}
    )
    return _without_zeros(sample)


def _roles(
    frame: Frame, target: str | None, weighting: Weighting
) -> tuple[int, pl.Series | None, pl.Series | None, Measure, Measure]:
    """The frame's height, the rows that are fitted, and their outcomes, frequencies and weights."""
    names = list(dict.fromkeys([*([] if target is None else [target]), *weighting.columns]))
    read = pl.DataFrame(_read(frame, names))
    height = read.height if names else frame.lazy().select(pl.len()).collect().item()
    if not height:
        raise DataError("the data has no rows")
    outcome = None if target is None else read.get_column(target)
    fitted = None if outcome is None else known(outcome)
    counts, relative = weighting.read(read.select(**weighting.copies))
    if (both := times(counts, relative)) is not None:
        if not both.any():
            raise DataError(f"column {weighting.columns[0]!r} is 0 in every row, so no row counts")
        fitted = pl.Series(both > 0) if fitted is None else fitted & pl.Series(both > 0)
    if fitted is None or fitted.all():
        return height, None, outcome, counts, relative
    counts, relative = (None if each is None else each[fitted.to_numpy()] for each in (counts, relative))
    return height, fitted, None if outcome is None else outcome.filter(fitted), counts, relative


def special_codes(special: Special | None) -> dict[str, tuple[str, ...]]:
    by_column = special if isinstance(special, Mapping) else {} if special is None else {EVERY_COLUMN: special}
    return {name: _codes(codes) for name, codes in by_column.items()}


def some_rows(rows: int, most: int) -> NDArray[np.intp]:
    """All rows, or a repeatable random choice of `most`."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _fitting(codes: Sequence[str], dtype: pl.DataType) -> list[str]:
    """Those that a column of this type could hold."""
    return [code for code in codes if is_text(dtype) or (dtype.is_numeric() and number_of(code) is not None)]


def without_data(signs: Mapping[str, Sign]) -> Sample:
    """A sample of no rows, whose predictors are those that have a sign."""
    return _without_zeros(Sample(pl.DataFrame(), tuple(signs), 0, None, None, None, signs, {}, (), listed=True))


def names_of(names: str | Sequence[str]) -> list[str]:
    """One name is not a sequence of letters."""
    return [names] if isinstance(names, str) else list(names)


def _without_zeros(sample: Sample) -> Sample:
    zeros = {name for name, sign in sample.signs.items() if not sign.direction}
    return sample.only(set(sample.names) - zeros, "its sign is 0")


def _codes(codes: Event | Sequence[Event]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(as_text, [codes] if isinstance(codes, Event) else codes)))


def require_columns(present: Sequence[str], option: str, names: Collection[str]) -> None:
    for name in names:
        if name not in present:
            hint = suggestion(str(name), present) or f"; choose from {', '.join(present[:30])}"
            raise UsageError(f"{option} names {name!r}, which is not among the columns{hint}")


def _read(frame: Frame, names: Sequence[str]) -> list[pl.Series]:
    if isinstance(frame, pl.DataFrame):
        return [frame.get_column(name) for name in names]
    places = frame.collect_schema().names()
    return frame.select(pl.nth([places.index(name) for name in names])).collect().get_columns() if names else []
