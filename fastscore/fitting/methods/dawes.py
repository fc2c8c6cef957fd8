"""Dawes's improper linear model: the user gives each predictor a weight of +1, -1 or 0, and no outcome is used."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fastscore.card.expressions import quote_name, quote_text
from fastscore.card.fields import to_number
from fastscore.errors import DataError, UsageError
from fastscore.fitting.data.predictor import Predictor
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.data.signs import Sign
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.readable import Number, rounded
from fastscore.fitting.scaling import Scale, scaled_item

Bounds = tuple[Number, Number]


def fit(sample: Sample, *, scale: Scale | None = None, ranges: Mapping[str, Sequence[Number]] | None = None) -> Draft:
    """Scale by SD, or by range where `ranges` are declared. A value outside a declared range is invalid."""
    if not sample.signs:
        raise UsageError("dawes takes its weights from --signs, like sex=female,-age,+income")
    bounds = {name: _checked(name, ends, sample.signs) for name, ends in (ranges or {}).items()}
    by = scale or ("range" if bounds or not sample.rows else "sd")
    if by not in ("sd", "range"):
        raise UsageError(f"--scale is {by!r}; it must be sd or range")
    if by == "sd" and (bounds or not sample.rows):
        raise UsageError("--scale sd needs data and takes no --ranges; use --scale range")

    def measured(predictor: Predictor) -> tuple[Entry, Entry]:
        if predictor.name in bounds:
            _require_within(predictor, bounds[predictor.name])
        return scaled_item(sample, predictor, by, bounds.get(predictor.name))

    if sample.rows:
        draft = Draft.of(sample.only(sample.signs, "not named in --signs").each(measured))
    else:
        draft = Draft.of({name: _declared(name, sample.signs[name], bounds.get(name)) for name in sample.names})
    inputs = [
        {"columns": [name], "min": low, "max": high} for name, (low, high) in bounds.items() if name in draft.items
    ]
    return replace(draft, keys={"inputs": inputs}, settings={"scale": by})


def _checked(name: str, ends: Sequence[Number], signs: Mapping[str, Sign]) -> Bounds:
    if name not in signs or signs[name].levels:
        raise UsageError(f"--ranges names {name!r}, which needs a sign like +{name} or -{name} in --signs")
    if len(ends) != 2 or not -math.inf < ends[0] < ends[1] < math.inf:
        raise UsageError(f"the range of {name!r} must be its lowest and highest value, like --ranges {name}=0,10")
    return to_number(ends[0]), to_number(ends[1])


def _require_within(predictor: Predictor, bounds: Bounds) -> None:
    name = predictor.name
    if predictor.order or not predictor.numeric:
        raise UsageError(f"--ranges names {name!r}, which holds levels and not numbers")
    whole = replace(predictor, values=predictor.whole)
    if outside := np.count_nonzero(whole.where("<", bounds[0]) | whole.where(">", bounds[1])):
        raise DataError(
            f"{outside} values of {name!r} lie outside its declared range, {bounds[0]} to {bounds[1]}; "
            "widen --ranges, or list codes with --special"
        )


def _declared(name: str, sign: Sign, bounds: Bounds | None) -> tuple[Entry, Entry]:
    if sign.levels:
        test = (
            f"= {quote_text(sign.levels[0])}"
            if len(sign.levels) == 1
            else f"in ({', '.join(map(quote_text, sign.levels))})"
        )
        item: Entry = {"when": f"{quote_name(name)} {test}"}
    elif bounds:
        item = {"center": bounds[0], "scale": rounded(bounds[1] - bounds[0], 12)}
    else:
        raise UsageError(f"without data, {name!r} needs a declared range, like --ranges {name}=0,10")
    return item | {"weight": sign.direction}, {"note": "declared"}
