"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any, get_args, get_type_hints

import typer

from fastscore.errors import UsageError
from fastscore.sources.options import ReadOptions, flag_of

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
CardPath = Annotated[str, typer.Argument(metavar="CARD", help="A card file; FILE:NAME picks one card of several.")]
DataPaths = Annotated[
    list[str], typer.Argument(metavar="DATA...", help="Files, folders or globs; - is standard input.")
]
Texts = list[str] | None


def option(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False)


Event = Annotated[str | None, option("The outcome that counts as yes. Default: 1 or true.", "VALUE")]
Weights = Annotated[str | None, option("The column of sample weights.", "COL")]
Columns = Annotated[Texts, option("The predictors. Default: every other column.", "COL,...")]
Exclude = Annotated[Texts, option("Columns that are no predictors.", "COL,...")]
Categorical = Annotated[Texts, option("Columns whose numbers are category codes.", "COL,...")]
Special = Annotated[Texts, option("Codes that get points of their own. Repeatable.", "COL=CODE,...")]
Signs = Annotated[
    Texts,
    option(
        "What goes with (+) or against (-) the outcome, like sex=female,-age,+income,job=a|b,0:height. "
        "Every method keeps to them.",
        "SIGN,...",
    ),
]


def comma_list(given: str | Iterable[str] | None) -> list[str] | None:
    """The names in `a,b`, or in each use of a repeated option. Double quotes keep a comma inside a name."""
    import csv

    if given is None:
        return None
    try:
        rows = [
            next(csv.reader([text], skipinitialspace=True)) for text in ([given] if isinstance(given, str) else given)
        ]
    except csv.Error:
        raise UsageError("a list of names must be on one line, with commas between them") from None
    return [name for row in rows for name in row if name]


def key_values(given: Iterable[str] | None, flag: str) -> dict[str, str] | None:
    """The pairs of a repeated KEY=VALUE option."""
    if given is None:
        return None
    pairs = [text.partition("=") for text in given]
    if not all(key and equals for key, equals, _ in pairs):
        raise UsageError(f"{flag} takes KEY=VALUE")  # The text may be a secret, so it is not repeated.
    return {key: value for key, _, value in pairs}


def key_lists(given: list[str] | None, flag: str) -> dict[str, list[str]] | None:
    """The lists of a repeated COLUMN=A,B option."""
    pairs = key_values(given, flag)
    if pairs and len(pairs) < len(given or ()):
        raise UsageError(f"{flag} names a column twice; give its values once, with commas between them")
    return None if pairs is None else {column: comma_list(text) or [] for column, text in pairs.items()}


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each key of ReadOptions. Those that were given reach its `**read`."""
    hints = get_type_hints(ReadOptions, include_extras=True)
    kinds = {key: get_args(get_args(hint)[0])[0] for key, hint in hints.items()}

    @functools.wraps(command)
    def with_flags(**options: Any) -> None:
        given = {key: value for key in hints if (value := options.pop(key)) is not None}
        command(**options, **{key: _converted(key, kinds[key], value) for key, value in given.items()})

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter for parameter in own if parameter.kind is not parameter.VAR_KEYWORD]
    parameters += [_flag(key, kinds[key], get_args(hint)[1]) for key, hint in hints.items()]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


_REPEATED: dict[Any, str] = {list[str]: "TEXT,...", dict[str, str]: "KEY=VALUE"}


def _flag(key: str, kind: Any, text: str) -> inspect.Parameter:
    option = typer.Option(flag_of(key), help=text, metavar=_REPEATED.get(kind), show_default=False)
    annotation = Annotated[(list[str] if kind in _REPEATED else kind) | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _converted(key: str, kind: Any, value: Any) -> Any:
    if kind == list[str]:
        return comma_list(value)
    return key_values(value, flag_of(key)) if kind == dict[str, str] else value
