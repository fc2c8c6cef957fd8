"""The faults that lie between a card's sections."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from pydantic import TypeAdapter

from fastscore.card.base import MAX_FAULTS_SHOWN, Fault, suggestion
from fastscore.card.fields import Condition
from fastscore.card.items import Item, LinearItem, columns_in, to_item
from fastscore.card.sections import Bands, CaseBands, Input, Total, to_bands

T = TypeVar("T")


def faults(
    items: Mapping[str, Item | None],
    inputs: Mapping[int, Input | None],
    total: Total | None,
    bands: Bands | None,
    applies: str | None,
) -> Iterator[Fault]:
    """A section that is None has faults of its own, and nothing is concluded from it."""
    tests = [*(case.when for case in (bands.cases if isinstance(bands, CaseBands) else ())), *filter(None, [applies])]
    yield from _input_faults(items, inputs, columns_in(*tests))
    if all(inputs.values()):
        ranged = {
            name for rule in inputs.values() if rule and None not in (rule.low, rule.high) for name in rule.columns
        }
        for name, item in items.items():
            if isinstance(item, LinearItem) and item.reverse and (column := item.column or name) not in ranged:
                yield Fault(("items", name, "reverse"), f"needs the min and max of {column!r}; add them under 'inputs'")
    if total and total.min_items:
        if total.min_items > len(items):
            yield Fault(("total", "min_items"), f"is above the number of items, {len(items)}")
        elif total.method == "sum" and total.min_items < len(items):
            yield Fault(("total", "min_items"), "a sum needs every item; use method mean or prorated to allow gaps")
    if isinstance(bands, CaseBands):
        known = {f"points_{name}" for name in items}
        for index, case in enumerate(bands.cases):
            for column in columns_in(case.when):
                if column.startswith("points_") and column not in known:
                    message = f"no item gives {column!r}{_hint(column, known)}"
                    yield Fault(("bands", "cases", index, "when"), message)


def _input_faults(
    items: Mapping[str, Item | None], inputs: Mapping[int, Input | None], tested: Iterable[str]
) -> Iterator[Fault]:
    if not inputs:
        return
    read = {column for name, item in items.items() if item for column in item.columns_read(name)} | set(tested)
    all_known = all(items.values())
    seen = set()
    for index, rule in inputs.items():
        for position, column in enumerate(rule.columns if rule else ()):
            place = ("inputs", index, "columns", position)
            if column in seen:
                yield Fault(place, f"the column {column!r} is listed twice; give each column one entry")
            elif all_known and column not in read:
                yield Fault(place, f"no item reads the column {column!r}{_hint(column, read)}")
            seen.add(column)


def _hint(name: str, known: set[str]) -> str:
    # Thousands of wrong names, each compared with thousands of right ones, would take minutes.
    return suggestion(name, sorted(known)) if len(known) <= MAX_FAULTS_SHOWN else ""


def faults_of_sound_parts(data: Mapping[Any, Any]) -> Iterator[Fault]:
    """The same search in a card that is already known to be faulty, so that one report holds everything."""
    items, inputs = data.get("items"), data.get("inputs", ())
    if isinstance(items, Mapping) and items and isinstance(inputs, list | tuple):
        yield from faults(
            {str(name): _sound(to_item, item) or _stand_in(item) for name, item in items.items()},
            {index: _sound(Input.model_validate, rule) for index, rule in enumerate(inputs)},
            _sound(Total.model_validate, data.get("total")),
            _sound(to_bands, data.get("bands")),
            _sound(TypeAdapter(Condition).validate_python, data.get("applies")),
        )


def _stand_in(data: Any) -> Item | None:
    """A sound item that reads the same columns as a faulty one, where those can be told."""
    if not isinstance(data, Mapping):
        return None
    if "when" in data:
        return _sound(to_item, {"when": data["when"]})
    if isinstance(cases := data.get("cases"), list):
        whens = [case.get("when") if isinstance(case, Mapping) else None for case in cases]
        return _sound(to_item, {"cases": [{"when": when, "points": 0} for when in whens]})
    if "cases" in data or "table" in data or any(suggestion(str(key), _READERS) for key in data if key not in _READERS):
        return None
    return _sound(to_item, {key: data[key] for key in ("column", "value") if key in data})


_READERS = ("when", "cases", "column", "value")


def _sound(validate: Callable[[Any], T], data: Any) -> T | None:
    try:
        return validate(data)
    except ValueError:
        return None
