"""When two spellings are one name."""

import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache

import polars as pl

MISSING = ("NA", "N/A", "n/a", "#N/A", "null", "NULL", "Null", "NaN", "nan", ".")
TRUTHS = {"true": "1", "false": "0"}
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))


def tidy(text: str) -> str:
    """Without stray spaces or the apostrophe that keeps a spreadsheet from running it, and with accents composed."""
    text = unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


@lru_cache(maxsize=4096)  # the search for the header asks about each cell several times
def fold(text: str) -> str:
    """What is left when letter case, Unicode form, spacing and a full stop after a word are set aside."""
    folded = " ".join(unicodedata.normalize("NFKC", tidy(text)).casefold().split())
    return folded.removesuffix(".") if folded[-2:-1].isalpha() else folded


def present(cells: pl.Series, missing: Collection[str]) -> pl.Series:
    """The cells without stray spaces; null where they are empty or spell a missing value."""
    cells = cells.str.strip_chars()
    return cells.set(cells.is_in(["", *missing]), None)


def unambiguous(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The keys that stand for just one name."""
    names: dict[str, set[str]] = {}
    for key, name in pairs:
        names.setdefault(key, set()).add(name)
    return {key: found.pop() for key, found in names.items() if len(found) == 1}
