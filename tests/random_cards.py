"""Seeded random cards, and frames that sit on their edges.

Expressions come as `Sql` strings that carry their own tree, so the reference shares no parser with the product.
"""

import math
import random
from datetime import date, datetime
from decimal import Decimal

import polars as pl

INTEGERS = [pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.Int128, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64]
WORDS = ["own", "rent", "007", "7", "no", "it's", "a\\b", "", "Own", " RENT", "No ", "ÉTÉ", "été"]
ANSWERS = {"Never": 0, "Some days": 1, "Always": 3}
DAYS = ["2000-02-29", "2000-03-01", "2001-02-28", "2001-03-01", "1969-12-31", "2027-01-31", "2027-02-28"]
DATE_TYPES = [pl.Date, pl.Date, pl.Datetime("us"), pl.String]
DATES = ["d", "e"]
NUMERIC_TYPES = [*INTEGERS, pl.Float32, pl.Float64, pl.Float64, pl.Decimal(9, 2), pl.Decimal(30, 4), pl.String, pl.Null]
TEXT_TYPES = [pl.String, pl.String, pl.Categorical, pl.Enum(WORDS), pl.Null]
FLAG_TYPES = [pl.Boolean, pl.Boolean, pl.Int8, pl.Float64]
EDGES = [-300, -9, -1, 0, 0.1, 0.7, 1, 2, 2.5, 3, 5, 10, 99, 300]
POINTS = [-7, -1, 0, 1, 2, 5, 120]
FRACTIONS = [0.1, 0.7, -0.25, 1.000001]
NUMBERS, TEXTS = ["a", "b", "c"], ["s", "t"]


class Sql(str):
    tree: tuple


def sql(text, *tree):
    made = Sql(text)
    made.tree = tree
    return made


def random_frame(seed, rows=40, numeric=NUMERIC_TYPES, text=TEXT_TYPES, dates=DATE_TYPES):
    rng = random.Random(seed)
    types = {name: rng.choice(numeric) for name in NUMBERS} | {name: rng.choice(text) for name in TEXTS}
    types["flag"] = rng.choice(FLAG_TYPES)
    types |= {name: rng.choice(dates) for name in DATES} | {"answer": rng.choice([*text, pl.Int8])}
    types["answer"] = pl.String if isinstance(types["answer"], pl.Enum) else types["answer"]

    def series(name, type):
        values = [None if type == pl.Null or rng.random() < 0.07 else _value(rng, name, type) for _ in range(rows)]
        return pl.Series(name, values, type)

    return pl.DataFrame([series(name, type) for name, type in types.items()])


def _value(rng, name, type):
    if name in TEXTS:
        return rng.choice(WORDS)
    if name in DATES:
        day, time = rng.choice(DAYS), rng.choice(["", "", " 09:30", "T09:30:00.25"])
        if type == pl.String:
            return rng.choice([day + time] * 20 + ["", "2001-02-29", "soon", "2001-13-01"])
        return date.fromisoformat(day) if type == pl.Date else datetime.fromisoformat(day + time)
    if name == "answer":
        return rng.randrange(5) if type == pl.Int8 else rng.choice([*ANSWERS, *ANSWERS, " always", "2", "4", "", "No"])
    if type == pl.Boolean:
        return rng.random() < 0.5
    number = (
        rng.choice([0, 1] * 8 + [2]) if name == "flag" else rng.choice(EDGES[1:-1]) + rng.choice([0, 0, 0, 1, 0.01])
    )
    if type.is_integer():
        return abs(int(number)) if type.is_unsigned_integer() else int(number)
    if type.is_decimal():
        return Decimal(f"{number:.2f}")
    if type == pl.String:
        return rng.choice([str(number)] * 20 + ["", f" {number} ", "many", "NaN", "inf"])
    return rng.choice([float(number)] * 30 + [math.nan, math.inf, -math.inf])


