"""The options of every function that reads data. The command line makes a flag of each key, with this help."""

from collections.abc import Mapping
from typing import Annotated, Any, TypedDict

from fastscore.flags import Flag


class ReadOptions(TypedDict, total=False):
    """How to read the input. An ordinary file needs none of these; a message names the one that a file does need."""

    format: Annotated[
        str | None, Flag("parquet, csv, xlsx, ipc, jsonl, sav, dta, sas7bdat or xpt. Default: by the file's suffix.")
    ]
    separator: Annotated[str | None, Flag("The character between cells, or tab or space. Default: detected.")]
    decimal: Annotated[str | None, Flag("The decimal mark, . or , Default: the one that the numbers show.")]
    percent: Annotated[str | None, Flag("Whether 19% is 19 or 0.19. A fitted card remembers it.", "whole|fraction")]
    date_order: Annotated[str | None, Flag("How a date such as 01/02/2027 is written.", "dmy|mdy")]
    encoding: Annotated[str | None, Flag("The encoding of a text file, such as cp1250. Default: detected.")]
    sheet: Annotated[str | None, Flag("The sheet of a workbook. Default: the one that has the columns.")]
    header_row: Annotated[
        int | None, Flag("The line that names the columns, from 1; 0 if none does. Default: detected.")
    ]
    label_rows: Annotated[int | None, Flag("How many rows below the names are labels, and not data.")]
    footer_rows: Annotated[
        int | None, Flag("How many rows at the end are not data, such as totals. Blank rows do not count.")
    ]
    missing: Annotated[
        list[str] | None, Flag("More spellings of a missing value in any column, such as 99 or ?.", "TEXT,...", "names")
    ]
    keep_na: Annotated[bool | None, Flag("Read NA, N/A, null and a dot as ordinary text.")]
    quote: Annotated[str | None, Flag("The character that quotes a cell, or none. Default: a double quote.")]
    ragged: Annotated[bool | None, Flag("Read the cells that a short row lacks as missing.")]
    duplicates: Annotated[str | None, Flag("Which of the columns with one name to read: first or last.")]
    where: Annotated[str | None, Flag("Read only the rows that pass this condition, such as region = 'eu'.")]
    rename: Annotated[
        Mapping[str, str] | None, Flag("Read a column under another name. Repeatable.", "OLD=NEW", "pairs")
    ]
    constants: Annotated[
        Mapping[str, Any] | None, Flag("A value that cards read like a column. Repeatable.", "NAME=VALUE", "pairs")
    ]
    storage_options: Annotated[
        dict[str, str] | None, Flag("Settings of an object store, as KEY=VALUE.", "KEY=VALUE", "pairs")
    ]


DEFAULTS = ReadOptions()


def missing_codes(read: ReadOptions) -> list[str]:
    given = read.get("missing") or ()
    return [str(code) for code in ([given] if isinstance(given, str | int | float) else given)]
