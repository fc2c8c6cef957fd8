"""The functions that an expression may call. To add one, add a row here, and a line to each back end's `_FUNCTIONS`.

Each is null where an argument is. `coalesce` is not, so it is a form of choice, like `case`.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeVar

from fastscore.errors import UsageError

Translation = TypeVar("Translation")


class Function(NamedTuple):
    """Gives a number. A result that is not finite makes the item invalid."""

    parameters: Mapping[str, Literal["number", "text"]]


FUNCTIONS = {"abs": Function({"x": "number"})}


def translation(table: Mapping[str, Translation], function: str, back_end: str) -> Translation:
    if function not in table:
        raise UsageError(f"{back_end} has no translation of the function {function}; write the card without it")
    return table[function]
