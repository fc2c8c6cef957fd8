"""The errors that users meet. Each message names the place, the cause and the remedy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar

from fastscore.flags import with_keywords


class FastscoreError(Exception):
    """Any failure that fastscore can explain."""

    exit_status = 1
    names_flags: ClassVar[bool] = False
    """Messages are written with the command line's flags, which Python's users get as keywords."""

    def __str__(self) -> str:
        """Without the query that Polars appends to an error which was raised within it."""
        message = super().__str__().partition("\n\nThis error occurred in the following expression")[0]
        return message if FastscoreError.names_flags else with_keywords(message)


class DataError(FastscoreError):
    """The data cannot be read, scored or written."""


class ColumnError(DataError):
    """A column does not suit the card. The plan that finds this knows no file: `naming_file` adds it."""


class NoPredictorError(DataError):
    """A fit found nothing to put in a card."""


class UsageError(FastscoreError):
    """The call is wrong."""

    exit_status = 2


class CardError(UsageError):
    """The card is wrong."""


class GateError(FastscoreError):
    """A quality gate stopped the job."""

    exit_status = 3


@contextmanager
def naming_file(place: str) -> Iterator[None]:
    try:
        yield
    except ColumnError as error:
        raise DataError(f"{place}: {error}") from None


def listed(things: Sequence[str], most: int = 3, separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    shown = separator.join(things[:most])
    if len(things) <= most:
        return shown
    return f"{shown}{separator if separator != ', ' else ' '}and {len(things) - most:,} more"
