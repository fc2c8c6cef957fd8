"""CSV and its kin: finding the dialect and the header."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import islice

from fastscore.errors import UsageError
from fastscore.sources.options import ReadOptions
from fastscore.sources.text.blocks import Body
from fastscore.sources.text.dialect import Dialect
from fastscore.sources.text.grid import Grid, Row, frame_of, is_blank, positions
from fastscore.sources.text.header import HEADER_WITHIN, find_header, most_matches
from fastscore.sources.text.source import Source
from fastscore.sources.text.spelling import fold

SEPARATORS = "\t;|,"
NO_SEPARATOR = "\x1f"
DIALECT_LINES = 30
DIALECT_CHARACTERS = 1 << 14
SAMPLE = 1 << 17
_ROUGH_CELLS = [re.compile(rf'(?:"[^"]*"|[^{separators}])+') for separators in (SEPARATORS, " ")]


def read_delimited(source: Source, wanted: Collection[str], read: ReadOptions) -> Grid:
    with source.text() as text:
        lines = [*islice(text, HEADER_WITHIN + (read.get("header_row") or 0)), *text.readlines(SAMPLE)]

    def sampled(dialect: Dialect) -> tuple[Row, list[Row]]:
        rows = dialect.rows(lines)
        header = find_header(source.name, rows, wanted, read.get("header_row"))
        return header, [row for row in rows if row[0] > header[0] and not is_blank(row[1])]

    separator = _character(read, "separator", {"tab": "\t", "\\t": "\t", "space": " "})
    separator = separator or _detect_separator(source.name, lines, wanted, read.get("header_row"))
    quote = _character(read, "quote", {"none": ""})
    if separator == ('"' if quote is None else quote):
        raise UsageError(f"--separator and --quote must differ, but both are {separator!r}")
    dialect = Dialect(separator, '"' if quote is None else quote or None, padded=separator == " ")
    (line, names), rows = sampled(dialect)
    if any(name.startswith(" ") for name in (names if line or not rows else rows[0][1])[1:2]):
        dialect = replace(dialect, padded=True)
        (line, names), rows = sampled(dialect)

    # Some programs end every row with a separator, but not the header.
    if rows and all(len(cells) == len(names) + 1 and not cells[-1].strip() for _, cells in rows):
        names = [*names, ""]
    body = Body(
        source, dialect, (line, names), bool(read.get("ragged")), read.get("footer_rows") or 0, quote is not None
    )
    sample = frame_of(rows, positions(len(names)))
    return Grid(
        f"{source.name}, line",
        body.header,
        sample,
        body.batches,
        doubtful_point=separator == ";",
        source=source,
        has_lines=dialect == Dialect(",", '"'),
    )


def _character(read: ReadOptions, option: str, words: dict[str, str]) -> str | None:
    given = read.get(option)
    if not isinstance(given, str):
        return None
    if given not in words and (len(given) != 1 or not given.isascii() or given in "\r\n"):
        raise UsageError(f"--{option} must be one ASCII character or {' or '.join(words)}, not {given!r}")
    return words.get(given, given)


def _detect_separator(name: str, lines: list[str], wanted: Collection[str], header_row: int | None) -> str:
    """The separator is one that parts the column names: a comma in a title, or in 1,5, is none."""
    top = lines[: HEADER_WITHIN + (header_row or 0)]
    splits = (
        [(at, [cell.strip('" \r\n') for cell in rough.findall(line)]) for at, line in enumerate(top, 1)]
        for rough in _ROUGH_CELLS
    )
    at, _ = find_header(
        name, max(splits, key=lambda rows: most_matches(rows, wanted)), wanted, 1 if header_row == 0 else header_row
    )
    header = lines[at - 1].strip("\r\n ")
    candidates = [separator for separator in SEPARATORS if separator in header] or [" "] * (" " in header)
    if not candidates or fold(header.strip('"')) in map(fold, wanted):
        return NO_SEPARATOR
    if len(candidates) == 1:
        return candidates[0]
    from clevercsv import Detector

    sample = "".join(lines[at - 1 :][:DIALECT_LINES])[:DIALECT_CHARACTERS].replace("\0", "")
    found = Detector().detect(sample, delimiters=candidates)
    return (found and found.delimiter) or candidates[0]
