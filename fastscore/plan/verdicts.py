"""What follows from the score: its band and its prediction."""

from collections.abc import Callable, Sequence

from fastscore.card import Card
from fastscore.card.expressions import columns_of
from fastscore.card.model import CutBands
from fastscore.errors import ColumnError, DataError
from fastscore.plan.build import FALSE, applied, calculate, case, cast, is_null, null_where, real
from fastscore.plan.constants import steps
from fastscore.plan.nodes import FLOAT, TEXT, Const, Node
from fastscore.plan.terms import Translator
from fastscore.plan.values import Columns, Reading


class _Results:
    """The names in a band's condition: the card's own results, and else its columns."""

    def __init__(self, columns: Columns, result: Callable[[str], Node]) -> None:
        self._columns, self._result, self._is_result = columns, result, columns.card.is_result
        self.term, self.date_part, self.spellings = columns.term, columns.date_part, columns.spellings
        self.has_codes = columns.has_codes

    def is_text(self, name: str) -> bool:
        return not self._is_result(name) and self._columns.is_text(name)

    def is_date(self, name: str) -> bool:
        return not self._is_result(name) and self._columns.is_date(name)

    def is_usable(self, name: str) -> bool:
        return self._is_result(name) or self._columns.is_usable(name)

    def column(self, name: str) -> Node:
        return self._result(name) if self._is_result(name) else self._columns.column(name)

    def read(self, name: str, as_number: bool) -> Reading:
        if not self._is_result(name):
            return self._columns.read(name, as_number)
        value = self._result(name)
        return Reading(name, value.type, value, is_null(value), FALSE, null_where_missing=True)


def band_fault(card: Card, columns: Columns) -> Node:
    """Whether a column that a band reads is invalid. That spoils the row, so that a gate counts it."""
    reading_columns = [test for test in card.band_tests if not all(map(card.is_result, columns_of(test)))]
    return _tests(reading_columns, columns, lambda _: real(0))[1]


def plan_band(card: Card, columns: Columns, score: Node, result: Callable[[str], Node]) -> Node | None:
    bands = card.bands
    if bands is None:
        return None
    if isinstance(bands, CutBands):
        return null_where(is_null(score), steps(score, bands.cuts, bands.closed, bands.labels, TEXT))
    (tests, invalid), nothing = _tests(card.band_tests, columns, result), Const(TEXT, None)
    branches = [(is_null(score), nothing), (invalid, nothing)]
    for band, test in zip(bands.cases, tests, strict=True):
        branches += [(test, Const(TEXT, band.label)), (is_null(test), nothing)]
    return case(branches, Const(TEXT, bands.other_label))


def _tests(expressions: Sequence[str], columns: Columns, result: Callable[[str], Node]) -> tuple[list[Node], Node]:
    translator = Translator(_Results(columns, result))
    try:
        return list(map(translator.test, expressions)), translator.invalid
    except DataError as error:
        raise ColumnError(f"bands: {error}") from None


def plan_prediction(card: Card, score: Node) -> Node | None:
    line = card.prediction
    if line is None:
        return None
    z = calculate(real(line.intercept), "+", calculate(real(line.slope), "*", cast(score, FLOAT)))
    if line.link == "identity":
        return z
    return calculate(real(1), "/", calculate(real(1), "+", applied("exp", calculate(real(0), "-", z))))
