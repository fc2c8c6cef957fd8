"""Columns of dates and times, which a file of text would otherwise give as a level for each day."""

import polars as pl

from fastscore.sources.text.numbers import Numbers

_DAY = r"(?<a>\d{1,4})[-/.](?<b>\d{1,2})[-/.](?<c>\d{1,4})"
_DATE = f"^{_DAY}" r"(?:[ T](?<time>\d{1,2}:\d\d)(?<seconds>:\d\d(?:\.\d+)?)?(?<zone>Z|[-+]\d\d:?\d\d)?)?$"
_NAMED_MONTHS = ("%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%d-%b-%y", "%b %d, %Y", "%d %B %Y", "%B %d, %Y")
_ORDERS = {"ymd": "abc", "dmy": "cba", "mdy": "cab"}  # where the year, the month and the day stand


def as_dates(cells: pl.Series, lines: pl.Series, numbers: Numbers) -> pl.Series | None:
    """None unless every cell is a date, in one order."""
    first = cells.drop_nulls().head(1)
    if not first.str.contains(_DATE).all():
        spelt = first.str.contains(r"\d.*[A-Za-z]{3}.*\d|^[A-Za-z]{3}.*\d, \d{4}$").all()
        readings = (cells.str.to_date(form, strict=False) for form in _NAMED_MONTHS if spelt)
        return next((dates for dates in readings if dates.null_count() == cells.null_count()), None)
    parts = cells.str.extract_groups(_DATE).struct.unnest()
    found = {order: _in_order(parts, places, has_slashes="/" in first[0]) for order, places in _ORDERS.items()}
    fitting = {order: dates for order, dates in found.items() if dates.null_count() == cells.null_count()}
    if (given := numbers.notation.date_order) in fitting:
        return fitting[str(given)]
    if len(fitting) > 1 and len(differs := (fitting["dmy"] != fitting["mdy"]).arg_true()):
        raise numbers.notation.grid.error(
            lines[differs[0]],
            f"the date {cells[differs[0]]!r} in column {numbers.name!r} may have its day or its month first; "
            "say which with --date-order dmy or --date-order mdy",
        )
    return next(iter(fitting.values()), None)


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
