"""Plan nodes as a kernel's steps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, reduce
from typing import NamedTuple, assert_never, cast

import polars as pl

from fastscore.engine.kernel import loops
from fastscore.engine.kernel.code import ALL, NONE, Code, Operand, Register, Rows, constant
from fastscore.engine.kernel.loops import BITS
from fastscore.plan.nodes import (
    BOOLEAN,
    Binary,
    Case,
    Cast,
    Column,
    Const,
    Fold,
    In,
    Lookup,
    Node,
    Pick,
    Steps,
    Type,
    Unary,
    Value,
)

_BYTE = pl.Int8()


class Translation(NamedTuple):
    code: Code
    outputs: list[tuple[Register, Register | None]]  # the values of each, and its mask if it can be null
    flags: dict[str, Register]  # those that can be raised
    schema: pl.Schema


def translate_all(
    inputs: Mapping[str, Node], nullable: Collection[str], outputs: Mapping[str, Node], flags: Mapping[str, Node]
) -> Translation:
    code = Code()
    given = {node: code.read(node.type, name in nullable) for name, node in inputs.items()}

    @cache
    def of(node: Node) -> Rows:
        return given.get(node) or _translate(node, of, code)

    return Translation(
        code,
        [code.write(of(node), node.type) for node in outputs.values()],
        {name: code.write(of(node), BOOLEAN)[0] for name, node in flags.items() if of(node).values is not NONE},
        pl.Schema({name: node.type for name, node in outputs.items()}),
    )


def _translate(node: Node, of: Callable[[Node], Rows], code: Code) -> Rows:
    """One node; `of` gives its operands."""

    def searched(subject: Node, op: str, keys: Sequence[Value], results: Sequence[Value], type: Type) -> Rows:
        return Rows(code.search(of(subject).values, subject.type, op, keys, results, type), ALL)

    match node:
        case Column():
            raise AssertionError("a column is always one of the kernel's inputs")
        case Const(type, value):
            return constant(value, type)
        case Cast(type, value) if value.type == BOOLEAN:
            number = code.choose(of(value).values, constant(1, type), constant(0, type), type)
            return Rows(number.values, of(value).known)
        case Cast(type, value):
            return Rows(code.take(loops.conversion(value.type, type), type, of(value).values), of(value).known)
        case Unary():
            return _unary(code, node, of(node.of))
        case Binary(type, "/", Binary(_, "-", value, Const(_, float()) as center), Const(_, float()) as scale):
            stored = value.of if isinstance(value, Cast) and value.of.type in BITS.keys() - {BOOLEAN} else value
            constants = of(center).values, of(scale).values
            return Rows(code.take(loops.z_score(stored.type), type, of(stored).values, *constants), of(stored).known)
        case Binary():
            return _binary(code, node, of(node.left), of(node.right))
        case Fold():
            return reduce(lambda left, right: _fold(code, node, left, right), map(of, node.terms))
        case In(_, value, keys):
            ones = searched(value, "=", keys, [*(1 for _ in keys), 0], _BYTE)
            return _truth(code, _compare(code, ones, "=", constant(1, _BYTE), _BYTE), of(value).known)
        case Case(type, branches, otherwise):
            chosen = of(otherwise)
            for test, result in reversed(branches):
                chosen = code.choose(of(test).values, of(result), chosen, type)
            return chosen
        case Steps(type, value, cuts, closed, results):
            return searched(value, "<" if closed == "left" else "<=", cuts, results, type)
        case Lookup(type, value, table, default):
            keys = tuple(key for key in table if key is not None)
            found = searched(value, "=", keys, [*map(table.get, keys), default], type)
            return code.choose(of(value).known, found, constant(table.get(None, default), type), type)
        case Pick(type, position, results):
            return Rows(code.pick(of(position).values, position.type, results, type), ALL)
    assert_never(node)


def _truth(code: Code, mask: Operand, known: Operand) -> Rows:
    return Rows(code.both(mask, known), known)


def _compare(code: Code, left: Rows, op: str, right: Rows, type: Type) -> Operand:
    return code.take(loops.comparison(op, type), BOOLEAN, left.values, right.values)


def _unary(code: Code, node: Unary, operand: Rows) -> Rows:
    match node.op:
        case "not":
            return _truth(code, code.opposite(operand.values), operand.known)
        case "is null":
            return Rows(code.opposite(operand.known), ALL)
        case "is nan" | "is infinite":
            return _truth(code, code.take(loops.oddity(node.op, node.of.type), BOOLEAN, operand.values), operand.known)
    return Rows(code.take(loops.function(node.op, node.type), node.type, operand.values), operand.known)


def _binary(code: Code, node: Binary, left: Rows, right: Rows) -> Rows:
    known, op = code.both(left.known, right.known), str(node.op)
    if node.type == BOOLEAN:
        return _truth(code, _compare(code, left, op, right, node.left.type), known)
    if op == "%":  # by a power of two
        op, right = "&", constant(cast(int, cast(Const, node.right).value) - 1, node.type)
    return Rows(code.take(loops.arithmetic(op, node.type), node.type, left.values, right.values), known)


def _fold(code: Code, node: Fold, left: Rows, right: Rows) -> Rows:
    known = code.both(left.known, right.known)
    match node.op:
        case "or":
            true = code.either(left.values, right.values)
            return Rows(true, code.either(known, true))
        case "and":
            false = code.either(*(code.both(side.known, code.opposite(side.values)) for side in (left, right)))
            return Rows(code.both(left.values, right.values), code.either(known, false))
        case "coalesce":
            return Rows(code.choose(left.known, left, right, node.type).values, code.either(left.known, right.known))
    loop = loops.extreme(">" if node.op == "greatest" else "<", node.type)
    return Rows(code.take(loop, node.type, left.values, right.values), known)
