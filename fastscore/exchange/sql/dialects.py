"""How each engine spells names, text, numbers and the few functions that a plan needs."""

import math
import re
from dataclasses import dataclass, field
from decimal import Decimal

from fastscore.card.numbers import NUMBER
from fastscore.errors import UsageError
from fastscore.plan.spelling import FINAL_SIGMA, SIGMA, SPACES, folded

# dbt renders Jinja, and Spark substitutes ${...}, before anything reads the quotes.
_TEMPLATE_SEAM = re.compile(r"(?<=\{)(?=[{%#])|(?<=\$)(?=\{)")
_SPACES = tuple(map(ord, SPACES))
_NUMBER = NUMBER.pattern
_STRFTIME = {"year": "Y", "month": "m", "day": "d"}


@dataclass(frozen=True)
class Dialect:
    """Templates take their operand as {0}. `parse` reads finite numbers only."""

    name: str
    quote: str
    double: str
    varchar: str
    infinity: str
    is_nan: str
    trim: str
    parse: str
    functions: dict[str, str] = field(default_factory=dict)  # those that it does not spell as the others do
    greatest: str = "GREATEST"
    least: str = "LEAST"
    bytewise: str = ""  # makes `<` on text follow code points
    loosely_typed: bool = False  # a column of numbers may hold text, as an imported CSV's empty cells are
    longest_name: float = math.inf  # in bytes

    def identifier(self, name: str) -> str:
        if _TEMPLATE_SEAM.search(name):
            raise UsageError(
                f"SQL cannot hold the name {name!r}, which dbt or Spark would run as a template; rename it"
            )
        if len(name.encode()) > self.longest_name:
            raise UsageError(f"{self.name} cuts the name {name!r} off at {self.longest_name} bytes; shorten it")
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def folded(self, name: str) -> str:
        """Equal for names that the engine cannot tell apart."""
        return name if self.name == "postgres" else name.lower()

    def text(self, text: str) -> str:
        pieces = [self._quoted(piece) for piece in _TEMPLATE_SEAM.split(text)]
        return pieces[0] if len(pieces) == 1 else f"({' || '.join(pieces)})"

    def like(self, text: str, pattern: str) -> str:
        if self.name == "sqlite":  # whose LIKE ignores letter case
            wildcards = {"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"}
            return f"({text} GLOB {self.text(pattern.translate(str.maketrans(wildcards)))})"
        return f"({text} LIKE {self.text(pattern.replace('!', '!!'))} ESCAPE '!')"

    def folded_text(self, text: str, letters: str) -> str:
        """As `spelling.folded`, for text that may hold these letters beyond ASCII."""
        text = self.trim.format(text)
        forms = {form for letter in letters for form in (letter, letter.upper(), letter.title()) if len(form) == 1}
        for form in sorted(forms | ({FINAL_SIGMA} if SIGMA in folded(letters) else set())):
            if folded(form) not in (form, ""):
                text = f"REPLACE({text}, {self.text(form)}, {self.text(folded(form))})"
        return f"LOWER({text})"

    def _quoted(self, text: str) -> str:
        if self.name == "spark":
            return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
        quoted = "'" + text.replace("'", "''") + "'"
        # An E string reads the same whatever standard_conforming_strings is set to.
        return "E" + quoted.replace("\\", "\\\\") if self.name == "postgres" and "\\" in text else quoted

    def real(self, number: float) -> str:
        """A bare 0.1 would be a decimal everywhere but in SQLite."""
        text = repr(number)
        match self.name:
            case "duckdb":
                return text if "e" in text else f"{text.removesuffix('.0')}e0"
            case "postgres":
                return f"{text.removesuffix('.0')}::float8"
            case "spark":
                return f"{text.removesuffix('.0')}D"
        # SQLite rounds twice, so digits that lie almost halfway between two floats can give the wrong one.
        return text if abs(Decimal(text) - Decimal(number)) < Decimal(0.45 * math.ulp(number)) else f"{number:.17e}"


