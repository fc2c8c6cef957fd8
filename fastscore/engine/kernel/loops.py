"""Loops in LLVM's assembly language. Each makes one operand from others, for one block of rows.

A loop depends on types alone, so a few of them serve every card, and nothing of a card's text enters one.
"""

from functools import cache, partial

import polars as pl

from fastscore.engine.kernel.driver import loop
from fastscore.plan.nodes import BOOLEAN, FLOAT, Type

LANES = 32  # rows in one turn of a loop
MASK_LANES = 256  # or in one that has only masks

_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
BITS: dict[Type, int] = {type(): 8 << index % 4 for index, type in enumerate(_INTEGERS)}
BITS |= {BOOLEAN: 1, pl.Float32(): 32, pl.Float64(): 64}  # Booleans are masks: a bit for each row, as in Arrow

_TRUTHS = f"<{LANES} x i1>"
_WORDS = f"<{MASK_LANES // 64} x i64>"
_COMPARISONS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

_loop = partial(loop, lanes=LANES)


def _element(type: Type) -> str:
    return ("float" if BITS[type] == 32 else "double") if type.is_float() else f"i{BITS[type]}"


def _vector(type: Type) -> str:
    return f"<{LANES} x {_element(type)}>"


def _test(op: str, type: Type) -> str:
    order = "" if op in ("=", "!=") else "s" if type.is_signed_integer() else "u"
    return f"fcmp o{_COMPARISONS[op]}" if type.is_float() else f"icmp {order}{_COMPARISONS[op]}"


@cache
def logic(op: str) -> str:
    """`and`, `or` or `xor` of two masks."""
    return _loop(f"%out = {op} {_WORDS} %x0, %x1", _WORDS, _WORDS, _WORDS, lanes=MASK_LANES)


@cache
def realigned() -> str:
    """The mask that starts `%x1` bits into its first byte. It reads one byte past the block."""
    body = f"""
      %further = getelementptr i8, ptr %at0, i64 1
      %later = load {_WORDS}, ptr %further, align 1
      %rest = sub {_WORDS} splat (i64 8), %x1
      %low = lshr {_WORDS} %x0, %x1
      %high = shl {_WORDS} %later, %rest
      %out = or {_WORDS} %low, %high"""
    return _loop(body, _WORDS, _WORDS, _WORDS, lanes=MASK_LANES)


@cache
def comparison(op: str, type: Type) -> str:
    return _loop(f"%out = {_test(op, type)} {_vector(type)} %x0, %x1", _vector(type), _vector(type), _TRUTHS)


@cache
def oddity(op: str, type: Type) -> str:
    kind, infinity = _vector(type), f"splat ({_element(type)} 0x7FF0000000000000)"
    infinite = f"%size = call {kind} @llvm.fabs({kind} %x0)\n%out = fcmp oeq {kind} %size, {infinity}"
    return _loop({"is nan": f"%out = fcmp uno {kind} %x0, %x0", "is infinite": infinite}[op], kind, _TRUTHS)


@cache
def arithmetic(op: str, type: Type) -> str:
    """With no fast-math flag, each result is correctly rounded."""
    kind, name = _vector(type), {"+": "add", "-": "sub", "*": "mul", "/": "div", "&": "and"}[op]
    return _loop(f"%out = {'f' * type.is_float()}{name} {kind} %x0, %x1", kind, kind, kind)


@cache
def extreme(op: str, type: Type) -> str:
    kind = _vector(type)
    body = f"%wins = {_test(op, type)} {kind} %x0, %x1\n%out = select {_TRUTHS} %wins, {kind} %x0, {kind} %x1"
    return _loop(body, kind, kind, kind)


@cache
def function(op: str, type: Type) -> str:
    kind, name = _vector(type), {"abs": "fabs", "floor": "floor"}[op]
    return _loop(f"%out = call {kind} @llvm.{name}({kind} %x0)", kind, kind)


