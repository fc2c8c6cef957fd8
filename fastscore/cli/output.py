"""Results to standard output, messages to standard error. Users' text is never taken for markup or terminal codes."""

import sys
from typing import TYPE_CHECKING

from fastscore.report.data import to_json
from fastscore.report.safe import printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    from fastscore.report.text import UNBOUNDED

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else UNBOUNDED
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_result(*parts: "RenderableType") -> None:
    from fastscore.report.text import rendered

    out = console()
    sys.stdout.write(rendered(out, parts).encode(out.encoding, "replace").decode(out.encoding))


def print_message(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(result: object) -> None:
    print(to_json(result))
