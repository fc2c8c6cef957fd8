"""Numbers as they are written around the world, and which mark is a column's decimal mark."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import polars as pl

from fastscore.sources.text.grid import LINE, Grid

EXACT = 2**53
"""Float64 holds every whole number up to this one."""
LEADING_ZERO = r"^[-+]?0[0-9]"
_GLIMPSE = 200
_MONEY, _MONEY_WITH_A_POINT = "[$€£¥₹]", "$£¥₹"
_PLAIN_FRACTION = re.compile(r"^-?[0-9]+[.,]([0-9]{1,2}|[0-9]{4,})$", re.MULTILINE)  # which groups no thousands


def _number(mark: str) -> str:
    groups = f"[{'.' if mark == ',' else ','} '\u2019]"
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{groups}[0-9]{{3}})+|[1-9][0-9]?(?:{groups}[0-9]{{2}})+{groups}[0-9]{{3}})"
    return rf"^[-+]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?$"


NUMBER = {mark: _number(mark) for mark in ".,"}


def _cleaned(cells: pl.Series) -> pl.Series:
    """With ordinary digits, spaces and minus signs. NFKC would also make 102 of 10², so it is not used."""
    plain = {chr(0xFF00 + ord(c) - 0x20): c for c in "0123456789+-.,"} | {"\u2212": "-"}
    return cells.str.replace_many(plain | dict.fromkeys("\xa0\u202f\u2009", " ")).str.strip_chars()


def _bare(cells: pl.Series) -> pl.Series:
    """Cleaned cells without a sign of money or of per cent."""
    return cells.str.replace(f"^([-+]?) ?{_MONEY} ?", "${1}").str.replace(f" ?(?:{_MONEY}|%)$", "")


def _readable(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Where a cell is a number with a decimal point, and where it is one with a decimal comma."""
    return cells.str.contains(NUMBER["."]), cells.str.contains(NUMBER[","])


def is_number(cells: pl.Series) -> pl.Series:
    point, comma = _readable(_bare(_cleaned(cells)))
    return point | comma


def _shown(point: pl.Series, comma: pl.Series) -> set[str]:
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


@dataclass
class Notation:
    """What a whole table says about its numbers."""

    grid: Grid
    decimal: str | None
    percent: str | None = None
    date_order: str | None = None
    marks_of_peers: Callable[[], Iterable[str | None]] = tuple

    @cached_property
    def shown(self) -> str | None:
        return self.shown_without(LINE)

    @cached_property
    def peers_show_commas(self) -> bool:
        return "," in self.marks_of_peers()

    def shown_without(self, position: str) -> str | None:
        """The decimal mark of the columns that hold only numbers, if they agree. Typed ones outrank stored ones."""
        typed: set[str] = set()
        stored: set[str] = set()
        for cells in self.grid.sample.drop({LINE, position}).select(pl.col(pl.String)):
            cleaned = _cleaned(cells)
            point, comma = _readable(cleaned.filter(cleaned.str.contains("[0-9]")))
            if (point | comma).all():
                (stored if cells.name in self.grid.stored else typed).update(_shown(point, comma))
        marks = typed or stored
        return marks.pop() if len(marks) == 1 else None