@cache
def choice(type: Type) -> str:
    kind = _vector(type)
    return _loop(f"%out = select {_TRUTHS} %x0, {kind} %x1, {kind} %x2", _TRUTHS, kind, kind, kind)


@cache
def conversion(source: Type, target: Type) -> str:
    return _loop(f"%out = {_converted(source, target)}", _vector(source), _vector(target))


@cache
def z_score(source: Type) -> str:
    """`(x - center) / scale` in the time of the division alone."""
    kind = _vector(FLOAT)
    body = f"""
      %value = {_converted(source, FLOAT)}
      %centred = fsub {kind} %value, %x1
      %out = fdiv {kind} %centred, %x2"""
    return _loop(body, _vector(source), kind, kind, kind, fetching=True)


def _converted(source: Type, target: Type) -> str:
    old, new, sign = _vector(source), _vector(target), "s" if source.is_signed_integer() else "u"
    if source.is_float() and not target.is_float():  # saturating, since an unscored row may hold anything
        return f"call {new} @llvm.fptosi.sat({old} %x0)"
    if target.is_float() and source != target:
        op = "fpext" if source.is_float() else f"{sign}itofp"
    else:
        op = _resizing(BITS[source], BITS[target], "sext" if sign == "s" else "zext")
    return f"{op} {old} %x0 to {new}"


@cache
def search(op: str, key: Type, result: Type) -> str:
    """Reads a table in cells of 8 bytes: a count, a default, then pairs of key and result. The last match wins.

    Results are held as wide as the keys, since narrowing each comparison would cost more than making it.
    """
    bits = max(BITS[key], BITS[result])
    lanes = LANES // 2 if bits == 64 else LANES  # or the keys and results would not fit in the registers
    keys, held, narrow = (f"<{lanes} x {each}>" for each in (_element(key), f"i{bits}", f"i{BITS[result]}"))

    def spread(name: str, element: str, cell: str) -> str:
        kind = f"<{lanes} x {element}>"
        return f"""
          %{name}_at = getelementptr i64, ptr {cell}
          %{name}_cell = load {element}, ptr %{name}_at
          %{name}_lane = insertelement {kind} poison, {element} %{name}_cell, i32 0
          %{name} = shufflevector {kind} %{name}_lane, {kind} poison, <{lanes} x i32> zeroinitializer"""

    body = f"""
      {spread("default", f"i{bits}", "%start1, i64 1")}
      br label %pair
    pair:
      %rank = phi i64 [1, %turn], [%next_rank, %pair]
      %so_far = phi {held} [%default, %turn], [%found, %pair]
      %cells = getelementptr [2 x i64], ptr %start1, i64 %rank
      {spread("key", _element(key), "%cells, i64 0")}
      {spread("result", f"i{bits}", "%cells, i64 1")}
      %matches = {_test(op, key)} {keys} %x0, %key
      %found = select <{lanes} x i1> %matches, {held} %result, {held} %so_far
      %next_rank = add i64 %rank, 1
      %more_pairs = icmp ult i64 %rank, %count
      br i1 %more_pairs, label %pair, label %searched
    searched:
      %out = {_resizing(bits, BITS[result])} {held} %found to {narrow}"""
    return _loop(body, keys, None, narrow, lanes=lanes, once="%count = load i64, ptr %start1", fetching=True)


@cache
def gather(position: Type, result: Type) -> str:
    """Reads a table in cells of 8 bytes: the last position, then the results. Rows past the end hold any position."""
    body = f"""
      %given = {_resizing(BITS[position], 64)} {_element(position)} %x0 to i64
      %position = call i64 @llvm.umin.i64(i64 %given, i64 %last)
      %cell = getelementptr i64, ptr %results, i64 %position
      %out = load {_element(result)}, ptr %cell"""
    once = "%last = load i64, ptr %start1\n%results = getelementptr i64, ptr %start1, i64 1"
    return loop(body, _element(position), None, _element(result), lanes=1, once=once)


def _resizing(source: int, target: int, widening: str = "zext") -> str:
    return widening if target > source else "trunc" if target < source else "bitcast"
