"""Text answers that stand for numbers. One look-up tells the number, and whether it is missing or invalid."""

import math
from collections.abc import Collection
from fractions import Fraction

from fastscore.card.model import Input
from fastscore.plan.build import integer_type, is_in, pick
from fastscore.plan.constants import exact, number_of
from fastscore.plan.nodes import FLOAT, Node, Value
from fastscore.plan.spelling import Spellings, folded

_MOST_NUMERALS = 1000


def labelled(text: Node, rules: Input, spellings: Spellings, codes: Collection[str]) -> tuple[Node, Node, Node]:
    """The number, missing and invalid. The text may also spell a label's number, a code or a whole number in range."""
    assert rules.low is not None and rules.high is not None
    low, high = exact(rules.low), exact(rules.high)
    meanings = {label: exact(number) for label, number in rules.labels.items()}
    wholes = map(Fraction, range(math.ceil(low), math.floor(high) + 1)[:_MOST_NUMERALS])
    listed = (number for code in (*codes, *(rules.values or ())) if (number := number_of(code)) is not None)
    numbers = list(dict.fromkeys([*meanings.values(), *wholes, *listed]))
    missing_at, unknown_at = len(numbers), len(numbers) + 1

    place_of = {number: place for place, number in enumerate(numbers)}
    table: dict[Value, Value] = {label: place_of[number] for label, number in meanings.items()}
    spelt = {form: place for number, place in place_of.items() for form in _numerals(number)}
    blank = dict.fromkeys(["", "nan", *(code for code in rules.missing_values if number_of(code) is None)], missing_at)
    taken = set(map(folded, meanings))
    table |= {form: place for form, place in (spelt | blank).items() if folded(form) not in taken} | {None: missing_at}
    position = spellings.lookup(integer_type(unknown_at), text, table, unknown_at)

    def meant(texts: Collection[str]) -> set[Fraction | None]:
        return {meanings.get(each, number_of(each)) for each in texts}

    absent, allowed = meant(rules.missing_values), meant(rules.values) if rules.values else set(numbers)
    missing = [place_of[number] for number in numbers if number in absent]
    invalid = [place_of[n] for n in numbers if n not in absent and not (low <= n <= high and n in allowed)]
    is_whole = all(number.denominator == 1 and abs(number) < 2**62 for number in numbers)
    values = [*map(int if is_whole else float, [*numbers, low, low])]
    type = integer_type(math.ceil(max(map(abs, values)))) if is_whole else FLOAT
    return (
        pick(position, values, type),
        is_in(position, [*missing, missing_at]),
        is_in(position, [*invalid, unknown_at]),
    )


def _numerals(number: Fraction) -> list[str]:
    return [str(number), f"{number}.0"] if number.denominator == 1 else [repr(float(number))]
