"""Turning a column's cells into what a card expects, batch by batch."""

import math
import re
from collections.abc import Collection

import polars as pl

from fastscore.card.needs import Need
from fastscore.card.numbers import PLAIN, WHOLE
from fastscore.sources.text.dates import DateReader
from fastscore.sources.text.garbled import refuse_garbled_levels
from fastscore.sources.text.numbers import EXACT, LEADING_ZERO, Numbers
from fastscore.sources.text.spelling import TRUTHS, fold, present, tidy, unambiguous


def reader_for(need: Need, sample: pl.Series, numbers: Numbers, missing: Collection[str]) -> "Reader":
    if need.date:
        return DateReader(sample, numbers, missing)
    if need.spelt or not need.number or not all(PLAIN.fullmatch(text) for text in need.texts):
        return TextReader(need, numbers, missing)
    cells = [text for cell in sample.to_list() if cell and (text := cell.strip()) and text not in missing]
    if not all(map(WHOLE.fullmatch, cells)):
        numbers.settle_by(cells)  # so that even the first block is parsed straight to numbers
    elif EXACT < max(map(abs, map(int, cells)), default=0) < 2**63:
        return LongReader(numbers, missing)
    return NumberReader(numbers, missing)


class NumberReader:
    """Text that is no number becomes infinity, which every card finds invalid."""

    dtype: type[pl.DataType] = pl.Float64

    def __init__(self, numbers: Numbers, missing: Collection[str]) -> None:
        self.numbers, self.missing = numbers, missing
        self.parses = "NA" in missing and not any(re.search("[0-9]", text) for text in missing)

    @property
    def parse_as(self) -> type[pl.DataType]:
        """The type in which Polars, if it can parse a cell at all, reads it as this class would."""
        if not self.parses or self.numbers.mark == ",":
            return pl.String
        return pl.Float64 if self.numbers.mark else pl.Int64

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        if cells.dtype != pl.String:
            return cells.cast(pl.Float64)
        parsed = self.numbers.simple(cells) if self.parses else cells.clear(len(cells))
        odd = (parsed.is_null() & cells.is_not_null()).arg_true()
        values = parsed.cast(pl.Float64)
        return values.scatter(odd, self._read_odd(cells.gather(odd), lines.gather(odd))) if len(odd) else values

    def _read_odd(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        cells = present(cells, self.missing)
        self.numbers.ask_about_percent(cells, lines)
        truths = cells.str.to_lowercase().replace_strict(TRUTHS, default=None, return_dtype=pl.String)
        values = self.numbers.plain(cells, lines).fill_null(truths).cast(pl.Float64)
        return values.set(values.is_null() & cells.is_not_null(), math.inf)


class LongReader:
    """For a column that starts with whole numbers too long for Float64, so that they are compared exactly."""

    dtype: type[pl.DataType] = pl.Int64
    parse_as: type[pl.DataType] = pl.String

    def __init__(self, numbers: Numbers, missing: Collection[str]) -> None:
        self.numbers, self.missing = numbers, missing

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        cells = present(cells, self.missing)
        return self.numbers.complete(cells.cast(pl.Int64, strict=False), cells, lines, "long whole numbers")


class TextReader:
    """A cell that is one of the card's texts in another spelling takes the card's. Each spelling is judged once."""

    dtype: type[pl.DataType] = pl.String
    parse_as: type[pl.DataType] = pl.String

    def __init__(self, need: Need, numbers: Numbers, missing: Collection[str]) -> None:
        self.need, self.numbers, self.missing = need, numbers, {"", *missing}
        self.listed = pl.Series([*need.texts, None], dtype=pl.String).hash().implode()
        self.by_form = unambiguous((tidy(text), text) for text in need.texts)
        self.by_fold = unambiguous((fold(text), text) for text in need.texts)
        # 007 and 1.10 are codes: no other spelling of their values matches them.
        values = ((TRUTHS.get(fold(text), text), text) for text in need.texts)
        self.by_value = unambiguous((_shortest(v), text) for v, text in values if PLAIN.fullmatch(v))
        self.as_number = need.number or not need.texts

    def read(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        unlisted = ~cells.hash().is_in(self.listed)  # half the cost of comparing the texts, which the card still does
        if not unlisted.any():
            return cells
        odd = (
            pl.DataFrame({"cell": cells, "line": lines})
            .filter(unlisted)
            .unique("cell", maintain_order=True, keep="first")
        )
        numbers: list[str | None] = [None] * odd.height
        if self.as_number or self.by_value:
            texts = odd["cell"].str.strip_chars()
            if self.need.number:
                self.numbers.ask_about_percent(texts, odd["line"])
            else:
                texts = texts.set(texts.str.contains(LEADING_ZERO), None)
            numbers = self.numbers.plain(texts, odd["line"]).to_list()
        spellings = ((cell, self._respell(cell, number)) for cell, number in zip(odd["cell"], numbers, strict=True))
        changes = {cell: new for cell, new in spellings if new != cell}
        respelled = [cell for cell, new in changes.items() if new in self.need.texts]
        refuse_garbled_levels(self.numbers.notation.grid, odd.filter(~pl.col("cell").is_in(respelled)), self.need.texts)
        return cells.replace(changes) if changes else cells

    def _respell(self, cell: str, number: str | None) -> str | None:
        text = tidy(cell)
        listed = self.by_fold.get(fold(text), self.by_form.get(text) if cell == cell.strip() else None)
        if listed is not None:
            return cell if self.need.verbatim else listed
        if text in self.missing:
            return None
        value = _shortest(number) if number else TRUTHS.get(fold(text))
        if value is None or self.need.spelt:
            return cell
        return self.by_value.get(value, value if self.as_number else cell)


Reader = DateReader | NumberReader | LongReader | TextReader


def _shortest(number: str) -> str:
    """One spelling for each value. Whole numbers skip floating point, which would merge long ones."""
    if re.fullmatch(r"-?[1-9][0-9]*", number):
        return number
    return repr(float(number) + 0.0).removesuffix(".0")
