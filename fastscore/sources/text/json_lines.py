"""JSON Lines, or an array of objects. Values keep their JSON types, and a key with several types becomes text."""

import json
import re

import polars as pl

from fastscore.errors import DataError
from fastscore.sources.text.grid import LINE, Grid, positions
from fastscore.sources.text.source import Source
from fastscore.sources.text.spelling import fold

# Not JSON, but Python writes them.
CONSTANTS = {"NaN": "null", "Infinity": '"inf"', "-Infinity": '"-inf"'}
_TEXT_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*"|NaN|-?Infinity')


def read_json_lines(source: Source) -> Grid:
    with source.text() as text:
        lines = {number: line.strip() for number, line in enumerate(text, 1) if not line.isspace()}
    if not lines:
        raise DataError(f"{source.name}: is empty; JSON Lines needs at least one object to name the columns")
    if next(iter(lines.values())).startswith("["):
        lines = _records(source.name, lines)
    whole = "\n".join(lines.values())
    if "NaN" in whole or "Infinity" in whole:
        whole = _TEXT_OR_CONSTANT.sub(lambda found: CONSTANTS.get(found[0], found[0]), whole)
    try:
        frame = pl.read_ndjson(whole.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError as error:
        raise _fault(source.name, lines, str(error).splitlines()[0]) from None
    if frame.height != len(lines) or not frame.width:
        raise _fault(source.name, lines, "its objects have no keys")
    frame = _with_keys_joined(frame)
    names = frame.columns
    frame.columns = positions(frame.width)
    frame = frame.with_columns(pl.col(pl.Null).cast(pl.String), pl.Series(LINE, list(lines)))
    return Grid(f"{source.name}, line", (next(iter(lines)), names), frame, lambda _: iter([frame]), frame.columns)


def _records(name: str, lines: dict[int, str]) -> dict[int, str]:
    """An array's members as lines of their own. A message then gives a member's number for the line."""
    try:
        members = json.loads("\n".join(lines.values()))
    except (ValueError, RecursionError):
        return lines
    if not members:
        raise DataError(f"{name}: is an empty array; at least one object must name the columns")
    return {number: json.dumps(member) for number, member in enumerate(members, 1)}


def _with_keys_joined(frame: pl.DataFrame) -> pl.DataFrame:
    """Keys that differ in letter case alone are one, unless some object has values for both."""
    spellings: dict[str, list[str]] = {}
    for name in frame.columns:
        spellings.setdefault(fold(name), []).append(name)
    for first, *others in (names for names in spellings.values() if len(names) > 1):
        keys = pl.selectors.by_name(first, *others)
        if frame.select(pl.sum_horizontal(keys.as_expr().is_not_null()).max()).item() <= 1:
            frame = frame.with_columns(pl.coalesce(keys).alias(first)).drop(pl.selectors.by_name(others))
    return frame


def _fault(name: str, lines: dict[int, str], cause: str) -> DataError:
    remedy = "write one JSON object a line, or name another --format"
    for number, line in lines.items():
        try:
            if not isinstance(json.loads(line), dict):
                return DataError(f"{name}, line {number}: is not a JSON object; {remedy}")
        except (ValueError, RecursionError) as error:
            return DataError(f"{name}, line {number}: is not JSON ({getattr(error, 'msg', error)}); {remedy}")
    return DataError(f"{name}: cannot be read as a table ({cause}); {remedy}")