def random_card(seed):
    """A card as a dict, for any `random_frame`."""
    rng = random.Random(f"card {seed}")
    points = POINTS + FRACTIONS * rng.randrange(2)
    kinds = [_condition_item, _cuts_item, _levels_item, _cases_item, _table_item] + [_linear_item] * rng.randrange(2)
    items = {f"i{index}": rng.choice(kinds)(rng, points) for index in range(rng.randint(1, 5))}
    for item in items.values():
        _maybe(rng, item, 0.6, missing_points=rng.choice(points))
        _maybe(rng, item, 0.3, weight=rng.choice([-1, 2, points[-1]]))
        _maybe(rng, item, 0.3, reason=rng.choice(["x", "y"]))
        _maybe(rng, item, 0.2, missing_reason="absent")
        _maybe(rng, item, 0.5 * ("special" in item), special_reasons=dict.fromkeys(item.get("special", ()), "code"))
        _maybe(rng, item, 0.1, baseline=rng.choice(points))
    card = {"version": 1, "name": "random", "items": items, "reasons": rng.choice(["below", "above"])}
    _maybe(rng, card, 0.2, match="exact")
    _maybe(rng, card, 0.2, applies=_condition(rng, 0))
    _maybe(rng, card, 0.4, intercept=rng.choice(points))
    card["total"] = {"method": rng.choice(["sum", "sum", "mean", "prorated"])}
    _maybe(rng, card["total"], 0.7 * (card["total"]["method"] != "sum"), min_items=rng.randint(1, len(items)))
    _maybe(rng, card["total"], 0.25, round=rng.randrange(3))
    _maybe(rng, card, 0.5, prediction={"link": rng.choice(["logit", "identity"]), "intercept": -1, "slope": 0.03})
    closed = rng.choice(["left", "right"])
    _maybe(rng, card, 0.6, bands={"cuts": [0.8, 5], "labels": ["low", "mid", "high"], "closed": closed})
    tests = [sql(f"{name} >= 2", ">=", ("column", name), ("constant", 2)) for name in ("points_i0", "score")]
    tests[:0] = [_condition(rng, 0)] * rng.randrange(2)
    _maybe(
        rng,
        card,
        0.3,
        bands={"cases": [{"when": t, "label": f"case {n}"} for n, t in enumerate(tests)], "other_label": "low"},
    )
    card["inputs"] = _inputs(rng, items, {leaf[1] for leaf in leaves(card) if leaf[0] == "column"})
    return card


def _maybe(rng, part, chance, **keys):
    if rng.random() < chance:
        part.update(keys)
    return part


def _inputs(rng, items, read):
    inputs = []
    for name in sorted(read & {*NUMBERS, *TEXTS, "answer"}):
        rule = {"columns": [name]}
        if name == "answer":
            rule["labels"] = ANSWERS
        elif name in TEXTS:
            _maybe(rng, rule, 0.2, missing_values=["no"])
            _maybe(rng, rule, 0.2, values=[word for word in WORDS[:8] if word != "no"])
        else:
            _maybe(rng, rule, 0.3, missing_values=["99"])
            _maybe(rng, rule, 0.3, min=-1, max=10.5)
        for item in items.values():
            if "min" in rule and item.get("column") == name and "center" in item:
                _maybe(rng, item, 0.5, reverse=True)
        inputs += [rule] * (len(rule) > 1)
    return inputs


def leaves(part):
    """Every node of the trees in a card, with a column or a constant for each that is named outside them."""
    if isinstance(part, Sql):
        yield from leaves(part.tree)
    elif isinstance(part, tuple | list):
        yield from [part] * isinstance(part, tuple)
        yield from (leaf for each in part for leaf in leaves(each))
    elif isinstance(part, dict):
        yield from (("column", name) for name in [*part.get("table", ()), part.get("column")] if name)
        yield from leaves(list(part.values()))


def _condition_item(rng, points):
    return {"when": _condition(rng, 2), "points": rng.choice(points)}


def _source(rng, points):
    source = {"column": rng.choice([*NUMBERS, "answer"])} if rng.random() < 0.6 else {"value": _calculation(rng, 2)}
    return _maybe(rng, source, 0.3, special={"-9": rng.choice(points), "0.7": rng.choice(points)})


def _cuts_item(rng, points):
    cuts = sorted(rng.sample(EDGES, rng.randint(1, 4)) if rng.random() < 0.9 else {*EDGES, *range(-20, 30)})
    item = {"cuts": cuts, "points": rng.choices(points, k=len(cuts) + 1), "closed": rng.choice(["left", "right"])}
    _maybe(rng, item, 0.2, reasons=rng.choices(["x", "z", None], k=len(cuts) + 1))
    return item | _source(rng, points)


def _table_item(rng, points):
    axes = {
        rng.choice(NUMBERS): {"cuts": sorted(rng.sample(EDGES, 2))},
        rng.choice(TEXTS): {"levels": [["own", "7"], ["rent"], ["Own"]]},
    }
    across, down = (3 + len(_maybe(rng, axis, 0.3, missing=True)) - 1 for axis in axes.values())
    item = {"table": axes, "points": [rng.choices(points, k=down) for _ in range(across)]}
    return _maybe(rng, item, 0.7, other_points=rng.choice(points))


