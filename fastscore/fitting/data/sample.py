"""The training data: an outcome, weights, and predictors that are read a few at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np
import polars as pl

from fastscore.card.base import suggestion
from fastscore.errors import DataError, UsageError
from fastscore.fitting.data.outcome import Event, Floats, Outcome, as_text, is_text, known, nameless, read_outcome
from fastscore.fitting.data.predictor import Predictor, Unusable, screen
from fastscore.fitting.data.signs import Sign

T = TypeVar("T")
Frame = pl.DataFrame | pl.LazyFrame

_CELLS_AT_ONCE = 2**25  # Columns are read together only while they stay this small.
_ROWS_FOR_THREADS = 20_000


@dataclass(frozen=True)
class Sample:
    """What a method fits. Outcome, weights and predictors all cover the same `rows` rows."""

    frame: Frame
    names: tuple[str, ...]
    rows: int
    fitted: pl.Series | None
    """Which rows of the frame have an outcome and a weight; None if all do."""
    outcome: Outcome | None
    weights: Floats | None
    """Positive, and on the scale of row counts."""
    signs: Mapping[str, Sign]
    special: Mapping[str, tuple[str, ...]]
    categorical: Collection[str]
    listed: bool
    """Whether the user listed the predictors."""
    score_unseen: bool = False
    """Whether items must also score missing values and levels that the training data lacks."""
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def size(self) -> float:
        return self.rows if self.weights is None else float(self.weights.sum())

    def require_outcome(self) -> Outcome:
        if self.outcome is None:
            raise UsageError("this method needs an outcome: name its column with --target")
        return self.outcome

    def only(self, names: Collection[str], reason: str) -> Self:
        """The sample with just these predictors. The rest are left out for `reason`."""
        self.left_out.update({name: reason for name in self.names if name not in names})
        return replace(self, names=tuple(name for name in self.names if name in names))

    def each(self, work: Callable[[Predictor], T], *, screened: bool = True) -> dict[str, T]:
        """Apply `work` to each usable predictor, in threads. Raising Unusable leaves one out, with that reason."""

        def attempt(column: pl.Series) -> T | Unusable:
            predictor = self._predictor(column)
            try:
                if screened:
                    screen(predictor, chosen=self.listed or column.name in self.signs)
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
        if name in self.categorical and column.dtype.is_float():
            column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        elif name in self.categorical or is_text(column.dtype):
            column = column.cast(pl.String)
        return Predictor(name, self.keep_fitted(column), column, self.special.get(name, ()))


def prepare(
    frame: Frame,
    target: str | None,
    *,
    event: Event | None = None,
    directed: bool = True,
    columns: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    weights: str | None = None,
    signs: Mapping[str, Sign] | None = None,
    special: Mapping[str, Sequence[Event]] | None = None,
    categorical: Sequence[str] = (),
    score_unseen: bool = False,
) -> Sample:
    """Check the names, and read the outcome and the weights."""
    if not all(isinstance(name, str | None) for name in (target, weights)):
        raise UsageError("target and weights each take the name of a column of the data, not its values")
    present = frame.collect_schema().names()
    roles = [name for name in (target, weights) if name is not None]
    signs, special = signs or {}, special or {}
    columns = None if columns is None else names_of(columns)
    exclude, categorical = names_of(exclude), names_of(categorical)
    require_columns(present, "--target", [] if target is None else [target])
    require_columns(present, "--weights", [] if weights is None else [weights])
    named = {"columns": columns or (), "exclude": exclude, "signs": signs, "special": special}
    for option, names in (named | {"categorical": categorical}).items():
        require_columns(present, f"--{option}", names)
    for name in roles:
        if name in (columns or ()) or name in signs:
            raise UsageError(f"{name!r} is the target or the weight, so it cannot be a predictor too")
    if event is not None and target is None:
        raise UsageError("--event needs --target")

    read = {column.name: column for column in _read(frame, list(dict.fromkeys(roles)))}
    height = len(read[roles[0]]) if roles else frame.lazy().select(pl.len()).collect().item()
    if not height:
        raise DataError("the data has no rows")
    fitted = None if target is None else known(read[target])
    if weights is not None:
        positive = _positive(read[weights])
        fitted = positive if fitted is None else fitted & positive
    if fitted is None or fitted.all():
        fitted = None
    else:
        read = {name: column.filter(fitted) for name, column in read.items()}
    skipped = {*roles, *exclude}
    sample = Sample(
        frame,
        names=tuple(name for name in dict.fromkeys(present if columns is None else columns) if name not in skipped),
        rows=height if fitted is None else int(fitted.sum()),
        fitted=fitted,
        outcome=None if target is None else read_outcome(read[target], event, directed=directed),
        weights=None if weights is None else _as_counts(read[weights].cast(pl.Float64).to_numpy()),
        signs=signs,
        special={name: _codes(codes) for name, codes in special.items()},
        categorical={*categorical, *(name for name, sign in signs.items() if sign.levels)},
        listed=columns is not None,
        score_unseen=score_unseen,
    )
    sample.left_out.update(
        {name: "has a sign, but is not among the columns" for name in signs if name not in sample.names}
    )
    return _without_zeros(sample)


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


def _positive(weights: pl.Series) -> pl.Series:
    if not weights.dtype.is_numeric():
        raise DataError(f"--weights column {weights.name!r} is {weights.dtype}; it must hold numbers")
    numbers = weights.cast(pl.Float64).to_numpy()
    if bad := np.count_nonzero(~((numbers >= 0) & np.isfinite(numbers))):
        raise DataError(f"--weights column {weights.name!r} is missing, negative or infinite in {bad} rows")
    if not numbers.any():
        raise DataError(f"--weights column {weights.name!r} is 0 in every row")
    return weights > 0


def _as_counts(weights: Floats) -> Floats:
    """Whole weights count rows. Others are relative, so they are scaled to Kish's effective sample size."""
    if (weights == np.floor(weights)).all() and weights.sum() < 2**53:
        return weights
    return weights * float(weights.sum() / np.square(weights).sum())
