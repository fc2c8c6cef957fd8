"""Which columns can be predictors, whatever the outcome."""

import re
from dataclasses import replace

import polars as pl

from fastscore.fitting.data.outcome import as_levels, is_text
from fastscore.fitting.data.predictor import BLANK, Predictor, Unusable

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|uuid|index|no|nr|row_?(id|names?|num(ber)?)?|tel|mobile|fax|ssn)$|^id[\W_]|phone|^unnamed)"
    r"|[a-z](Id|ID)$"
)
_FEWEST_IDS = 20
_PHONE_DIGITS = 9
_CHANCE_REPEATS = 15


def usable_type(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype == pl.Boolean or is_text(dtype)


def screened(predictor: Predictor, *, chosen: bool) -> Predictor:
    """Raise Unusable for a column that can tell nothing. A column `chosen` by name is no identifier."""
    values = predictor.values
    if not predictor.name.strip():
        raise Unusable("has no name")
    if values.dtype in (pl.Date, pl.Datetime):
        raise Unusable("holds dates; add an item such as years_between(...) to the card, and --refit it")
    if not usable_type(values.dtype) and values.dtype != pl.Null:
        raise Unusable(f"its type, {values.dtype}, is not one that a card reads")
    # Nearly every column clears itself within its first rows, which saves passes over the rest.
    head = _present(values.head(1000))
    distinct = head.n_unique()
    if distinct < 2:
        present = _present(values)
        if present.is_empty():
            raise Unusable("all values are missing")
        if present.n_unique() == 1:
            return _as_flag(predictor, present)
    is_whole = not values.dtype.is_float() or (head == head.floor()).all()
    if not (chosen or predictor.order) and is_whole and 2 * distinct > len(head) and _identifies(predictor):
        raise Unusable("looks like an identifier; name it in --columns to use it")
    return predictor


def _as_flag(predictor: Predictor, present: pl.Series) -> Predictor:
    if len(present) == len(predictor.values) or predictor.has_infinity:
        raise Unusable("constant")
    if predictor.order:
        names = dict(enumerate((*predictor.order, *predictor.special), 1))
        values, whole = (ranks.replace_strict(names) for ranks in (predictor.values, predictor.whole))
    else:
        values, whole = as_levels(predictor.values), as_levels(predictor.whole)
    level = values.drop_nulls()[0]
    if level == BLANK:
        raise Unusable("all values are missing")
    special = tuple(code for code in predictor.special if code != level)
    return replace(predictor, values=values, whole=whole, special=special, order=(), flag=level)


def _present(values: pl.Series) -> pl.Series:
    return values.drop_nulls().drop_nans() if values.dtype.is_float() else values.drop_nulls()


def _identifies(predictor: Predictor) -> bool:
    values = _present(predictor.whole)
    rows = len(values)
    if not predictor.numeric:
        distinct = values.n_unique()
        return distinct == rows > 5 or (distinct >= _FEWEST_IDS and 2 * distinct > rows)
    if not (values.dtype.is_integer() or values.dtype.is_float()) or predictor.has_infinity:
        return False
    low, high = map(int, predictor.ends)
    is_like_a_phone = rows >= _FEWEST_IDS and low >= 10 ** (_PHONE_DIGITS - 1) and len(str(low)) == len(str(high))
    if _ID_NAME.search(predictor.name) or is_like_a_phone:
        return 2 * values.n_unique() > rows > 5
    # Among measurements this crowded, many would be equal by chance.
    is_crowded = high - low < max(2 * rows, rows**2 / (2 * _CHANCE_REPEATS))
    return values.dtype.is_integer() and _FEWEST_IDS <= rows <= high - low + 1 and is_crowded and _all_differ(values)


def _all_differ(values: pl.Series) -> bool:
    return all(part.n_unique() == len(part) for part in (values.head(20_000), values))
