"""A PMML Scorecard -> a card."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from fastscore.card import Card
from fastscore.card.expressions import columns_of
from fastscore.errors import CardError, UsageError
from fastscore.exchange.pmml.predicates import joined
from fastscore.exchange.pmml.reading.characteristics import Characteristic
from fastscore.exchange.pmml.reading.elements import is_true, number, read_xml, required, unsupported
from fastscore.exchange.pmml.reading.fields import Field
from fastscore.exchange.pmml.reading.scope import Scope

_PREAMBLE = ("Header", "MiningBuildTask", "DataDictionary", "TransformationDictionary")
_NEUTRAL_TARGET = {"rescaleFactor": 1, "rescaleConstant": 0, "min": None, "max": None, "castInteger": None}


def from_pmml(path: str | Path, *, skip: Collection[str] = ()) -> Card:
    """Read a PMML Scorecard as a card with the same scores.

    Args:
        path: The file.
        skip: Computed output fields, or "reasons", to leave out.

    Returns:
        The card. Whatever a card cannot keep is refused by name.

    Example:
        fs.from_pmml("model.pmml")
    """
    if str(path).lstrip().startswith("<"):
        raise UsageError("from_pmml takes the path of a file, not its text; save the text first")
    with _within(f"Cannot import {path}"):
        try:
            root = read_xml(Path(path))
            model = _scorecard(root)
            name = re.sub(r"[^\w-]+", "_", model.get("modelName") or Path(path).stem)
            header = root.find("Header[@description]")
            about = {} if header is None else {"description": header.get("description")}
            return Card.from_dict({"version": 1, "name": name} | about | _rules(root, model, skip))
        except RecursionError:
            raise CardError("its predicates or formulas are nested too deeply; flatten them") from None


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except CardError as error:
        raise CardError(f"{place}: {error}") from error


def _scorecard(root: Element) -> Element:
    models = [part for part in root if part.tag not in _PREAMBLE] if root.tag == "PMML" else [root]
    if [model.tag for model in models] != ["Scorecard"]:
        found = ", ".join(f"<{model.tag}>" for model in models[:5]) or "no model"
        raise CardError(f"it holds {found}; give a PMML file with exactly one <Scorecard>")
    if not is_true(models[0].get("isScorable", "true")):
        raise CardError('its author marked it isScorable="false"; ask for the model that is meant for scoring')
    for target in models[0].iterfind("Targets/Target"):
        for key, neutral in _NEUTRAL_TARGET.items():
            if key in target.attrib and (neutral is None or number(target.attrib[key]) != neutral):
                raise unsupported(f"the {key} of <Target>")
    return models[0]


def _rules(root: Element, model: Element, skip: Collection[str]) -> dict[str, Any]:
    _refuse_computed_outputs(model, skip)
    reasons = "reasons" not in skip and is_true(model.get("useReasonCodes", "true"))
    reasons &= model.find("Characteristics//*[@reasonCode]") is not None
    scope = Scope(root, model)
    read: dict[str, tuple[Characteristic, dict[str, Any]]] = {}
    for place, element in enumerate(model.iterfind("Characteristics/Characteristic"), 1):
        name = _unused(element.get("name") or f"item_{place}", read)
        with _within(f"characteristic {name!r}"):
            characteristic = Characteristic(name, element, scope, reasons=reasons)
            read[name] = characteristic, _baseline(element, model) if reasons else {}

    divisions = list(dict.fromkeys(scope.divisions))
    readers = Counter(column for characteristic, _ in read.values() for column in characteristic.columns)
    readers.update(column for text in divisions for column in columns_of(text))
    items: dict[str, Any] = {}
    limits: dict[str, dict[str, Any]] = {}  # of the columns whose checks a plain item has taken over
    for name, (characteristic, baseline) in read.items():
        alone = all(field in scope.inputs and readers[field] == 1 for field in characteristic.fields)
        with _within(f"characteristic {name!r}"):
            plain = characteristic.plain(alone=alone)
            items[name] = (plain.item if plain else characteristic.general()) | baseline
        if plain and alone:
            limits[plain.item["column"]] = plain.limits

    inputs = []
    for field in scope.inputs.values():
        if field.name not in limits:
            limits[field.name] = (field.limits or {}) if readers[field.name] else {}
            if field.needed or (field.domain and not limits[field.name]):
                items[_unused(f"{field.name}_valid", items)] = _field_check(field)
                readers[field.name] += 1
        keys = limits[field.name] | ({"missing_values": list(field.missing_codes)} if field.missing_codes else {})
        if keys and readers[field.name]:
            inputs.append({"columns": [field.name]} | keys)
    for text in divisions:
        items[_unused("divisor_valid", items)] = _check(text)

    rules = {"inputs": inputs, "items": items, "intercept": number(model.get("initialScore", "0"))}
    return (
        rules | {"match": "loose" if scope.is_loose else "exact"} | ({"reasons": _direction(model)} if reasons else {})
    )


def _refuse_computed_outputs(model: Element, skip: Collection[str]) -> None:
    computed = [
        required(output, "name")
        for output in model.iterfind("Output/OutputField")
        if output.get("feature", "predictedValue") not in ("predictedValue", "reasonCode")
        and is_true(output.get("isFinalResult", "true"))
    ]
    if lost := ",".join(name for name in computed if name not in skip):
        raise CardError(f"a card cannot keep computed output fields; to go without them, add --skip {lost}")


def _baseline(element: Element, model: Element) -> dict[str, Any]:
    baseline = element.get("baselineScore", model.get("baselineScore"))
    if baseline is None:
        raise CardError("its reasons need a baselineScore; add one, or --skip reasons")
    return {"baseline": number(baseline)}


def _direction(model: Element) -> str:
    algorithm = model.get("reasonCodeAlgorithm", "pointsBelow")
    if algorithm not in ("pointsBelow", "pointsAbove"):
        raise CardError(f"a card cannot keep the reasonCodeAlgorithm {algorithm}; add --skip reasons")
    return algorithm.removeprefix("points").lower()


def _field_check(field: Field) -> dict[str, Any]:
    valid = field.holds(joined("and", list(field.domain))) if field.domain else f"{field.expression} is not null"
    return _check(valid) | ({} if field.needed else {"missing_points": 0})


def _check(valid: str) -> dict[str, Any]:
    """An item that earns nothing, and leaves the row unscored where the model would refuse it."""
    return {"cases": [{"when": valid, "points": 0}]}


def _unused(name: str, taken: dict[str, Any]) -> str:
    return name if name not in taken else _unused(f"{name}_{len(taken) + 1}", taken)
