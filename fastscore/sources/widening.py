"""One schema for files whose types differ, without losing a value."""

from collections.abc import Mapping
from functools import partial

import polars as pl

from fastscore.errors import DataError

# The decimal digits of each integer type's largest value.
_DIGITS: dict[object, int] = {
    **dict.fromkeys((pl.Int8, pl.UInt8), 3),
    **dict.fromkeys((pl.Int16, pl.UInt16), 5),
    **dict.fromkeys((pl.Int32, pl.UInt32), 10),
    **{pl.Int64: 19, pl.UInt64: 20, pl.Int128: 39, pl.UInt128: 39},
}
_MAX_DIGITS = 38
# A float does not hold every integer, a decimal every one of a smaller scale, nor nanoseconds every date.
_MAY_LOSE = (pl.Float64, pl.Decimal, pl.Datetime, pl.List)
_TIME_UNITS = ("ms", "us", "ns")


def widen(schemas: Mapping[str, Mapping[str, pl.DataType]]) -> pl.Schema:
    """Every column of each file's schema, in order of appearance, in a type that suits them all."""
    wide: dict[str, pl.DataType] = {}
    for place, schema in schemas.items():
        for name, dtype in schema.items():
            common = _common(wide.setdefault(name, dtype), dtype)
            if common is None:
                rival = next(at for at, other in schemas.items() if other.get(name, pl.Null) != pl.Null)
                raise DataError(
                    f"The column {name!r} is {schemas[rival][name]} in {rival} and {dtype} in {place}, and no type "
                    "holds both. Write it in one type, keep other columns with --keep, or score the files apart."
                )
            wide[name] = common
    return pl.Schema(wide)


def widened(name: str, found: pl.DataType | None, wanted: pl.DataType) -> pl.Expr:
    """A file's column in the type that `widen` chose, or nulls if the file lacks it. No value changes unnoticed."""
    if found is None:
        return pl.lit(None, wanted).alias(name)
    column = pl.selectors.by_name(name).as_expr()
    if found != wanted and not found.is_float() and wanted.base_type() in _MAY_LOSE:
        remedy = "Leave it out with --keep, or score the files apart"
        return column.map_batches(
            partial(_exactly, wanted, "to suit all the files", remedy), wanted, is_elementwise=True
        )
    return column.cast(wanted)


def fitted(name: str, found: pl.DataType | None, wanted: pl.DataType) -> pl.Expr:
    """The same for the type that a table has, which may be narrower."""
    if found is None or wanted in (found, pl.String):
        return widened(name, found, wanted)
    cast = partial(_exactly, wanted, "to fit OUT", "Mend the input, or change the table")
    return pl.selectors.by_name(name).as_expr().map_batches(cast, wanted, is_elementwise=True)


def _exactly(wanted: pl.DataType, why: str, remedy: str, values: pl.Series) -> pl.Series:
    is_date_text = values.dtype == pl.String and wanted == pl.Date
    wide = values.str.to_date("%F", strict=False) if is_date_text else values.cast(wanted, strict=False)
    if values.null_count() < len(values):
        back = wide.cast(values.dtype, strict=False)
        if values.dtype == pl.String and wanted.is_float():  # 1.50 and 1.5 are one number
            back = values.set(wide.is_null(), None)
        for value in values.filter(back.ne_missing(values)).head(1):
            raise DataError(
                f"The column {values.name!r} must be written as {wanted} {why}, but that cannot hold "
                f"its value {value} exactly. {remedy}."
            )
    return wide


def _common(one: pl.DataType, other: pl.DataType) -> pl.DataType | None:
    if one == other or other == pl.Null:
        return one
    match one, other:
        case pl.Null(), _:
            return other
        case pl.String() | pl.Categorical() | pl.Enum(), pl.String() | pl.Categorical() | pl.Enum():
            return pl.String()
        case pl.Datetime(), pl.Datetime() if one.time_zone == other.time_zone:
            return pl.Datetime(max(one.time_unit, other.time_unit, key=_TIME_UNITS.index), one.time_zone)
        case pl.List(), pl.List():
            inner = _common(one.inner, other.inner)  # type: ignore[arg-type]
            return None if inner is None else pl.List(inner)
    return _common_number(one, other) if one.is_numeric() and other.is_numeric() else None


def _common_number(one: pl.DataType, other: pl.DataType) -> pl.DataType:
    exact = [dtype for dtype in (one, other) if not dtype.is_float()]
    whole = max((_whole_digits(dtype) for dtype in exact), default=0)
    scale = max((dtype.scale for dtype in exact if isinstance(dtype, pl.Decimal)), default=0)
    if len(exact) < 2:
        return pl.Float64()
    if one.is_integer() and other.is_integer() and whole <= _DIGITS[pl.Int64]:
        frames = [pl.DataFrame(schema={"x": dtype}) for dtype in exact]
        return pl.concat(frames, how="vertical_relaxed").dtypes[0]
    if one.is_unsigned_integer() and other.is_unsigned_integer():
        return max(exact, key=_whole_digits)
    return pl.Decimal(min(whole + scale, _MAX_DIGITS), scale)


def _whole_digits(dtype: pl.DataType) -> int:
    if isinstance(dtype, pl.Decimal):
        return (dtype.precision or _MAX_DIGITS) - dtype.scale
    return _DIGITS[dtype.base_type()]