def _levels_item(rng, points):
    if rng.random() < 0.6:
        item, names = {"column": rng.choice(TEXTS)}, rng.sample([word for word in WORDS[1:] if word != "no"], 5)
        _maybe(rng, item, 0.2, special={"own": rng.choice(points)})
    else:
        item, names = {"column": rng.choice(NUMBERS)}, rng.sample(["-1", "0", "0.1", "1", "2", "2.5", "3", "300"], 5)
    item["levels"] = [{"values": group, "points": rng.choice(points)} for group in (names[:1], names[1:3], names[3:])]
    return _maybe(rng, item, 0.7, other_points=rng.choice(points))


def _cases_item(rng, points):
    cases = [{"when": _condition(rng, 1), "points": rng.choice(points)} for _ in range(rng.choice([1, 2, 3, 3, 20]))]
    return _maybe(rng, {"cases": cases}, 0.7, other_points=rng.choice(points))


def _linear_item(rng, points):
    return {"center": rng.choice([0, 2.9]), "scale": rng.choice([1, 10, 0.3])} | _source(rng, points)


def _column(name):
    return sql(name, "column", name)


def _constant(value):
    return sql("'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value), "constant", value)


def _call(form, op, *args):
    return sql(form.format(*args), op, *(arg.tree for arg in args))


def _date(rng):
    day = rng.choice(DAYS)
    return rng.choice([_column("e"), sql(f"date '{day}'", "date", day)])


def _number(rng, depth):
    return _calculation(rng, depth) if depth and rng.random() < 0.4 else _column(rng.choice(NUMBERS))


def _calculation(rng, depth):
    first, op = _number(rng, depth - 1), rng.choice("+-*//")
    second = rng.choice([_number(rng, depth - 1), _constant(rng.choice(EDGES))])
    match rng.randrange(11):
        case 7:
            name = rng.choice(["floor", "sqrt"])
            return _call(f"{name}({{}})", name, first)
        case 8:
            name = rng.choice(["least", "greatest", "nullif"])
            return _call(f"{name}({{}} + 0, {{}})", name, first, second)
        case 9:
            return rng.choice([_call("({} % {})", "%", first, second), _call("length({})", "length", _column("s"))])
        case 10:
            name = rng.choice(["year", "month", "days_between", "months_between", "years_between"])
            ends = [_column("d"), _date(rng)][: 1 + ("_" in name)]
            return _call(f"{name}({', '.join(['{}'] * len(ends))})", name, *ends)
        case 0:
            return _call("abs({})", "abs", first)
        case 1:
            return _call("coalesce({}, {})", "coalesce", _call("abs({})", "abs", first), second)
        case 2:
            test = _condition(rng, depth - 1)
            return _call("case when {} then {} else {} end", "case", test, _constant(1), first)
        case 3:
            return _call("({} + ({}))", "+", first, _condition(rng, depth - 1))
    return _call(f"({{}} {op} {{}})", op, first, second)


def _condition(rng, depth):
    op = rng.choice(["=", "!=", "<", "<=", ">", ">="])
    number, text, edge = _number(rng, depth), _column(rng.choice(TEXTS)), _constant(rng.choice(EDGES))
    match rng.randrange(-3, 12 if depth else 9):
        case -3:
            day = rng.choice(DAYS)
            return _call(f"{{}} {op} {{}}", op, _column("d"), sql(f"date '{day}'", "date", day))
        case -2:
            pattern = rng.choice(["o%", "%n_", "a\\_", "_", "%É", "own"])
            return sql(f"{text} like '{pattern}'", "like", text.tree, pattern)
        case -1:
            return _call("{} = 'n'", "initial", sql(f"substr({text}, 1, 1)", *text.tree))
        case 0:
            return _column("flag")
        case 1:
            return _call(f"{{}} {op} {{}}", op, text, _constant(rng.choice(WORDS)))
        case 2:
            return _call("{} in ({}, {})", "in", text, *map(_constant, rng.sample(WORDS, 2)))
        case 3:
            return _call("{} in ({}, {}, {}, {}, {}, {})", "in", number, *map(_constant, rng.sample(EDGES, 6)))
        case 4:
            return _call("{} is null", "null", rng.choice([number, text]))
        case 5:
            return _call("{} between {} and {}", "between", number, edge, _constant(5))
        case 6:
            return _call("{} < {}", "<", number, _number(rng, depth))
        case 9:
            return _call("not ({})", "not", _condition(rng, depth - 1))
        case 10 | 11:
            join = rng.choice(["and", "or"])
            return _call(f"({{}} {join} {{}})", join, _condition(rng, depth - 1), _condition(rng, depth - 1))
    return _call(f"{{}} {op} {{}}", op, number, edge)
