"""A card's `when` and `value` expressions: reading them, asking what they use, and writing their parts."""

import re
from datetime import date
from functools import lru_cache

from fastscore.card.functions import FUNCTIONS
from fastscore.card.parser import KEYWORDS, NAME, Parser
from fastscore.card.syntax import (
    COMPARISONS,
    Call,
    Literal,
    Name,
    Term,
    arguments,
    date_leaves,
    is_calculation,
    results,
    walk,
)
from fastscore.errors import CardError

MAX_LENGTH = 100_000
MAX_DEPTH = 120
MAX_TERMS = 100_000


@lru_cache(maxsize=16_384)
def parse(text: str) -> Term:
    """The expression's tree, or a CardError that says what to change."""
    if len(text) > MAX_LENGTH:
        raise CardError(f"the expression is longer than the limit of {MAX_LENGTH:,} characters; split it into items")
    tree = Parser(text).whole()
    # `between` and `case x when` repeat their subject, so a short text can still make a huge tree.
    for count, (term, depth) in enumerate(walk(tree)):
        if depth > MAX_DEPTH or count > MAX_TERMS:
            raise CardError(
                f"the expression is past the limit of {MAX_DEPTH} operations deep or {MAX_TERMS:,} terms; "
                "split it into items"
            )
        if isinstance(term, Call) and term.op in COMPARISONS and Literal(None) in term.args:
            raise CardError(f"`{term.op} null` is never true or false; write `is null` or `is not null`")
    return tree


def columns_of(text: str) -> tuple[str, ...]:
    """The columns that an expression reads, in order of appearance."""
    return tuple(dict.fromkeys(term.column for term, _ in walk(parse(text)) if isinstance(term, Name)))


def uses_of(tree: Term) -> dict[str, set[str]]:
    """Each column's text constants; none means that it is used as a number or a condition.

    A column that is only tested for null, or for equality with other columns, may be either, and is left out.
    """
    uses: dict[str, set[str]] = {}

    def note(terms: tuple[Term, ...], may_be_text: bool = False) -> None:
        leaves = [leaf for term in terms for leaf in results(term)]
        if may_be_text and all(isinstance(leaf, Name) for leaf in leaves):
            return
        texts = {leaf.value for leaf in leaves if isinstance(leaf, Literal) and isinstance(leaf.value, str)}
        for leaf in leaves:
            if isinstance(leaf, Name):
                uses.setdefault(leaf.column, set()).update(texts)

    note((tree,))
    for term, _ in walk(tree):
        match term:
            case Call("case", args):
                note(args[:-1:2])
            case Call(op) if is_calculation(op):
                note(tuple(arguments(term, "number")))
            case Call(op, args) if op not in ("coalesce", "like", *FUNCTIONS):
                note(args, may_be_text=op in ("=", "!=", "in", "is null"))
    return uses


def taken_as(kind: str, tree: Term) -> set[str]:
    """The columns that a function, or a date beside them, takes as `text` or as a `date`."""
    terms: list[Term] = []
    for term, _ in walk(tree):
        match term:
            case Call(op) if op in FUNCTIONS:
                terms += arguments(term, kind)
            case Call("like", (subject, _)) if kind == "text":
                terms.append(subject)
            case Call(op, args) if kind == "date" and op in (*COMPARISONS, "in"):
                leaves = [leaf for arg in args for leaf in date_leaves(arg)]
                terms += args * any(isinstance(leaf, Literal) and isinstance(leaf.value, date) for leaf in leaves)
    return {leaf.column for term in terms for leaf in date_leaves(term) if isinstance(leaf, Name)}


def quote_name(column: str) -> str:
    """A column's name as an expression spells it."""
    if re.fullmatch(NAME, column) and column.lower() not in KEYWORDS:
        return column
    return '"' + column.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    """A text constant as an expression spells it."""
    return "'" + text.replace("'", "''") + "'"
