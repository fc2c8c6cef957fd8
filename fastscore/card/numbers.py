"""How a number or a date is spelt, in a card and in text matched to one. SQL engines read these patterns too."""

import re
from datetime import date, datetime
from decimal import Decimal

UNSIGNED = "(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][+-]?[0-9]+)?"
NUMBER = re.compile(f"[+-]?{UNSIGNED}")
WHOLE = re.compile("[+-]?[0-9]{1,308}")
PLAIN = re.compile("-?(0|[1-9][0-9]*)([.]0+|[.][0-9]*[1-9])?")  # as a program prints it, so hardly a code like 007
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?")

_EXPONENT_DIGITS = 3  # a longer one would make an exact fraction of millions of digits


def decimal_of(text: str) -> Decimal | None:
    exponent = text.lower().partition("e")[2].lstrip("+-")
    return Decimal(text) if NUMBER.fullmatch(text) and len(exponent) <= _EXPONENT_DIGITS else None


def date_of(text: str) -> date | None:
    """A date, or a datetime if the text has a time."""
    try:
        found = _DATE.fullmatch(text)
        return None if found is None else (datetime if found[1] else date).fromisoformat(text)
    except ValueError:
        return None
