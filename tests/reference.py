"""The scoring rules in plain Python, a row at a time, for the cards of random_cards.py."""

import math
import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import numpy as np
import polars as pl

from tests.random_cards import DATES, TEXTS, leaves

COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": lambda a, b: a / b if b else None}


class Invalid(Exception):
    pass


def exact(number):
    return Fraction(str(number))


def beside(value, constant):
    """The constant at the value's own precision."""
    if isinstance(value, str):
        return constant
    return type(value)(constant) if isinstance(value, float | np.float32) else exact(constant)


def matches(value, codes):
    return next((code for code in codes if value == beside(value, code)), None)


def respelled(text, known):
    fitting = [each for each in known if each.strip().lower() == text.strip().lower()]
    return fitting[0] if len(fitting) == 1 else text


def texts_of(card, name):
    """All that the card matches a column against."""
    found = {
        code
        for rule in card["inputs"]
        if name in rule["columns"]
        for key in ("values", "missing_values")
        for code in rule.get(key, ())
    }
    for op, *args in leaves(card):
        if ("column", name) in args and op in (*COMPARE, "in"):
            found |= {arg[1] for arg in args[1:] if isinstance(arg[1], str) and arg[0] == "constant"}
    for item in card["items"].values():
        if item.get("column") == name:
            found |= {
                *item.get("special", ()),
                *(value for group in item.get("levels", ()) for value in group["values"]),
            }
        found |= {level for group in item.get("table", {}).get(name, {}).get("levels", ()) for level in group}
    return found