class Numbers:
    """One column's numbers. The first batch that has a point or a comma in one settles its mark."""

    def __init__(self, name: str, position: str, notation: Notation) -> None:
        self.name, self.notation, self.mark = name, notation, notation.decimal
        self.position, self._currency = position, ""
        self._stored = position in notation.grid.stored
        self._assumed = False  # the mark was taken for want of a cell that shows it

    def plain(self, cells: pl.Series, lines: pl.Series) -> pl.Series:
        """Each number as a program writes it; null for other text."""
        signed = _cleaned(cells)
        cells, is_percent = _bare(signed), signed.str.ends_with("%")
        self._note_currency(signed.str.extract(f"({_MONEY})").set(~is_number(cells).fill_null(False), None), lines)
        cells = cells if self.notation.percent else cells.set(is_percent.fill_null(False), None)
        self.mark = self.mark or self._settle(cells, lines)
        mark = self.mark or "."
        if self._assumed and len(late := (is_number(cells) & ~cells.str.contains(NUMBER[mark])).arg_true()):
            raise self.notation.grid.error(
                lines[late[0]],
                f"{cells[late[0]]!r} in column {self.name!r} shows another decimal mark than the rows above it were "
                "read with; say which it is with --decimal . or --decimal ,",
            )
        digits = cells.str.replace_all(f"[^-+0-9eE{mark}]", "").str.replace(",", ".", literal=True)
        if self.notation.percent == "fraction":
            digits = (digits + "e-2").zip_with(
                is_percent & ~digits.str.contains("[eE]"), digits.set(is_percent.fill_null(False), None)
            )
        return pl.select(pl.when(cells.str.contains(NUMBER[mark])).then(digits)).to_series()

    def ask_about_percent(self, cells: pl.Series, lines: pl.Series) -> None:
        """A lone one is just a cell that is no number."""
        if not self.notation.percent and len(found := (cells.str.ends_with("%") & is_number(cells)).arg_true()) > 1:
            raise self.notation.grid.error(
                lines[found[0]],
                f"column {self.name!r} holds percentages, such as {cells[found[0]]!r}; say whether 19% is 19 "
                "with --percent whole, or 0.19 with --percent fraction",
            )

    def _note_currency(self, signs: pl.Series, lines: pl.Series) -> None:
        self._currency = self._currency or next(iter(signs.drop_nulls()), "")
        for at in (signs != self._currency).arg_true().head(1):
            raise self.notation.grid.error(
                lines[at],
                f"column {self.name!r} has amounts in both {self._currency} and {signs[at]}; convert them to one",
            )

    def simple(self, cells: pl.Series) -> pl.Series:
        """The numbers that have no more than a sign, digits and the settled mark, at a tenth of the cost of `plain`."""
        if self.mark == ",":
            cells = cells.set(cells.str.contains(".", literal=True), None).str.replace(",", ".", literal=True)
        return cells.cast(pl.Float64 if self.mark else pl.Int64, strict=False)

    def settle_by(self, cells: Iterable[str]) -> None:
        """Take the mark that the first few cells show beyond doubt, if they hold no other."""
        first = "\n".join(islice(cells, _GLIMPSE))
        if ("." in first) != ("," in first) and _PLAIN_FRACTION.search(first) and not self._stored:
            self.mark = self.mark or ("." if "." in first else ",")

    def complete(self, values: pl.Series, cells: pl.Series, lines: pl.Series, kind: str = "numbers") -> pl.Series:
        """The values, if every cell that holds something gave one."""
        if len(strays := (values.is_null() & cells.is_not_null()).arg_true()):
            raise self.notation.grid.error(
                lines[strays[0]],
                f"column {self.name!r} holds {kind}, but {cells[strays[0]]!r} is not one; "
                "correct it, or name it with --missing if it stands for a missing value",
            )
        return values

    def _settle(self, cells: pl.Series, lines: pl.Series) -> str | None:
        grid = self.notation.grid
        point, comma = _readable(cells)
        either = (point & comma & cells.str.contains("[.,]")).fill_null(False)
        points, commas = int((point & ~comma).sum()), int((comma & ~point).sum())
        with_point = either & cells.str.contains(".", literal=True)
        # In a workbook, 1.234 may be a stored number, whatever the text cells beside it look like.
        conflict = self._stored and commas > points and with_point.any()
        if points != commas and not conflict:
            return "." if points > commas else ","
        if not points and not commas:
            if not either.any():
                return None
            self._assumed = True
            # A column of lists such as 1,2 looks like decimal commas, so those alone do not overrule a point.
            if (
                self._currency
                and self._currency in _MONEY_WITH_A_POINT
                and not (grid.doubtful_point or self.notation.shown == ",")
            ):
                return "."
            if (with_point == either).all() and not grid.doubtful_point:
                if (
                    self._stored
                    or self.notation.shown == "."
                    or not (self.notation.shown or self.notation.peers_show_commas)
                ):
                    return "."
            elif self.notation.shown:
                return self.notation.shown
        at = (either if either.any() else (comma & ~point).fill_null(False)).arg_true()[0]
        raise grid.error(
            lines[at],
            f"{cells[at]!r} in column {self.name!r} is ambiguous, as the rows near it do not show whether the decimal "
            "mark is a point or a comma; say which with --decimal . or --decimal ,",
        )
