"""A plan as a PMML 4.4 Scorecard: a Characteristic for each item, and an Attribute for each bin."""

import sys
from collections.abc import Iterator
from xml.etree.ElementTree import Element, indent, tostring

import polars as pl

from fastscore.card import Card
from fastscore.errors import UsageError
from fastscore.exchange.branches import flat
from fastscore.exchange.pmml.predicates import definite
from fastscore.exchange.pmml.writing.markup import element, predicate_element
from fastscore.exchange.pmml.writing.translate import Translator
from fastscore.plan import ItemPlan, Plan, plan_card
from fastscore.plan.build import FALSE, any_of, case, equals
from fastscore.plan.constants import exact
from fastscore.plan.nodes import FLOAT, TEXT, Const, Node, Type
from fastscore.plan.reasons import baseline_of
from fastscore.plan.total import common_scale
from fastscore.plan.values import located
from fastscore.plan.verdicts import band_fault
from fastscore.version import __version__


def scorecard(plan: Plan, *, reasons: int, notes: list[str]) -> str:
    card = plan.card
    if card.total.method != "sum":
        raise UsageError(f"a PMML Scorecard only sums, so it cannot express total.method {card.total.method}; use SQL")
    translator = Translator(card.columns)
    target = translator.new_name("total")
    # The score is void wherever one characteristic is, so the first also answers for the card's other checks.
    void = any_of(plan.reach.aside, band_fault(card, plan.columns))
    characteristics = [
        _characteristic(card, item, translator, FALSE if place else void) for place, item in enumerate(plan.items)
    ]
    derived = [
        element("DerivedField", formula, name=name, **_typed(type)) for name, type, formula in translator.derived
    ]
    translator.derived.clear()
    model = element(
        "Scorecard",
        element(
            "MiningSchema",
            *(element("MiningField", name=name, invalidValueTreatment="returnInvalid") for name in card.columns),
            element("MiningField", name=target, usageType="target"),
        ),
        element("Output", *_outputs(plan, translator, reasons)),
        *([element("LocalTransformations", *derived)] if derived else []),
        element("Characteristics", *characteristics),
        modelName=card.name,
        functionName="regression",
        initialScore=card.intercept,
        useReasonCodes=card.reasons is not None,
        reasonCodeAlgorithm=card.reasons and f"points{card.reasons.title()}",
    )
    annotations = [element("Annotation") for _ in notes]
    for annotation, note in zip(annotations, notes, strict=True):
        annotation.text = note
    application = element("Application", name="fastscore", version=__version__)
    fields = [_data_field(name, located(name, plan.columns.schema).type) for name in card.columns]
    root = element(
        "PMML",
        element("Header", application, *annotations, description=card.description),
        element("DataDictionary", *fields, element("DataField", name=target, **_typed("double"))),
        model,
        xmlns="http://www.dmg.org/PMML-4_4",
        version="4.4",
    )
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _typed(data_type: str) -> dict[str, str]:
    return {"optype": "categorical" if data_type in ("string", "boolean") else "continuous", "dataType": data_type}


def _data_field(name: str, type: Type) -> Element:
    if isinstance(type, pl.Decimal) and (type.precision or 38) > 15:
        raise UsageError(f"PMML has no type that holds column {name!r}, a {type}; add --types {name}=double")
    if type.is_numeric():  # integers too: engines differ in their width, and in how they hold a missing one
        data_type, top = ("float", 3.4028234663852886e38) if type == pl.Float32 else ("double", sys.float_info.max)
        finite = element("Interval", closure="closedClosed", leftMargin=-top, rightMargin=top)
        nan = element("Value", value="NaN", property="missing")
        return element("DataField", finite, nan, name=name, **_typed(data_type))
    data_type = "boolean" if type == pl.Boolean else "string"
    return element("DataField", name=name, **_typed(data_type))


def _characteristic(card: Card, item: ItemPlan, translator: Translator, void: Node) -> Element:
    try:
        attributes = list(_attributes(item, translator, void, with_reasons=card.reasons is not None))
    except UsageError as error:
        raise UsageError(f"item {item.name!r}: {error}") from None
    baseline = float(baseline_of(card, item)) if card.reasons else None
    reason = item.bins.usual_reason if card.reasons else None
    return element("Characteristic", *attributes, name=item.name, reasonCode=reason, baselineScore=baseline)


def _attributes(item: ItemPlan, translator: Translator, void: Node, *, with_reasons: bool) -> Iterator[Element]:
    """A bin without points has a missing partial score. Were no attribute to match, engines would raise an error."""
    branches, last = flat(case([(void, Const(item.bin.type, item.bins.invalid_at))], item.bin))
    if not isinstance(last, Const):  # the number of a table's cell
        cells = [Const(last.type, at) for at, bin in enumerate(item.bins) if bin.kind == "ordinary"]
        branches, last = [*branches, *((equals(last, cell.value), cell) for cell in cells[:-1])], cells[-1]
    for predicate, position in [*((translator.predicate(test), result) for test, result in branches), (True, last)]:
        assert isinstance(position, Const) and isinstance(position.value, int)
        if (predicate := definite(predicate)) is False:
            continue
        bin = item.bins[position.value]
        reason = bin.reason if with_reasons and bin.reason != item.bins.usual_reason else None
        attribute = element("Attribute", predicate_element(predicate), partialScore=bin.points, reasonCode=reason)
        if bin.points is None:
            formula = item.formula if item.formula and bin.kind == "ordinary" else Const(FLOAT, None)
            attribute.append(element("ComplexPartialScore", translator.formula(formula)))
        yield attribute


def _outputs(plan: Plan, translator: Translator, reasons: int) -> Iterator[Element]:
    card = plan.card
    total = translator.new_name("score" if card.total.round is None else "unrounded")
    yield element("OutputField", name=total, feature="predictedValue", **_typed("double"))
    for rank in range(1, reasons + 1):
        name = translator.new_name(f"reason_{rank}")
        yield element("OutputField", name=name, feature="reasonCode", rank=rank, **_typed("string"))

    wanted = {"score": None if card.total.round is None else plan.score, "band": plan.band}
    finals = {name: node for name, node in (wanted | {"prediction": plan.prediction}).items() if node is not None}
    if finals:
        for digits in (_decimals(plan), card.total.round):
            total = total if digits is None else translator.field(_rounded(total, digits))
        translator.fields[plan.score] = total
    formulas = {name: translator.formula(node) for name, node in finals.items()}
    for name, type, formula in translator.derived:
        yield element(
            "OutputField", formula, name=name, feature="transformedValue", isFinalResult=False, **_typed(type)
        )
    for name, formula in formulas.items():
        typed = _typed("string" if finals[name].type == TEXT else "double")
        yield element("OutputField", formula, name=translator.new_name(name), feature="transformedValue", **typed)


def _decimals(plan: Plan) -> int | None:
    """An engine adds points as floats. Rounding to the points' own decimals makes 0.7 + 0.1 reach a band at 0.8."""
    worths = [bin.worth for item in plan.items for bin in item.bins if bin.worth is not None]
    scale = common_scale([*worths, exact(plan.card.intercept)])
    if scale is None or scale == 1 or any(item.formula for item in plan.items):
        return None
    return next(digits for digits in range(13) if 10**digits % scale == 0)


def _rounded(field: str, digits: int) -> Node:
    """The plan's own rounding, of a field."""
    card = Card.from_dict({"version": 1, "name": "rounding", "items": {field: {}}, "total": {"round": digits}})
    return plan_card(card, {field: FLOAT}).score
