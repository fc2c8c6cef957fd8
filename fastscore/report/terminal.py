"""A Page for the terminal: its figures, notes and main tables."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress

from rich.console import RenderableType

from fastscore.report.page import Page, Section, Table
from fastscore.report.text import line, table

_MOST_ROWS = 400


def printed(page: Page) -> Iterator[RenderableType]:
    yield line(page.title, "bold")
    yield line("; ".join(f"{label}: {text}" for label, text in page.facts) + "\n")
    labels = max((len(figure.label) for figure in page.figures), default=0)
    values = max((len(figure.value) for figure in page.figures), default=0)
    for figure in page.figures:
        yield line(f"{figure.label:{labels}}  {figure.value:>{values}}  ") + line(figure.detail, "dim")
    yield line("")
    for note in page.notes:
        yield line(f"{note}\n", "yellow")
    yield from tables_of(page.sections)


def tables_of(sections: Iterable[Section]) -> Iterator[RenderableType]:
    for section in sections:
        for shown in section.tables:
            if shown.frame.height and not shown.detail:
                yield from _table(shown, shown.title or section.title)


def _table(shown: Table, title: str) -> Iterator[RenderableType]:
    rows = replace(shown, frame=shown.frame.head(_MOST_ROWS)).rows
    numbers = list(compress(shown.columns, shown.numeric))
    yield table([dict(zip(shown.columns, row, strict=True)) for row in rows], title, right=numbers)
    if (more := shown.frame.height - len(rows)) > 0:
        yield line(f"The other {more:,} rows are in --json and --html.\n")
