"""The types of a card's single values: numbers, text as typed, expressions, and read-only mappings."""

import math
import re
import typing
from collections.abc import Iterable, Mapping
from datetime import date
from decimal import Decimal
from itertools import chain, pairwise
from numbers import Integral, Real
from typing import Annotated, Any, NoReturn, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from fastscore.card.expressions import parse
from fastscore.card.functions import FUNCTIONS
from fastscore.card.numbers import NUMBER, WHOLE
from fastscore.card.syntax import EXTREMES, Call, Literal, Term, arguments, is_calculation, results, walk
from fastscore.errors import CardError

K = TypeVar("K")
V = TypeVar("V")

_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


class FrozenDict(dict[K, V]):
    """A mapping that cannot change, so that a card's cached hash stays true."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a card cannot be changed; edit card.to_dict() and pass it to Card.from_dict")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


def shown(value: Any) -> str:
    """A value as a message quotes it."""
    if value is None:
        return "nothing"
    if isinstance(value, Mapping | list | tuple):
        return "a mapping" if isinstance(value, Mapping) else "a list"
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def to_number(value: Any) -> int | float:
    if isinstance(value, str):
        value = value.replace("\N{MINUS SIGN}", "-").strip()
        if WHOLE.fullmatch(value):
            return int(value)
        if not NUMBER.fullmatch(value):
            hint = "; write it like 1234.5 or -7" if any(map(str.isdigit, value)) else ""
            raise ValueError(f"expected a number, found {shown(value)}{hint}")
    elif isinstance(value, bool) or not isinstance(value, Real | Decimal):
        raise ValueError(f"expected a number, found {shown(value)}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise ValueError("expected a finite number within the range of Float64")
    return int(value) if isinstance(value, Integral) else number


def _to_whole(value: Any) -> int:
    number = to_number(value)
    if number != int(number):
        raise ValueError(f"expected a whole number, found {number}")
    return int(number)


def to_text(value: Any) -> str:
    if isinstance(value, str):
        if _UNWRITABLE.search(value):
            raise ValueError(f"{shown(value)} holds a NUL or half of a surrogate pair; remove it")
        return str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Real | Decimal | date):
        return str(value)
    raise ValueError(f"expected text, found {shown(value)}")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _parsed(text: str) -> str:
    """Faults that no column's type can mend are found here, where the line is known."""
    try:
        tree = parse(text)
    except CardError as error:
        raise ValueError(str(error)) from None
    for term, _ in walk(tree):
        match term:
            case Call("and" | "or" | "not", args):
                _require_conditions(args)
            case Call("case", args):
                _require_conditions(args[:-1:2])
            case Call(op) if is_calculation(op):
                _require_numbers(arguments(term, "number"), may_be_dates=op in EXTREMES)
    return text


def _true_or_false(text: str) -> str:
    _require_conditions([parse(text)])
    return text


def _require_conditions(terms: Iterable[Term]) -> None:
    for leaf in chain.from_iterable(map(results, terms)):
        match leaf:
            case Call(op) if is_calculation(op):
                raise ValueError("this is a number, not a condition; compare it, as in `a + b > 0`")
            case Call(op) if op in FUNCTIONS:
                raise ValueError("this is text, not a condition; compare it, as in `substr(code, 1, 1) = 'A'`")
            case Literal(value) if value not in (None, 0, 1):
                raise ValueError("this is a constant, not a condition; compare it with a column, as in `x = 'a'`")


def _require_numbers(terms: Iterable[Term], *, may_be_dates: bool) -> None:
    for leaf in chain.from_iterable(map(results, terms)):
        match leaf:
            case Literal(date()) if not may_be_dates:
                raise ValueError("a date stands in a calculation; use days_between(a, b), year(a) or the like")
            case Call(op) if op in FUNCTIONS and not is_calculation(op):
                raise ValueError(f"`{op}` gives text, which cannot stand in a calculation; list its values as levels")
            case Literal(str(text)) if not NUMBER.fullmatch(text) and text.lower() not in ("true", "false"):
                raise ValueError(
                    f'the text {shown(text)} stands in a calculation; put a column\'s name in "double quotes"'
                )


def _to_list(value: Any) -> list[Any]:
    # A set has no order, and order decides a card's meaning.
    if isinstance(value, str | bytes | Mapping | set | frozenset) or not isinstance(value, Iterable):
        raise ValueError(f"expected a list in square brackets, found {shown(value)}")
    return list(value)


def _rising(cuts: tuple[float, ...]) -> tuple[float, ...]:
    for low, high in pairwise(cuts):
        if low >= high:
            raise ValueError(f"cuts must rise, but {high} follows {low}")
    return cuts


def _distinct_keys(value: Any) -> Any:
    """Python's 1 and "1" are two keys but one name, and the later must not silently win."""
    if isinstance(value, Mapping):
        if (twice := first_repeat(map(to_text, value))) is not None:
            raise ValueError(f"the key {twice!r} is repeated")
        return dict(value)
    raise ValueError(f"expected a mapping of 'key: value' pairs, found {shown(value)}")


def first_repeat(names: Iterable[str]) -> str | None:
    seen = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


def _filled(values: Any) -> Any:
    if not values:
        raise ValueError("must not be empty")
    return values


Number = Annotated[int | float, PlainValidator(to_number, json_schema_input_type=float)]
Whole = Annotated[int, BeforeValidator(_to_whole)]
Text = Annotated[str, PlainValidator(to_text, json_schema_input_type=str | float | bool)]
Name = Annotated[Text, AfterValidator(_not_blank)]
Expression = Annotated[Name, AfterValidator(_parsed)]
Condition = Annotated[Expression, AfterValidator(_true_or_false)]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Closed = Annotated[
    typing.Literal["left", "right"], AnyCase, Field(description="left makes bins [a, b); right makes them (a, b].")
]
Many = Annotated[tuple[V, ...], BeforeValidator(_to_list)]
Some = Annotated[Many[V], AfterValidator(_filled)]
Pairs = Annotated[dict[K, V], BeforeValidator(_distinct_keys), AfterValidator(FrozenDict)]
FilledPairs = Annotated[Pairs[K, V], AfterValidator(_filled)]
Cuts = Annotated[Many[Number], AfterValidator(_rising)]
