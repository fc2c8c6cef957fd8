"""SPSS, Stata and SAS files, through pyreadstat. User-missing codes are missing."""

import io
from collections.abc import Mapping
from typing import Any

import polars as pl

from fastscore.card.needs import Need
from fastscore.errors import DataError
from fastscore.sources.stores import library
from fastscore.sources.text.content import narrowest
from fastscore.sources.text.grid import LINE, Grid
from fastscore.sources.text.source import Source
from fastscore.sources.text.spelling import fold

_READERS = {"sav": "read_sav", "dta": "read_dta", "sas7bdat": "read_sas7bdat", "xpt": "read_xport"}


def read_statistics(source: Source, format: str, needs: Mapping[str, Need]) -> Grid:
    frame, metadata = _read(source, format)
    named = {fold(name): {fold(text) for text in need.texts} for name, need in needs.items()}
    columns = [
        _as_named(values, metadata.variable_value_labels.get(values.name, {}), named.get(fold(values.name), set()))
        for values in frame
    ]
    rows = pl.DataFrame({str(at): values for at, values in enumerate(columns)}).with_row_index(LINE, 1)
    return Grid(f"{source.name}, row", (0, frame.columns), rows, lambda _: iter([rows]), rows.columns)


def read_labels(source: Source, format: str) -> dict[str, dict[str, str]]:
    """Each column's labels by code, in the order of the codes."""
    _, metadata = _read(source, format, metadataonly=True)
    return {name: _by_code(labels) for name, labels in metadata.variable_value_labels.items()}


def _read(source: Source, format: str, **options: bool) -> tuple[pl.DataFrame, Any]:
    pyreadstat = library("pyreadstat", "stats")
    with source.binary() as stream:
        content = io.BytesIO(stream.read())
    try:
        read = getattr(pyreadstat, _READERS[format])
        frame, metadata = read(content, output_format="polars", encoding=source.given_encoding, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"{source.name}: cannot be read as a .{format} file ({error}); "
            "save it again, or name its --format or --encoding"
        ) from None
    return frame, metadata


def _by_code(labels: Mapping[Any, str]) -> dict[str, str]:
    codes = sorted(labels, key=lambda code: (isinstance(code, str), code))  # Stata labels its missing .a as "a"
    return {str(code).removesuffix(".0") if isinstance(code, float) else str(code): labels[code] for code in codes}


def _as_named(values: pl.Series, labels: Mapping[Any, str], texts: set[str]) -> pl.Series:
    """Each value that the card names by its label becomes that label. The others stay codes."""
    if values.dtype in (pl.String, pl.Null):
        values = values.cast(pl.String).replace("", None)
    elif values.dtype.is_float():
        values = narrowest(values.fill_nan(None))
    codes = _by_code(labels)
    wanted = {code: label for code, label in codes.items() if fold(label) in texts and fold(code) not in texts}
    if not wanted:
        return values
    text = values.cast(pl.String)
    return (text.str.strip_suffix(".0") if values.dtype.is_float() else text).replace(wanted)
