"""The plan's tables as plain branches, which is all that SQL and PMML have."""

from collections.abc import Sequence
from functools import lru_cache

from fastscore.plan.build import FALSE, any_of, case, equals, is_in, is_null, negate, surely
from fastscore.plan.nodes import (
    BOOLEAN,
    TEXT,
    Apply,
    Binary,
    Case,
    Cast,
    Column,
    Const,
    In,
    Lookup,
    Node,
    Pick,
    Steps,
    Unary,
    Value,
)
from fastscore.plan.spelling import folded


def as_branches(node: Steps | Lookup | Pick) -> Node:
    """A Case with the same results."""
    results: dict[Value, list[Value]] = {}
    match node:
        case Steps(type, of, cuts, closed, values):
            below = [Binary(BOOLEAN, "<" if closed == "left" else "<=", of, Const(of.type, cut)) for cut in cuts]
            return case(zip(below, (Const(type, value) for value in values), strict=False), Const(type, values[-1]))
        case Lookup(type, of, table, default, loose):
            for key, result in table.items():
                results.setdefault(result, []).append(key)
            branches = [(_among(of, keys, loose), Const(type, result)) for result, keys in results.items()]
            return case(branches, Const(type, default))
        case Pick(type, Const(value=int(position)), values):
            return Const(type, values[position])
        case Pick(type, Lookup() | Steps() | Pick() as of, values):
            return as_branches(Pick(type, as_branches(of), values))
        case Pick(type, Case(_, branches_of, otherwise), values):
            picked = [(test, as_branches(Pick(type, position, values))) for test, position in branches_of]
            return case(picked, as_branches(Pick(type, otherwise, values)))
    chosen = [(equals(node.of, place), Const(node.type, value)) for place, value in enumerate(node.results)]
    return case(chosen[:-1], chosen[-1][1])


def looked_up(lookup: Lookup, result: Value) -> Node:
    """Whether the look-up gives this result, asked of its operand directly. Never null."""
    wanted = result != lookup.default
    keys = [key for key, value in lookup.table.items() if (value == result) == wanted]
    test = _among(lookup.of, keys, lookup.loose)
    test = test if None in keys else surely(test)
    return test if wanted else negate(test)


def unfolded(node: In) -> Node:
    """The same test, with its loose values matched against the folded text."""
    return _among(node.of, list(node.values), node.loose)


def _among(node: Node, keys: list[Value], loose: Sequence[str]) -> Node:
    is_loose = set(loose).__contains__
    exact = is_in(node, (key for key in keys if key is not None and not is_loose(key)))
    letters = "".join(sorted({letter for key in loose for letter in key if not letter.isascii()}))
    plain = _folded(node, letters)
    return any_of(
        is_null(node) if None in keys else FALSE,
        exact,
        is_in(plain, (folded(str(key)) for key in keys if is_loose(key))),
    )


@lru_cache(maxsize=1024)
def _folded(text: Node, letters: str) -> Node:
    """One node for all tests of a text. Some engines know the case of no letter beyond ASCII, so those are listed."""
    return Apply(TEXT, "folded", (text,), (letters,))


def flat(node: Node) -> tuple[list[tuple[Node, Node]], Node]:
    """The branches and the last result of a choice, with the choices in its `otherwise` drawn in."""
    branches: list[tuple[Node, Node]] = []
    while isinstance(node, Case | Steps | Lookup | Pick):
        if isinstance(node, Case):
            branches += node.branches
            node = node.otherwise
        else:
            node = as_branches(node)
    return branches, node


def bare_column(node: Node) -> str | None:
    """The column whose value the node has, wherever it has one."""
    match node:
        case Column(_, name, fields):
            return ".".join([name, *fields])
        case Cast(_, of) | Unary(_, "trim" | "parse", of) | Case(_, ((_, Const(_, None)),), of):
            return bare_column(of)
    return None
