"""A card laid out so that a person could score a row by hand. Every number is at full precision."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product

from rich.console import RenderableType

from fastscore.card.model import Card, CasesItem, ConditionItem, CutBands, Input, LinearItem, TableItem
from fastscore.evidence.checking import plan_without_data
from fastscore.plan import Bin, ItemPlan, range_labels
from fastscore.plan.bins import axis_labels
from fastscore.plan.constants import exact
from fastscore.plan.reasons import baseline_of
from fastscore.report.text import line, table


def card_sheet(card: Card) -> Iterator[RenderableType]:
    items = plan_without_data(card).items
    yield line(card.name, "bold")
    yield line(f"{card.description.strip()}\n" if card.description else "")
    if card.applies:
        yield line(f"It applies where {card.applies}. Other rows get no score.\n")
    if card.inputs:
        yield table(map(_input_row, card.inputs), "Inputs (any other value is invalid)")
    yield table((row for item in items for row in _item_rows(card, item)), "Items", right=["points"])
    yield from (_grid(name, item) for name, item in card.items.items() if isinstance(item, TableItem))
    if notes := [{"item": name, "note": item.description} for name, item in card.items.items() if item.description]:
        yield table(notes, "Notes")
    yield line("\n".join(total_lines(card)) + "\n")
    if card.bands:
        yield table(band_rows(card), "Bands")
    if card.reasons:
        gap = "baseline - points" if card.reasons == "below" else "points - baseline"
        rows = (_reason_row(card, item) for item in items)
        yield table(rows, f"Reasons (add up {gap} for each reason; the largest total above 0 comes first)")
    if fit := card.fit:
        facts = [f"method {fit.method}", fit.target and f"target {fit.target}", fit.event and f"event {fit.event}"]
        facts.append(f"{fit.rows:,} rows" if fit.rows else None)
        edited = " The rules have been edited since." * card.edited
        yield line(f"Fitted with {', '.join(filter(None, facts))}.{edited}\n")


def _number(value: Fraction) -> str:
    return str(value.numerator if value.denominator == 1 else float(value))


def _input_row(rule: Input) -> dict[str, str]:
    valid = [f"{sign} {end}" for sign, end in ((">=", rule.low), ("<=", rule.high)) if end is not None]
    valid += [f"one of {', '.join(rule.values)}"] if rule.values else []
    return {
        "columns": ", ".join(rule.columns),
        "valid": " and ".join(valid) or "anything",
        "also missing": ", ".join(rule.missing_values),
    } | ({"labels": "; ".join(f"{text} = {number}" for text, number in rule.labels.items())} if rule.labels else {})


def _item_rows(card: Card, planned: ItemPlan) -> Iterator[Mapping[str, str]]:
    item, name = card.items[planned.name], planned.name
    if isinstance(item, ConditionItem):
        subject = item.when
    elif isinstance(item, TableItem):
        reads = ", ".join(axis.value or column for column, axis in item.table.items())
        yield {"item": name, "reads": reads, "bin": "any listed", "points": "see its table"}
        name = subject = ""
    else:
        subject = "the first that holds" if isinstance(item, CasesItem) else item.value or item.column or name
    for bin in planned.bins:
        if bin.kind == "ordinary" and isinstance(item, TableItem):
            continue
        if bin.kind == "ordinary" and isinstance(item, LinearItem):
            points = formula_of(item, card.input_of(subject))
        elif bin.kind == "unlisted":
            points = "invalid"
        elif bin.worth is not None:
            points = _number(bin.worth)
        else:
            continue
        yield {"item": name, "reads": subject, "bin": _label(bin, item), "points": points}
        name = subject = ""


def _grid(name: str, item: TableItem) -> RenderableType:
    """The shortest axis runs across, and the others down."""
    labels = {column: axis_labels(axis) for column, axis in item.table.items()}
    across = min(reversed(labels), key=lambda column: len(labels[column]))
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for cell, points in zip(product(*labels.values()), item.cells, strict=True):
        place = dict(zip(labels, cell, strict=True))
        heading = f"{across} {place.pop(across)}"
        rows.setdefault(tuple(place.values()), place)[heading] = _number(exact(points) * exact(item.weight))
    return table(rows.values(), f"Points of {name}", right=[f"{across} {label}" for label in labels[across]])


def _label(bin: Bin, item: object) -> str:
    if bin.kind in ("other", "unlisted"):
        return "anything else"
    return "x" if bin.kind == "ordinary" and isinstance(item, LinearItem) else bin.label


def formula_of(item: LinearItem, rule: Input | None) -> str:
    text = f"({rule.low} {_plus(rule.high or 0)} - x)" if item.reverse and rule else "x"
    if item.center:
        text = f"({text} {_plus(-item.center)})"
    if item.scale != 1:
        text += f" / {item.scale}"
    return text if item.weight == 1 else f"{text} * {item.weight}"


def _plus(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number)}"


def total_lines(card: Card) -> Iterator[str]:
    total, count = card.total, len(card.items)
    scaling = {"sum": "", "mean": " / items answered", "prorated": f" * {count} / items answered"}[total.method]
    yield f"score = {f'{card.intercept} + ' if card.intercept else ''}sum of points{scaling}"
    if total.round is not None:
        yield f"Round it to {total.round} decimals, halves away from zero."
    short = f"fewer than {total.min_items} items are answered" if total.min_items else "an item is unanswered"
    yield f"There is no score if a value is invalid or {short}."
    if card.match == "exact":
        yield "Text must match exactly."
    yield "An item is unanswered where it is missing (or unknown) and has no points for that."
    if rule := card.prediction:
        z = f"{rule.intercept} {_plus(rule.slope)} * score"
        yield f"prediction = {z if rule.link == 'identity' else f'1 / (1 + exp(-({z})))'}"


def band_rows(card: Card) -> Iterator[Mapping[str, str | None]]:
    bands = card.bands
    if isinstance(bands, CutBands):
        for scores, label in zip(range_labels(bands.cuts, bands.closed), bands.labels, strict=True):
            yield {"score": scores, "band": label}
    elif bands:
        for when, band in [*((case.when, case.label) for case in bands.cases), ("anything else", bands.other_label)]:
            yield {"the first that holds": when, "band": band}


def _reason_row(card: Card, item: ItemPlan) -> Mapping[str, str]:
    usual = item.bins.usual_reason
    own = [f"{bin.reason} (where {bin.label})" for bin in item.bins if bin.reason != usual]
    return {"item": item.name, "baseline": _number(baseline_of(card, item)), "reason": "; ".join([usual, *own])}
