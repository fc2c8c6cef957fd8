"""Cards for other systems."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import polars as pl

from fastscore import sources
from fastscore.card import Card, CardLike, Cards, as_card, as_cards, bound
from fastscore.card.absence import absence
from fastscore.engine.scorer import Extras, outputs_of
from fastscore.errors import DataError, UsageError
from fastscore.exchange.column_types import as_schema, assumed_types, assumptions, named_types
from fastscore.exchange.pmml.writing.scorecard import scorecard
from fastscore.exchange.sql.dialects import comment, dialect_named
from fastscore.exchange.sql.query import expression, require_distinct, select
from fastscore.plan import Plan, plan_cards
from fastscore.plan.nodes import INTEGER
from fastscore.saving import write_file
from fastscore.signatures import spelt_out
from fastscore.sources.options import ReadOptions
from fastscore.version import __version__

if TYPE_CHECKING:
    from fastscore.sources import Data

Schema = Mapping[str, pl.DataType]
PMML_REASONS = 4


def to_sql(
    card: CardLike,
    dialect: str = "duckdb",
    schema: Schema | None = None,
    *,
    constants: Mapping[str, Any] | None = None,
    rename: Mapping[str, str] | None = None,
) -> str:
    """The card's score as one SQL expression.

    Args:
        card: A card or its file.
        dialect: duckdb, postgres, sqlite or spark.
        schema: The columns' Polars types. Without it, a comment states those that it assumes.
        constants: Values that the card reads like columns.
        rename: The card's name for each column that has another.

    Returns:
        The expression, which is null where a row is unscored.

    Example:
        fs.to_sql("card.yaml", "spark")
    """
    spelling = dialect_named(dialect)
    cards = bound([as_card(card)], {"constants": constants, "rename": rename})
    (plan,), notes = _planned(cards, schema, {}, casts=True)
    require_distinct(plan.card.columns, spelling, "rename one")
    return "\n".join([*map(comment, notes), expression(plan.score, spelling)])


def to_pmml(
    card: CardLike,
    schema: Schema | None = None,
    *,
    reasons: int | None = None,
    constants: Mapping[str, Any] | None = None,
    rename: Mapping[str, str] | None = None,
) -> str:
    """The card as a PMML 4.4 Scorecard.

    Args:
        card: A card or its file.
        schema: The columns' Polars types.
        reasons: How many to output. Default: four, if the card gives any.
        constants: Values that the card reads like columns.
        rename: The card's name for each column that has another.

    Returns:
        The XML.

    Example:
        fs.to_pmml("card.yaml")
    """
    return export(card, "pmml", schema=schema, reasons=reasons, constants=constants, rename=rename)


@spelt_out
def export(
    card: Cards,
    to: str,
    out: str | PathLike[str] | None = None,
    *,
    dialect: str | None = None,
    table: str | None = None,
    keep: Sequence[str] | None = None,
    reasons: int | None = None,
    schema: Schema | None = None,
    data: "Data | None" = None,
    types: Mapping[str, str] | None = None,
    test_rows: str | PathLike[str] | None = None,
    **read: Unpack[ReadOptions],
) -> str:
    """Write a card as a SELECT or as a PMML Scorecard.

    Args:
        card: A card or its file. SQL also takes several.
        to: sql or pmml.
        out: A file to write it to.
        dialect: duckdb, postgres, sqlite or spark.
        table: The table that the SELECT reads.
        keep: The input columns that it selects.
        reasons: Add so many main reasons.
        schema: The columns' Polars types. Without it or `data`, they are assumed.
        data: Sample data, to take the types from.
        types: Some columns' types by name, such as {"zip": "text"}.
        test_rows: A Parquet or CSV file for rows at and beside every boundary, with their expected results.

    Returns:
        The text.

    Example:
        fs.export("card.yaml", "sql", dialect="postgres", table="applicants")
    """
    sources.check_options(export, read, data)
    if to not in ("sql", "pmml"):
        raise UsageError(f"--to takes sql or pmml, not {to!r}")
    if to == "pmml" and (dialect, table, keep) != (None, None, None):
        raise UsageError("--dialect, --table and --keep are for --to sql; leave them out")
    if schema is not None and data is not None:
        raise UsageError("give a schema or sample data, not both")
    card_files = [card, card.rpartition(":")[0]] if isinstance(card, str) else [card]  # FILE or FILE:NAME
    _refuse_to_replace([*card_files, *(data if isinstance(data, list | tuple) else [data])], [out, test_rows])
    cards = bound(as_cards(card) if to == "sql" else [as_card(card)], read)
    keep = [keep] if isinstance(keep, str) else keep
    schema = schema if data is None else sources.scan(data, cards, keep or (), read).collect_schema()
    plans, notes = _planned(cards, schema, types or {}, casts=to == "sql")
    if reasons is None:
        reasons = PMML_REASONS if to == "pmml" and cards[0].reasons else 0
    outputs_of(plans, Extras(reasons=reasons))  # refuses a count that the cards cannot give
    notes = [
        *(f"Card {each.name}, rules {each.rules_hash}, written by fastscore {__version__}." for each in cards),
        *(f"Constant {name} = {value}." for name, value in cards[0].setting.constants),
        *notes,
    ]
    kept: list[str] = []
    if to == "pmml":
        text = scorecard(plans[0], reasons=reasons, notes=notes)
    else:
        if schema is not None and (fault := absence("the data", schema, keep or ())):
            raise DataError(fault)
        if keep is None and schema is None:
            notes.append("Only the card's columns are selected; name others, such as a key, with --keep.")
        spelling = dialect_named(dialect or "duckdb")
        kept = list(
            dict.fromkeys((schema or [name for each in cards for name in each.columns]) if keep is None else keep)
        )
        query = select(plans, spelling, table=table or "input", keep=kept, reasons=reasons)
        text = "\n".join([*map(comment, notes), query])
    if test_rows is not None:
        extra = {name: as_schema(schema)[name] if schema else INTEGER for name in kept}
        write_file(test_rows, _proof_file(plans, reasons, extra, Path(test_rows).suffix.lower()), overwrite=True)
    if out is not None:
        write_file(out, text.encode(), overwrite=True)
    return text


def _planned(
    cards: Sequence[Card], schema: Schema | None, types: Mapping[str, str], *, casts: bool
) -> tuple[list[Plan], list[str]]:
    stated = named_types(types, cards)
    if schema is not None:
        return plan_cards(cards, dict(as_schema(schema)) | stated), []
    assumed = {column: type for column, type in assumed_types(cards, casts=casts).items() if column not in stated}
    return plan_cards(cards, assumed | stated), assumptions(assumed)


def _refuse_to_replace(inputs: list[Any], outputs: list[Any]) -> None:
    taken = {Path(path).resolve() for path in inputs if isinstance(path, str | PathLike)}
    for path in filter(None, outputs):
        if Path(path).resolve() in taken:
            raise UsageError(f"{path} is already an input or an output of this call; choose another name")
        taken.add(Path(path).resolve())


def _proof_file(plans: Sequence[Plan], reasons: int, keep: Schema, suffix: str) -> bytes:
    from fastscore.exchange.proof_rows import proof_rows
    from fastscore.sources.text.output import spreadsheet_safe

    if suffix not in (".parquet", ".csv"):
        raise UsageError("--test-rows takes a file that ends in .parquet or .csv")
    rows = proof_rows(plans, reasons, keep)
    if suffix == ".parquet":
        rows.write_parquet(buffer := BytesIO())
        return buffer.getvalue()
    if nested := [name for name, type in rows.schema.items() if type.is_nested() or type in (pl.Binary, pl.Duration)]:
        raise UsageError(f"CSV cannot hold column {nested[0]!r}; give --test-rows a .parquet file")
    if not spreadsheet_safe(rows).equals(rows):
        raise UsageError("a spreadsheet would run this card's text as a formula; give --test-rows a .parquet file")
    return rows.write_csv().encode()