def periods(unit, start, end):
    if end < start:
        return -periods(unit, end, start)
    months = (
        12 * (end.year - start.year) + end.month - start.month - ((end.day, end.time()) < (start.day, start.time()))
    )
    return {"days": (end - start) // timedelta(1), "months": months, "years": months // 12}[unit]


def remainder(a, b):
    return a - b * math.trunc(a / b) if b else None


FUNCTIONS = ARITHMETIC | {
    "%": remainder,
    "abs": abs,
    "floor": lambda x: float(math.floor(x)),
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else None,
    "least": min,
    "greatest": max,
}


class Row:
    def __init__(self, card, values, schema):
        self.card, self.values, self.schema = card, values, schema
        self.rules = {rule["columns"][0]: rule for rule in card.get("inputs", [])}

    def spelt(self, text, known):
        return text if self.card.get("match") == "exact" else respelled(text, known)

    def text(self, name):
        """As it is stored, if it is there and valid."""
        return None if self.read(name) is None else self.values[name]

    def moment(self, value):
        try:
            return datetime.fromisoformat(str(value)) if value else None
        except ValueError:
            raise Invalid from None

    def read(self, name, as_number=True, special=()):
        value, rule = self.values[name], self.rules.get(name, {})
        if value is None:
            return None
        if name in DATES:
            return self.moment(value)
        if name in TEXTS:
            value = self.spelt(value, texts_of(self.card, name))
        elif "labels" in rule:
            rule, as_number = {"min": 0, "max": 3}, True
            value = self.rules[name]["labels"].get(self.spelt(str(value), self.rules[name]["labels"]), value)
        elif isinstance(value, str) and not as_number and "min" not in rule:
            value = self.spelt(value, texts_of(self.card, name))
        if isinstance(value, str) and name not in TEXTS:
            if not as_number and "min" not in rule:
                return None if value in rule.get("missing_values", []) else value
            if not as_number:
                return None if self.read(name) is None else value
            if not value.strip():
                return None
            try:
                value = float(value)
            except ValueError:
                raise Invalid from None
        elif self.schema.get(name) == pl.Float32:
            value = np.float32(value)
        elif not isinstance(value, str | float):
            value = Fraction(value)
        if value != value or matches(value, rule.get("missing_values", [])):
            return None
        if matches(value, special):
            return value
        if value in (math.inf, -math.inf) or value not in rule.get("values", [value]):
            raise Invalid
        if "min" in rule and not beside(value, rule["min"]) <= value <= beside(value, rule["max"]):
            raise Invalid
        return value

    def truth(self, tree):
        value = self.evaluate(tree)
        if value not in (None, 0, 1):
            raise Invalid
        return None if value is None else bool(value)

    def compare(self, op, left, right):
        a, b = self.evaluate(left), self.evaluate(right)
        if a is None or b is None:
            return None
        if isinstance(a, datetime):
            return COMPARE[op](a, b)
        if isinstance(a, str) and op not in ("=", "!="):
            a = self.values[left[1]]
        if right[0] == "constant":
            return bool(COMPARE[op](a, beside(a, right[1])))
        return COMPARE[op](a, b) if type(a) is type(b) is Fraction else COMPARE[op](float(a), float(b))

    def number(self, tree):
        value = self.evaluate(tree)
        return None if value is None else float(value)

    def evaluate(self, tree):
        op, *args = tree
        match op:
            case "column":
                return self.read(args[0])
            case "constant":
                return args[0]
            case "date":
                return self.moment(args[0])
            case "year" | "month":
                day = self.evaluate(args[0])
                return day and float(getattr(day, op))
            case "days_between" | "months_between" | "years_between":
                ends = list(map(self.evaluate, args))
                return None if None in ends else float(periods(op.partition("_")[0], *ends))
            case "like" | "length" | "initial":
                if (text := self.text(args[0][1])) is None:
                    return None
                if op == "like":
                    return bool(re.fullmatch(re.escape(args[1]).replace("%", ".*").replace("_", "."), text))
                return float(len(text)) if op == "length" else self.spelt(text[:1], ["n"]) == "n"
            case "null":
                return (self.read(args[0][1], False) if args[0][0] == "column" else self.evaluate(args[0])) is None
            case "not":
                value = self.truth(args[0])
                return None if value is None else not value
            case "and" | "or":
                return join(op, [self.truth(arg) for arg in args])
            case "in":
                return join("or", [self.compare("=", args[0], option) for option in args[1:]])
            case "between":
                return join("and", [self.compare(">=", *args[:2]), self.compare("<=", args[0], args[2])])
            case "case":
                test, then, otherwise = self.truth(args[0]), self.number(args[1]), self.number(args[2])
                return then if test else otherwise
            case _ if op in COMPARE:
                return self.compare(op, *args)
        numbers = [self.number(arg) for arg in args]
        if op == "coalesce":
            return next((number for number in numbers if number is not None), None)
        if op == "nullif":
            return None if numbers[0] == numbers[1] else numbers[0]
        return None if None in numbers else FUNCTIONS[op](*numbers)

    def cell(self, item):
        points, values = item["points"], [self.read(name) for name in item["table"]]
        if any(x is None and not axis.get("missing") for x, axis in zip(values, item["table"].values(), strict=True)):
            return None
        for x, axis in zip(values, item["table"].values(), strict=True):
            if x is None:
                points = points[-1]
            elif "cuts" in axis:
                points = points[sum(x >= beside(x, cut) for cut in axis["cuts"])]
            elif found := [at for at, group in enumerate(axis["levels"]) if x in group]:
                points = points[found[0]]
            else:
                return other(item)
        return exact(points)

    def earn(self, item):
        """Unweighted points: a Fraction if constant, a float if calculated, None if missing."""
        self.reason = None  # the bin's own
        if "table" in item:
            return self.cell(item)
        if "when" in item:
            test = self.truth(item["when"].tree)
            return None if test is None else exact(item["points"]) * test
        if "cases" in item:
            for test, case in [(self.truth(case["when"].tree), case) for case in item["cases"]]:
                if test is not False:
                    return None if test is None else exact(case["points"])
            return other(item)
        special = item.get("special", {})
        x = (
            self.number(item["value"].tree)
            if "value" in item
            else self.read(item["column"], "levels" not in item, special)
        )
        if x is None:
            return None
        if code := matches(x, special):
            self.reason = item.get("special_reasons", {}).get(code)
            return exact(special[code])
        if "cuts" in item:
            passed = operator.ge if item["closed"] == "left" else operator.gt
            place = sum(passed(x, beside(x, cut)) for cut in item["cuts"])
            self.reason = item["reasons"][place] if "reasons" in item else None
            return exact(item["points"][place])
        if "levels" in item:
            found = [group["points"] for group in item["levels"] if matches(x, group["values"]) is not None]
            return exact(found[0]) if found else other(item)
        return self.line(item, float(x))

    def line(self, item, x):
        if item.get("reverse"):
            x = self.rules[item["column"]]["min"] + self.rules[item["column"]]["max"] - x
        return (x - item["center"]) / item["scale"]

    def baseline(self, item, best):
        weight = exact(item.get("weight", 1))
        if "baseline" in item:
            return exact(item["baseline"])
        if "center" in item:
            rule = self.rules.get(item.get("column"), {})
            rule = {"min": 0, "max": 3} if "labels" in rule else rule
            return best(self.line(item, rule[end]) * weight for end in ("min", "max")) if "min" in rule else 0
        listed = [0, item["points"]] if "when" in item else item.get("points")
        listed = [points for row in listed for points in row] if "table" in item else listed
        listed = listed or [part["points"] for part in item.get("levels") or item["cases"]]
        return best(exact(points) * weight for points in [*listed, item.get("other_points", listed[0])])


def join(op, tests):
    decisive = op == "or"
    return decisive if decisive in tests else None if None in tests else not decisive


def other(item):
    if "other_points" not in item:
        raise Invalid
    return exact(item["other_points"])


def score_row(card, values, schema, reasons=0):
    row, points, invalid, own = Row(card, values, schema), {}, [], {}
    for name, item in card["items"].items():
        try:
            earned = row.earn(item)
        except Invalid:
            invalid.append(name)
            continue
        own[name] = item.get("missing_reason") if earned is None else row.reason
        earned = exact(item["missing_points"]) if earned is None and "missing_points" in item else earned
        if earned is not None:
            points[name] = earned * exact(item.get("weight", 1))

    result = {f"points_{name}": float(points[name]) if name in points else None for name in card["items"]}
    result |= dict.fromkeys(["score", "unscored", *(f"reason_{place + 1}" for place in range(reasons))])
    result |= dict.fromkeys(["band"] * ("bands" in card) + ["prediction"] * ("prediction" in card))
    count, total = len(card["items"]), card["total"]
    try:
        applies = row.truth(card["applies"].tree) if "applies" in card else True
    except Invalid:
        return dict.fromkeys(result) | {"unscored": "invalid: applies"}
    if not applies:
        return dict.fromkeys(result) | {"unscored": "missing: applies" if applies is None else "not applicable"}
    try:
        for case in card.get("bands", {}).get("cases", [])[:-2]:
            row.truth(case["when"].tree)
    except Invalid:
        invalid.append("bands")
    if invalid:
        return result | {"unscored": f"invalid: {invalid[0]}"}
    if len(points) < total.get("min_items", count):
        return result | {"unscored": "missing: " + next(name for name in card["items"] if name not in points)}

    share = {"sum": 1, "mean": Fraction(1, len(points)), "prorated": Fraction(count, len(points))}[total["method"]]
    score = float(exact(card.get("intercept", 0)) + sum(points.values()) * share)
    if "round" in total:
        score = float(Decimal(repr(score)).quantize(Decimal(10) ** -total["round"], ROUND_HALF_UP)) + 0.0
    result["score"] = score
    if line := card.get("prediction"):
        z = line["intercept"] + line["slope"] * score
        result["prediction"] = z if line["link"] == "identity" else 1 / (1 + math.exp(min(-z, 700)))
    if "bands" in card:
        result["band"] = band(card["bands"], result, Row(card, values | result, schema))
    return result | {
        f"reason_{place}": reason for place, reason in enumerate(ranking(card, row, points, own)[:reasons], 1)
    }


def band(bands, result, row):
    if "cuts" in bands:
        passed = operator.ge if bands["closed"] == "left" else operator.gt
        return bands["labels"][sum(passed(result["score"], cut) for cut in bands["cuts"])]
    for case in bands["cases"]:
        if (test := row.truth(case["when"].tree)) is not False:
            return case["label"] if test else None
    return bands["other_label"]


def ranking(card, row, points, own):
    sign, best = (1, max) if card["reasons"] == "below" else (-1, min)
    totals = {}
    for name, item in card["items"].items():
        earned = float(points.get(name, 0)) if "center" in item else points.get(name, 0)
        gap = sign * (row.baseline(item, best) - earned) if name in points else 0
        usual = item.get("reason", name)
        ordinary = item.get("reasons", [None])
        for reason in [*ordinary, *item.get("special_reasons", {}).values(), item.get("missing_reason"), None]:
            totals.setdefault(reason or usual, 0)
        totals[own.get(name) or usual] += gap
    return sorted((reason for reason in totals if totals[reason] > 0), key=lambda reason: -float(totals[reason]))
