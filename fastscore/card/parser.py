"""Text to syntax tree, by recursive descent.

A general SQL parser would reserve column names such as `time` and `default`, read `a b` as an alias, and add a third
to the command's start-up time.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NoReturn

from fastscore.card.functions import FUNCTIONS
from fastscore.card.numbers import UNSIGNED, date_of, decimal_of
from fastscore.card.syntax import COMPARISONS, Call, Literal, Name, Term, arguments
from fastscore.errors import CardError

MAX_NESTING = 40

NAME = r"[^\W\d]\w*(?:\.\w*)*"
_NUMBER = rf"{UNSIGNED}(?![\w.])"
_TOKEN = re.compile(rf"""(?>{_NUMBER})|{NAME}|'(?:[^']|'')*+'|"(?:[^"]|"")*+"|<=|>=|<>|!=|==|--|\w+|\S""")
_SPELLINGS = {"==": "=", "<>": "!="}
_CONSTANTS = {"true": True, "false": False, "null": None}
KEYWORDS = {"and", "or", "not", "in", "between", "is", "case", "when", "then", "else", "end", *_CONSTANTS}
_REMEDIES = {
    "&": "write `and`",
    "|": "write `or`",
    "!": "write `not`",
    "'": "close the quote",
    '"': "close the quote",
    "--": "comments are not allowed here; to subtract a negative number write `- -`",
    **dict.fromkeys(COMPARISONS, "compare two things at a time, as in `x between 1 and 5`"),
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "use straight quotes"),
}


