"""A text output as a number and a list of labels. Numbers cost a third as much as strings to make and to write."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from fastscore.plan.build import equals, integer_type, null_where
from fastscore.plan.nodes import TEXT, Case, Const, Node, Pick, Steps, Type, Value


def numbered(outputs: Mapping[str, Node], *, as_enum: bool) -> dict[str, Node]:
    """The same outputs, with a number behind each choice among constant texts."""
    return {name: _numbered(node, as_enum) if node.type == TEXT else node for name, node in outputs.items()}


def _numbered(node: Node, as_enum: bool) -> Node:
    labels = sorted({str(text) for text in _texts(node) if text is not None})
    type = pl.Enum(labels) if as_enum else node.type
    if isinstance(node, Const | Pick):
        return replace(node, type=type)
    # No label is the last code. Polars gathers several times as fast where neither codes nor labels are null.
    codes: dict[Value, int] = {label: code for code, label in enumerate([*labels, None])}
    code = _coded(node, codes, integer_type(len(labels)))
    return null_where(equals(code, len(labels)), Pick(type, code, (*labels, *labels[:1])))


def _texts(node: Node) -> Iterator[Value]:
    match node:
        case Const(_, text):
            yield text
        case Steps(results=texts) | Pick(results=texts):
            yield from texts
        case Case(_, branches, otherwise):
            for result in (*(result for _, result in branches), otherwise):
                yield from _texts(result)


def _coded(node: Node, codes: Mapping[Value, int], type: Type) -> Node:
    match node:
        case Const(_, text):
            return Const(type, codes[text])
        case Steps(results=texts):
            return replace(node, type=type, results=tuple(map(codes.get, texts)))
        case Case(_, branches, otherwise):
            coded = tuple((test, _coded(result, codes, type)) for test, result in branches)
            return Case(type, coded, _coded(otherwise, codes, type))
    raise AssertionError("a text output is always a choice among constants")
