"""The `fastscore` program: find the commands, run one, and turn a failure into a message and an exit status."""

import functools
import gc
import inspect
import json
import logging
import os
import pkgutil
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from itertools import pairwise
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperArgument, TyperCommand

from fastscore.cli import commands
from fastscore.cli.options import with_parameters
from fastscore.cli.output import print_json, print_message
from fastscore.errors import FastscoreError
from fastscore.version import __version__

_ORDER = ("demo", "check", "show", "run", "screen", "fit", "evaluate", "compare", "drift", "export", "import")
_STATUSES = {1: "failed", 2: "refused", 3: "stopped"}
_SIGNALLED = 128
_THREAD_VARIABLES = ("POLARS_MAX_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Arguments as their metavars spell them. Typer would add braces and a second pair of brackets."""
        arguments = [param for param in self.params if isinstance(param, TyperArgument)]
        return ["[OPTIONS]", *(argument.metavar or str(argument.name).upper() for argument in arguments)]


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_message(f"Note: {record.getMessage()}")


_MESSAGES = _Messages(logging.WARNING)


def command_modules() -> dict[str, str]:
    """Each command's module, in the order of a user's work."""
    found = {module.name.removesuffix("_"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    return {name: f"{commands.__name__}.{found[name]}" for name in (*_ORDER, *found) if name in found}


def build_app(names: Iterable[str] | None = None) -> typer.Typer:
    app = typer.Typer(
        name="fastscore",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback(help=_help_of(_program))(_program)
    modules = command_modules()
    for name in names or modules:
        command = import_module(modules[name]).command
        summary = (inspect.getdoc(command) or "").partition("\n")[0]
        app.command(name, cls=_Command, help=_help_of(command), short_help=summary)(_with_threads(command))
    return app


def _help_of(function: object) -> str:
    """A docstring as help. A paragraph that holds examples keeps its lines, which is what \\b asks for."""
    paragraphs = (inspect.getdoc(function) or "").replace("\b\n", "").split("\n\n")
    verbatim = (" ", "Example", "fastscore ")
    return "\n\n".join(f"\b\n{text}" if text.startswith(verbatim) else text for text in paragraphs)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"fastscore {__version__}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Score, fit and validate scorecards: models that code each predictor and add the codes up.

    Results go to standard output and messages to standard error. Exit status: 0 done, 1 the data or the run failed,
    2 a bad call or card, 3 a quality gate stopped it.

    Examples:
      fastscore demo
      fastscore run card.yaml lake/ -o scored/ --keep id
    """


def main() -> None:
    # Searching the libraries' many objects for cycles, at the start and again at exit, takes a fifth of a short run.
    gc.set_threshold(200_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it would search every installed package for them
    try:
        invoke(sys.argv[1:])
    finally:
        gc.freeze()


def invoke(args: Sequence[str]) -> None:
    # Building only the command that was asked for keeps start-up short.
    app = build_app([name for name in args[:1] if name in command_modules()])
    logging.getLogger("fastscore").addHandler(_MESSAGES)
    before, FastscoreError.names_flags = FastscoreError.names_flags, True
    try:
        sys.exit(app(list(args), prog_name="fastscore", standalone_mode=False))
    except FastscoreError as error:
        print_message(f"{error}" if error.exit_status > _SIGNALLED else f"Error: {error}")
        _fail(args, error, str(error), error.exit_status)
    except typer.TyperException as error:
        error.show()  # type: ignore[attr-defined]
        _fail(args, error, error.format_message(), error.exit_code)
    finally:
        FastscoreError.names_flags = before


def _fail(args: Sequence[str], error: Exception, message: str, exit_status: int) -> NoReturn:
    """With --json, a scheduler gets one object whatever happens. Drift's gate has printed its own."""
    if "--json" in args and not hasattr(error, "drift"):
        summary = getattr(error, "summary", None)
        status = _STATUSES.get(exit_status, "interrupted")
        result = {
            "status": status,
            "error": message,
            "exit_status": exit_status,
            **(summary.to_dict() if summary else {}),
        }
        print_message(json.dumps(result)) if ("-o", "-") in pairwise(args) else print_json(result)
    sys.exit(exit_status)


def _with_threads(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def limited(threads: int | None, **options: Any) -> None:
        # The libraries read these when they load, which is after this.
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)) if threads else {})
        command(**options)

    option = typer.Option(
        min=1, metavar="N", help="Compute on so many threads. Default: one for each core.", show_default=False
    )
    threads = inspect.Parameter(
        "threads", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[int | None, option]
    )
    parameters = [*inspect.signature(command, eval_str=True).parameters.values(), threads]
    return with_parameters(limited, parameters)
