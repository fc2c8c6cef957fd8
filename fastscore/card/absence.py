"""The one way to say that the data lacks a column."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from fastscore.errors import listed

_COLUMNS_NAMED = 20


def roots_of(name: str) -> list[str]:
    """The struct columns that `a.b.c` might be a field of, the longest first."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(len(parts) - 1, 0, -1)]


def absence(place: str, present: Collection[str], needed: Iterable[str]) -> str | None:
    """A message on the needed columns that `place` lacks, if it lacks any."""
    needed = list(needed)
    absent = [name for name in needed if name not in present and not any(root in present for root in roots_of(name))]
    if not absent:
        return None
    spare = {str(name).casefold(): name for name in present if name not in needed}

    def with_hint(name: str) -> str:
        close = get_close_matches(name.casefold(), spare, n=1, cutoff=0.75)
        return repr(name) + (f" (did you mean {spare[close[0]]!r}?)" if close else "")

    names = listed([*map(with_hint, absent[:_COLUMNS_NAMED]), *absent[_COLUMNS_NAMED:]], _COLUMNS_NAMED)
    return f"{place} has no column {names}. Correct the name, or supply it with --rename or --constant."
