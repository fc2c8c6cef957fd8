"""A file's text to cards, or to all of its faults, each at its line."""

from collections.abc import Iterator
from typing import NamedTuple

from pydantic import ValidationError

from fastscore.card.base import Fault, faults_in
from fastscore.card.document import Node, PastLimit, Unreadable
from fastscore.card.model import Card
from fastscore.card.setting import linked
from fastscore.card.typed import quoting_advice, read_documents, respellings


class Verdict(NamedTuple):
    cards: list[Card]
    faults: list[tuple[int, str]]  # by line
    stopped_at: int | None = None  # the line of a syntax error


def validate(text: str) -> Verdict:
    """Text that fails as it stands is accepted if mending its layout gives one meaning, and no other."""
    verdict = _judge(text)
    if not verdict.faults:
        return verdict
    retries = [_judge(mended) for mended in respellings(text)]
    sound = [retry for retry in retries if not retry.faults]
    if any(retry.cards != sound[0].cards for retry in sound):
        message = "tabs and spaces are mixed, so the nesting is unclear; indent with spaces"
        return Verdict([], [(verdict.faults[0][0], message)])
    return min(retries or [verdict], key=_distance_from_sound)


def _distance_from_sound(verdict: Verdict) -> tuple[bool, int]:
    return (False, len(verdict.faults)) if verdict.stopped_at is None else (True, -verdict.stopped_at)


def _judge(text: str) -> Verdict:
    try:
        documents, faults = read_documents(text)
    except PastLimit:
        raise
    except Unreadable as error:
        return Verdict([], [(error.line, error.cause)], error.line)
    lines = text.split("\n")
    cards: dict[str, Card] = {}
    starts: dict[str, int] = {}
    for node in (node for top in documents for node in (top.value if isinstance(top.value, list) else [top])):
        if not isinstance(node.value, dict):
            faults.append((node.line, "this is not a card, which is a mapping with version, name and items"))
            break
        try:
            card = Card.model_validate(node.data())
        except ValidationError as error:
            faults += _located(faults_in(error), node, lines)
            continue
        starts[card.name] = node.line
        if cards.setdefault(card.name, card) is not card:
            faults.append((node.line_of(("name",)), f"name: an earlier card is also named {card.name!r}"))
    for place, card in enumerate(listed := list(cards.values())):
        for later in (other for other in listed[place + 1 :] if card.reads(other)):
            faults.append((starts[card.name], f"{card.name} reads an output of {later.name}; put that card first"))
    return Verdict(list(linked(listed)), sorted(faults, key=lambda fault: fault[0]))


def _located(faults: list[Fault], node: Node, lines: list[str]) -> Iterator[tuple[int, str]]:
    for fault in faults:
        line = node.line_of(fault.place)
        key = fault.place[-1] if fault.place else None
        maybe_cut_short = key in ("when", "value", "applies") and line <= len(lines)
        yield line, str(fault) + (quoting_advice(lines[line - 1], str(key)) if maybe_cut_short else "")
