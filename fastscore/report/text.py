"""Tables and lines of text for the terminal."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from numbers import Number
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from fastscore.report.safe import printable

if TYPE_CHECKING:
    import polars as pl

UNBOUNDED = 10_000  # The width of a file or pipe, which has no edge to wrap at.


def rendered(console: Console, parts: Iterable[RenderableType]) -> str:
    with console.capture() as captured:
        for part in parts:
            console.print(line(part) if isinstance(part, str) else part)
    return "".join(f"{text.rstrip(' ')}\n" for text in captured.get().splitlines())


def line(text: str, style: str = "") -> Text:
    """Text that is shown as it stands."""
    return Text(printable(text), style)


def cell(value: Any, digits: int = 4) -> str:
    """A value for people: thousands marked, fractions to `digits` significant figures, and null left blank."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
    if isinstance(value, list | tuple):
        return ", ".join(cell(member, digits) for member in value)
    return str(value)


def table(
    data: "pl.DataFrame | Iterable[Mapping[str, Any]]",
    title: str | None = None,
    *,
    digits: int = 4,
    formats: Mapping[str, str] | None = None,
    right: Collection[str] = (),
) -> RenderableType:
    """A frame, or rows as mappings. `formats` holds format specs by column, such as ".1%".

    Numbers, and the columns named in `right`, are aligned right. A long cell is wrapped, never cut.
    """
    rows = data.to_dicts() if hasattr(data, "to_dicts") else list(data)
    names = list(dict.fromkeys(name for row in rows for name in row))
    numeric = [name in right or any(isinstance(row.get(name), Number) for row in rows) for name in names]

    def shown(name: str, value: Any) -> str:
        spec = (formats or {}).get(name)
        text = format(value, spec) if spec and value is not None else cell(value, digits)
        return _one_line(text)

    cells = [[shown(name, row.get(name)) for name in names] for row in rows]
    grid = Grid([_one_line(name) for name in names], cells, numeric) if rows else line("(none)")
    return Group(*([line(title, "bold")] if title else []), grid, line(""))


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


@dataclass
class Grid:
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        widths = [max(map(cell_len, column)) for column in zip(self.header, *self.rows, strict=True)]
        width = sum(widths) + 2 * (len(widths) - 1)
        if width > options.max_width:
            yield self._wrapped()
            return

        # Rich lays out every cell on its own, which takes seconds for thousands of rows. A table that fits needs none.
        def padded(row: list[str]) -> str:
            gaps = [" " * (room - cell_len(text)) for text, room in zip(row, widths, strict=True)]
            return "  ".join(g + t if right else t + g for t, g, right in zip(row, gaps, self.numeric, strict=True))

        yield Segment(padded(self.header), Style(bold=True))
        yield Segment("\n".join(["", ("-" if options.ascii_only else "─") * width, *map(padded, self.rows), ""]))

    def _wrapped(self) -> RenderableType:
        from rich import box
        from rich.table import Table

        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name, right in zip(self.header, self.numeric, strict=True):
            grid.add_column(Text(name), justify="right" if right else "left", overflow="fold")
        for row in self.rows:
            grid.add_row(*map(Text, row))
        return grid
