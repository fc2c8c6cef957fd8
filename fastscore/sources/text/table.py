"""One file as a LazyFrame: typed by the cards, and read as the query runs."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike

import polars as pl

from fastscore.card.needs import Need, needs_of
from fastscore.errors import DataError, UsageError
from fastscore.flags import flag_of
from fastscore.sources.files import ORIGINAL, Wanted, is_url
from fastscore.sources.formats import STATISTICS, format_of
from fastscore.sources.options import ReadOptions, missing_codes
from fastscore.sources.systems import system_of
from fastscore.sources.text.delimited import read_delimited
from fastscore.sources.text.grid import Grid
from fastscore.sources.text.header import name_columns
from fastscore.sources.text.json_lines import read_json_lines
from fastscore.sources.text.labels import without_labels
from fastscore.sources.text.numbers import Notation
from fastscore.sources.text.source import Source
from fastscore.sources.text.spelling import MISSING
from fastscore.sources.text.statistics import read_labels, read_statistics
from fastscore.sources.text.stream import Stream
from fastscore.sources.text.workbook import read_workbook

_CHOICES = {
    "decimal": (".", ","),
    "duplicates": ("first", "last"),
    "percent": ("whole", "fraction"),
    "date_order": ("dmy", "mdy"),
}


def scan_table(
    path: str | PathLike[str], asked: Wanted, read: ReadOptions, content: bytes | None = None, peers: Sequence[str] = ()
) -> pl.LazyFrame:
    """The table in a file, in `content`, or on standard input (`-`). `peers` are files that are read with it.

    The cards' columns are ready to score, the `typed` ones take the type of their cells, and the rest stay as
    written. The header is matched to all these names and to `columns`. Unless all are typed, see also `originals`.
    """
    _check(read)
    source = _source(str(path), read, content)
    needs, typed = needs_of(asked.cards), asked.typed
    wanted = dict.fromkeys([*needs, *asked.columns, *(() if typed == "all" else typed)])
    match format_of(path, read.get("format")):
        case "ipc":
            return _opened(source, "Arrow IPC", lambda: _scan_ipc(source))
        case "parquet":  # from a pipe
            return _opened(source, "Parquet", lambda: pl.scan_parquet(source.data, glob=False))
    grid = _grid(source, wanted, needs, read)
    grid = replace(grid, has_lines=grid.has_lines and asked.lines)
    names = name_columns(grid, wanted, read.get("duplicates"))
    if doubtful := [name for name in names.doubts if name in wanted]:
        raise names.doubts[doubtful[0]]

    def marks_of_peers() -> Iterator[str | None]:
        for peer in (peer for peer in peers if format_of(peer, read.get("format")) in (None, "csv")):
            yield Notation(_grid(_source(peer, read), wanted, needs, read), None).shown

    remembered = (card.fit.settings.get("percent") for card in asked.cards if card.fit)
    percent = read.get("percent") or next(filter(None, remembered), None)
    stream = Stream(
        grid,
        names,
        needs,
        Notation(grid, read.get("decimal"), percent, read.get("date_order"), marks_of_peers),
        _missing(read),
        refuse_footer=read.get("footer_rows") is None,
        categorical=asked.categorical,
    )
    lazy = stream.scan([name for name in names.positions if name not in needs and (typed == "all" or name in typed)])
    return lazy.drop(pl.selectors.starts_with(ORIGINAL)) if typed == "all" else lazy


def labels_in(path: str, format: str, read: ReadOptions) -> dict[str, dict[str, str]]:
    return read_labels(_source(path, read), format)


def _source(path: str, read: ReadOptions, content: bytes | None = None) -> Source:
    if is_url(path):
        content = system_of(path, read.get("storage_options")).content(path)
    return Source.of(path, content, read.get("encoding"))


def _grid(source: Source, wanted: Collection[str], needs: Mapping[str, Need], read: ReadOptions) -> Grid:
    format = format_of(source.name, read.get("format"))
    if format in STATISTICS:
        return read_statistics(source, str(format), needs)
    if format == "jsonl" or (format is None and source.name.lower().endswith(".json")):
        return read_json_lines(source)
    grid = (read_workbook if format == "xlsx" else read_delimited)(source, wanted, read)
    return without_labels(grid, read.get("label_rows"), _missing(read))


def _missing(read: ReadOptions) -> list[str]:
    return [*(() if read.get("keep_na") else MISSING), *missing_codes(read)]


def _check(read: ReadOptions) -> None:
    for option, choices in _CHOICES.items():
        if read.get(option) not in (None, *choices):
            raise UsageError(f"{flag_of(option)} must be {' or '.join(map(repr, choices))}, not {read.get(option)!r}")
    for option in ("header_row", "label_rows", "footer_rows"):
        if isinstance(count := read.get(option), int) and count < 0:
            raise UsageError(f"{flag_of(option)} must be at least 0, not {count}")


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
