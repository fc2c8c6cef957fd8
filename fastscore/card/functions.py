"""The functions that an expression may call. To add one, add a row here, and a line to each back end's `_FUNCTIONS`.

Each is null where an argument is. `coalesce` is not, so it is a form of choice, like `case`.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeVar

from fastscore.errors import UsageError

Translation = TypeVar("Translation")


Kind = Literal["number", "text", "date", "count"]  # a count is a whole constant


class Function(NamedTuple):
    """A number that is not finite makes the item invalid."""

    parameters: Mapping[str, Kind]
    gives: Kind = "number"
    optional: int = 0  # of the last parameters
    repeats: bool = False  # the last parameter

    def takes(self, count: int) -> bool:
        return count >= len(self.parameters) - self.optional and (self.repeats or count <= len(self.parameters))

    def kinds(self, count: int) -> list[Kind]:
        listed = list(self.parameters.values())
        return (listed + listed[-1:] * count)[:count]


FUNCTIONS = {
    **dict.fromkeys(("abs", "floor", "sqrt", "ln"), Function({"x": "number"})),
    **dict.fromkeys(("least", "greatest"), Function({"x": "number", "y": "number"}, repeats=True)),
    "length": Function({"text": "text"}),
    "substr": Function({"text": "text", "start": "count", "length": "count"}, gives="text", optional=1),
    **dict.fromkeys(("year", "month"), Function({"date": "date"})),
    **dict.fromkeys(("days_between", "months_between", "years_between"), Function({"from": "date", "to": "date"})),
}


def translation(table: Mapping[str, Translation], function: str, back_end: str) -> Translation:
    if function not in table:
        raise UsageError(f"{back_end} has no translation of the function {function}; write the card without it")
    return table[function]
