"""Columns of dates and times, which a file of text would otherwise give as a level for each day."""

from collections.abc import Collection

import polars as pl

from fastscore.sources.text.numbers import Numbers
from fastscore.sources.text.spelling import present

_DAY = r"(?<a>\d{1,4})[-/.](?<b>\d{1,2})[-/.](?<c>\d{1,4})"
_DATE = f"^{_DAY}" r"(?:[ T](?<time>\d{1,2}:\d\d)(?<seconds>:\d\d(?:\.\d+)?)?(?<zone>Z|[-+]\d\d:?\d\d)?)?$"
_STANDARD = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?$"
_SPELT = r"\d.*[A-Za-z]{3}.*\d|^[A-Za-z]{3}.*\d, \d{4}$"
_NAMED_MONTHS = ("%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%d-%b-%y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
_ORDERS = {"ymd": "abc", "dmy": "cba", "mdy": "cab"}  # where the year, the month and the day stand


class DateReader:
    """Dates in the one spelling that a card reads. A cell that is no date stays as it is, and so is invalid."""

    dtype: type[pl.DataType] = pl.String
    parse_as: type[pl.DataType] = pl.String

    def __init__(self, sample: pl.Series, numbers: Numbers, missing: Collection[str]) -> None:
        self.numbers, self.missing, self.sample = numbers, missing, present(sample, missing)

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        odd = (~cells.str.contains(_STANDARD)).arg_true()
        if not len(odd):
            return cells
        texts = present(cells.gather(odd), self.missing)
        # The first rows join in, so that all batches take day and month in one order.
        known = pl.concat([texts, self.sample.filter(~self.sample.str.contains(_STANDARD))])
        places = lines.gather(odd).extend_constant(lines[0], len(known) - len(odd))
        dates = _read(known, places, self.numbers)
        if isinstance(dates.dtype, pl.Datetime):
            dates = dates.dt.replace_time_zone(None)
        return cells.clone().scatter(odd, dates.head(len(odd)).cast(pl.String).fill_null(texts))


def as_dates(cells: pl.Series, lines: pl.Series, numbers: Numbers) -> pl.Series | None:
    """None unless every cell is a date, in one order."""
    if not cells.drop_nulls().head(1).str.contains(f"{_DATE}|{_SPELT}").all():
        return None
    dates = _read(cells, lines, numbers)
    return dates if dates.null_count() == cells.null_count() else None


def _read(cells: pl.Series, lines: pl.Series, numbers: Numbers) -> pl.Series:
    """In the spelling that fits most cells; null where it does not fit."""
    if not (numeric := cells.filter(cells.str.contains(_DATE))).len():
        return min((cells.str.to_date(form, strict=False) for form in _NAMED_MONTHS), key=pl.Series.null_count)
    parts = cells.str.extract_groups(_DATE).struct.unnest()
    given = numbers.notation.date_order
    orders = {order: places for order, places in _ORDERS.items() if given is None or order in ("ymd", given)}
    found = {order: _in_order(parts, places, has_slashes="/" in numeric[0]) for order, places in orders.items()}
    fewest = min(dates.null_count() for dates in found.values())
    fitting = {order: dates for order, dates in found.items() if dates.null_count() == fewest}
    if {"dmy", "mdy"} <= set(fitting) and len(differs := (fitting["dmy"] != fitting["mdy"]).arg_true()):
        raise numbers.notation.grid.error(
            lines[differs[0]],
            f"the date {cells[differs[0]]!r} in column {numbers.name!r} may have its day or its month first; "
            "say which with --date-order dmy or --date-order mdy",
        )
    return next(iter(fitting.values()))


def _in_order(parts: pl.DataFrame, places: str, *, has_slashes: bool) -> pl.Series:
    year, month, day = (parts[place] for place in places)
    is_short = has_slashes and places[0] == "c" and (year.str.len_chars() == 2).all()  # 1.2.10 is a version
    text = (year + "-" + month + "-" + day).set(((year.str.len_chars() != 4) & (not is_short)).fill_null(False), None)
    form = "%y-%m-%d" if is_short else "%Y-%m-%d"
    if parts["time"].null_count() == parts.height:
        return text.str.to_date(form, strict=False)
    text, form = text + " " + parts["time"].fill_null("0:00") + parts["seconds"].fill_null(":00"), f"{form} %H:%M:%S%.f"
    if parts["zone"].null_count() < parts.height:
        text, form = text + parts["zone"], f"{form}%#z"
    return text.str.to_datetime(form, time_unit="us", strict=False)