_DIALECTS = (
    Dialect(
        "duckdb",
        quote='"',
        double="DOUBLE",
        varchar="VARCHAR",
        infinity="'inf'::DOUBLE",
        is_nan="(NOT ISFINITE({0}) AND NOT ISINF({0}))",  # over Parquet, ISNAN trusts statistics that leave NaN out
        trim=r"REGEXP_REPLACE({0}, '^[\s\v\x85\pZ]+|[\s\v\x85\pZ]+$', '', 'g')",
        parse=f"CASE WHEN REGEXP_FULL_MATCH({{0}}, '{_NUMBER}') THEN TRY_CAST({{0}} AS DOUBLE) END",
        functions={"field": "{0}.{1}"},
    ),
    Dialect(
        "postgres",
        quote='"',
        double="DOUBLE PRECISION",
        varchar="TEXT",
        infinity="'Infinity'::float8",
        is_nan="({0} = 'NaN'::float8)",
        trim="BTRIM({0}, E'" + "".join(f"\\u{code:04x}" for code in _SPACES) + "')",
        parse=f"CASE WHEN {{0}} ~ '^{_NUMBER}$' THEN CAST({{0}} AS DOUBLE PRECISION) END",
        # PostgreSQL stops with an error where others give infinity or zero.
        functions={
            "exp": "CASE WHEN {0} > 709.78 THEN 'Infinity'::float8 WHEN {0} < -745 THEN 0 ELSE EXP({0}) END",
            "field": "({0}).{1}",
        },
        bytewise=' COLLATE "C"',
        longest_name=63,
    ),
    Dialect(
        "sqlite",
        quote="`",  # in double quotes, the name of an absent column would pass for text
        double="REAL",
        varchar="TEXT",
        infinity="9e999",
        is_nan="({0} <> {0})",
        trim=f"TRIM({{0}}, CHAR({', '.join(map(str, _SPACES))}))",
        parse="CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",  # only a whole numeral compares equal
        functions={
            "days": "(JULIANDAY({0}) - 2440587.5)",
            **{part: f"CAST(STRFTIME('%{code}', {{0}}) AS REAL)" for part, code in _STRFTIME.items()},
            "date": "DATE({0})",
            "time": "((UNIXEPOCH({0}) - UNIXEPOCH(DATE({0}))) * 1e6 + ROUND(CAST(SUBSTR({0}, 20, 7) AS REAL) * 1e6))",
        },
        greatest="MAX",
        least="MIN",
        loosely_typed=True,
    ),
    Dialect(
        "spark",
        quote="`",
        double="DOUBLE",
        varchar="STRING",
        infinity="DOUBLE('inf')",
        is_nan="ISNAN({0})",
        trim=r"REGEXP_REPLACE({0}, '(?U)^\\s+|\\s+$', '')",
        parse=f"CASE WHEN {{0}} RLIKE '^{_NUMBER}$' THEN TRY_CAST({{0}} AS DOUBLE) END",
        functions={
            "floor": "IF(ABS({0}) < 4e15, CAST(FLOOR({0}) AS DOUBLE), {0})",  # its FLOOR overflows a BIGINT
            "days": "CAST(UNIX_DATE({0}) AS DOUBLE)",
            "time": "(HOUR({0}) * 3600e6 + MINUTE({0}) * 60e6 + CAST(EXTRACT(SECOND FROM {0}) * 1000000 AS DOUBLE))",
            "local": "CONVERT_TIMEZONE(CURRENT_TIMEZONE(), {1}, CAST({0} AS TIMESTAMP_NTZ))",
            "field": "{0}.{1}",
        },
    ),
)
DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}


def dialect_named(name: str) -> Dialect:
    known = "postgres" if name.lower() == "postgresql" else name.lower()
    if known not in DIALECTS:
        raise UsageError(f"there is no SQL dialect {name!r}; choose --dialect from {', '.join(DIALECTS)}")
    return DIALECTS[known]


def comment(text: str) -> str:
    """One line of comment, whatever the text holds."""
    return "-- " + "".join(char if char.isprintable() and char not in "\\{" else "?" for char in text)
