"""What a command prints, as a fragment of HTML for a notebook. It needs no extra."""

from collections.abc import Iterable, Iterator
from html import escape

from rich.console import Group, RenderableType
from rich.text import Text

from fastscore.report.forms import parts_of
from fastscore.report.text import Grid


def as_html(result: object) -> str:
    return f"<div>{''.join(_elements(parts_of(result)))}</div>"


def _elements(parts: Iterable[RenderableType]) -> Iterator[str]:
    for part in parts:
        if isinstance(part, Group):
            yield from _elements(part.renderables)
        elif isinstance(part, Grid):
            sides = ["right" if is_number else "left" for is_number in part.numeric]

            def row(tag: str, cells: list[str], sides: list[str] = sides) -> str:
                pairs = zip(cells, sides, strict=True)
                return (
                    "<tr>"
                    + "".join(f'<{tag} style="text-align:{side}">{escape(text)}</{tag}>' for text, side in pairs)
                    + "</tr>"
                )

            yield f"<table>{row('th', part.header)}{''.join(row('td', cells) for cells in part.rows)}</table>"
        elif isinstance(part, Text) and (text := escape(part.plain.strip())):
            yield f"<h4>{text}</h4>" if part.style == "bold" else f'<div style="white-space:pre-wrap">{text}</div>'
