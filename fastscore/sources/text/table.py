"""One file as a LazyFrame: typed by the cards, and read as the query runs."""

from collections.abc import Callable
from os import PathLike

import polars as pl

from fastscore.card.needs import needs_of
from fastscore.errors import DataError, UsageError
from fastscore.sources.files import ORIGINAL, Wanted
from fastscore.sources.formats import format_of
from fastscore.sources.options import ReadOptions, missing_codes
from fastscore.sources.text.delimited import read_delimited
from fastscore.sources.text.header import name_columns
from fastscore.sources.text.json_lines import read_json_lines
from fastscore.sources.text.numbers import Notation
from fastscore.sources.text.source import Source
from fastscore.sources.text.spelling import MISSING
from fastscore.sources.text.stream import Stream
from fastscore.sources.text.workbook import read_workbook


def scan_table(
    path: str | PathLike[str], asked: Wanted, read: ReadOptions, content: bytes | None = None
) -> pl.LazyFrame:
    """The table in a file, in `content`, or on standard input (`-`).

    The cards' columns are ready to score, the `typed` ones take the type of their cells, and the rest stay as
    written. The header is matched to all these names and to `columns`. Unless all are typed, see also `originals`.
    """
    _check(read)
    source = Source.of(str(path), content, read.get("encoding"))
    needs, typed = needs_of(asked.cards), asked.typed
    wanted = dict.fromkeys([*needs, *asked.columns, *(() if typed == "all" else typed)])
    match format_of(path, read.get("format")):
        case "ipc":
            return _opened(source, "Arrow IPC", lambda: _scan_ipc(source))
        case "parquet":  # from a pipe
            return _opened(source, "Parquet", lambda: pl.scan_parquet(source.data, glob=False))
        case "xlsx":
            grid = read_workbook(source, wanted, read)
        case "jsonl":
            grid = read_json_lines(source)
        case _:
            grid = read_delimited(source, wanted, read)
    names = name_columns(grid, wanted, read.get("duplicates"))
    if doubtful := [name for name in names.doubts if name in wanted]:
        raise names.doubts[doubtful[0]]
    stream = Stream(
        grid,
        names,
        needs,
        Notation(grid, read.get("decimal")),
        [*(() if read.get("keep_na") else MISSING), *missing_codes(read)],
        refuse_footer=read.get("footer_rows") is None,
    )
    lazy = stream.scan([name for name in names.positions if name not in needs and (typed == "all" or name in typed)])
    return lazy.drop(pl.selectors.starts_with(ORIGINAL)) if typed == "all" else lazy


def _check(read: ReadOptions) -> None:
    for option, choices in (("decimal", (".", ",")), ("duplicates", ("first", "last"))):
        if read.get(option) not in (None, *choices):
            raise UsageError(f"--{option} must be {' or '.join(map(repr, choices))}, not {read.get(option)!r}")
    for flag, count, least in (("header-row", read.get("header_row"), 1), ("footer-rows", read.get("footer_rows"), 0)):
        if count is not None and count < least:
            raise UsageError(f"--{flag} must be at least {least}, not {count}")


def _scan_ipc(source: Source) -> pl.LazyFrame:
    with source.binary() as stream:
        is_file = stream.read(6) == b"ARROW1"
    return pl.scan_ipc(source.data, glob=False) if is_file else pl.read_ipc_stream(source.data).lazy()


def _opened(source: Source, format: str, scan: Callable[[], pl.LazyFrame]) -> pl.LazyFrame:
    try:
        lazy = scan()
        lazy.collect_schema()
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = str(error).splitlines()[0]
        raise DataError(f"{source.name}: is not {format} ({cause}); write it again, or name its --format") from None
    return lazy