class Parser:
    """One method per level of precedence, loosest first."""

    def __init__(self, text: str) -> None:
        self.tokens = [*_TOKEN.findall(text), ""]
        self.at = 0
        self.nesting = 0

    def whole(self) -> Term:
        term = self.expression()
        self.expect("")
        return term

    def expression(self) -> Term:
        return self.nested(lambda: self.joined("or", lambda: self.joined("and", self.negation)))

    def joined(self, op: str, operand: Callable[[], Term]) -> Term:
        terms = [operand()]
        while self.take(op):
            terms.append(operand())
        return Call(op, tuple(terms)) if len(terms) > 1 else terms[0]

    def negation(self) -> Term:
        return Call("not", (self.nested(self.negation),)) if self.take("not") else self.comparison()

    def comparison(self) -> Term:
        left = self.sum()
        if op := self.take(*COMPARISONS):
            return Call(op, (left, self.sum()))
        is_test, negated = self.take("is"), self.take("not")
        if is_test:
            self.expect("null")
            test = Call("is null", (left,))
        elif self.take("in"):
            test = Call("in", (left, *self.arguments()))
        elif self.take("like"):
            test = Call("like", (left, pattern := self.sum()))
            if not (isinstance(pattern, Literal) and isinstance(pattern.value, str)):
                raise CardError("`like` takes a pattern in quotes, as in `code like 'A%'`")
        elif negated or self.peek() == "between":
            self.expect("between")
            low = self.sum()
            self.expect("and")
            test = Call("and", (Call(">=", (left, low)), Call("<=", (left, self.sum()))))
        else:
            return left
        return Call("not", (test,)) if negated else test

    def sum(self) -> Term:
        term = self.product()
        while op := self.take("+", "-"):
            term = Call(op, (term, self.product()))
        return term

    def product(self) -> Term:
        term = self.signed()
        while op := self.take("*", "/", "%"):
            term = Call(op, (term, self.signed()))
        return term

    def signed(self) -> Term:
        if not (sign := self.take("+", "-")):
            return self.atom()
        term = self.nested(self.signed)
        if isinstance(term, Literal) and isinstance(term.value, Decimal):
            return Literal(term.value.copy_negate()) if sign == "-" else term
        return Call(sign, (Literal(Decimal(0)), term))

    def atom(self) -> Term:
        if self.take("("):
            term = self.expression()
            self.expect(")")
            return term
        if self.take("case"):
            return self.case()
        if word := self.take(*_CONSTANTS):
            return Literal(_CONSTANTS[word])
        token = self.tokens[self.at]
        if token.lower() in ("date", "timestamp") and self.tokens[self.at + 1].startswith("'"):
            return self.date()
        if len(token) > 1 and (quote := token[0]) in "'\"":
            text = token[1:-1].replace(quote * 2, quote)
            term = Literal(text) if quote == "'" else Name(text)
        elif re.fullmatch(_NUMBER, token):
            if math.isinf(float(token)):
                raise CardError(f"the number {token[:40]} is too large; the limit is 1.7e308")
            if decimal_of(token) is None:
                raise CardError(f"the exponent of {token[:40]} has more than three digits")
            term = Literal(Decimal(token))
        elif re.fullmatch(NAME, token) and token.lower() not in KEYWORDS:
            term = Name(token)
        else:
            self.fail("a column or a value")
        self.at += 1
        return self.function(token) if self.peek() == "(" else term

    def date(self) -> Term:
        text = self.tokens[self.at + 1].strip("'")
        if (moment := date_of(text)) is None:
            raise CardError(
                f"'{text[:40]}' is no date; write it like date '2000-01-31' or timestamp '2000-01-31 09:30'"
            )
        self.at += 2
        return Literal(moment)

    def function(self, name: str) -> Term:
        word = name.lower()
        if word in ("today", "now", "current_date"):
            raise CardError(
                f"there is no {word}(), as a score must not depend on the day it is made; "
                "write as_of, and pass --constant as_of=2027-01-31"
            )
        args, function = self.arguments(), FUNCTIONS.get(word)
        if word == "nullif" and len(args) == 2:
            return Call("case", (Call("=", args), Literal(None), args[0]))
        if word == "coalesce":
            return Call(word, args)
        if function and function.takes(len(args)):
            _require_counts(Call(word, args))
            return Call(word, args)
        known = ", ".join(f"{word}({', '.join(each.parameters)})" for word, each in FUNCTIONS.items())
        raise CardError(
            f"`{name[:40]}(...)` is not available; the functions are {known}, nullif(x, y) and coalesce(x, y, ...)"
        )

    def arguments(self) -> tuple[Term, ...]:
        self.expect("(")
        args = [self.expression()]
        while self.take(","):
            args.append(self.expression())
        self.expect(")")
        return tuple(args)

    def case(self) -> Term:
        subject = None if self.peek() == "when" else self.expression()
        args: list[Term] = []
        while not args or self.peek() == "when":
            self.expect("when")
            test = self.expression()
            self.expect("then")
            args += [test if subject is None else Call("=", (subject, test)), self.expression()]
        otherwise = self.expression() if self.take("else") else Literal(None)
        self.expect("end")
        return Call("case", (*args, otherwise))

    def nested(self, read: Callable[[], Term]) -> Term:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise CardError(f"the expression nests past the limit of {MAX_NESTING} levels; split it into items")
        term = read()
        self.nesting -= 1
        return term

    def peek(self) -> str:
        token = self.tokens[self.at].lower()
        return _SPELLINGS.get(token, token)

    def take(self, *wanted: str) -> str:
        if (token := self.peek()) not in wanted:
            return ""
        self.at += 1
        return token

    def expect(self, wanted: str) -> None:
        if self.peek() != wanted:
            self.fail(f"`{wanted}`" if wanted else "an operator")
        self.at += 1

    def fail(self, wanted: str) -> NoReturn:
        token = self.tokens[self.at]
        place = f"after `{self.tokens[self.at - 1][:40]}`" if self.at else "at the start"
        if not token:
            raise CardError(f"expected {wanted} {place}, but the expression ends; complete it")
        remedy = _REMEDIES.get(token, "text goes in 'single quotes', and an unusual column name in \"double quotes\"")
        raise CardError(f"expected {wanted} {place}, found `{token[:40]}`; {remedy}")


def _require_counts(call: Call) -> None:
    """SQL engines disagree on any others."""
    for count in arguments(call, "count"):
        value = count.value if isinstance(count, Literal) else None
        if not (isinstance(value, Decimal) and 1 <= value <= 1_000_000 and value == int(value)):
            raise CardError(f"`{call.op}` takes whole constants from 1 up, as in `substr(code, 1, 2)`")
