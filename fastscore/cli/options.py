"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Annotated, Any, get_args, get_type_hints

import typer

from fastscore.errors import UsageError
from fastscore.flags import Flag, flag_of
from fastscore.sources.options import ReadOptions

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
CardPath = Annotated[str, typer.Argument(metavar="CARD", help="A card file; FILE:NAME picks one card of several.")]
DataPaths = Annotated[
    list[str], typer.Argument(metavar="DATA...", help="Files, folders or globs; - is standard input.")
]
Texts = list[str] | None
Command = Callable[..., None]


def option(text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, show_default=False)


Event = Annotated[str | None, option("The outcome that counts as yes. Default: 1 or true.", "VALUE")]
Weights = Annotated[str | None, option("The column of sampling or survey weights. They are relative.", "COL")]
By = Annotated[Texts, option("Also judge each combination of these columns' values.", "COL,...")]
Frequency = Annotated[str | None, option("The column that says how many rows each row stands for.", "COL")]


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


def key_codes(given: list[str], flag: str) -> dict[str, list[str]]:
    """The lists of a repeated [COLUMN=]A,B option. Those without a column have an empty key."""
    bare = comma_list(text for text in given if "=" not in text)
    return (key_lists([text for text in given if "=" in text], flag) or {}) | ({"": bare} if bare else {})


def key_numbers(given: list[str] | None, flag: str) -> dict[str, list[float]] | None:
    """The lists of a repeated COLUMN=1,2 option."""

    def number(text: str) -> float:
        try:
            return int(text) if text.lstrip("+-").isdigit() else float(text)
        except ValueError:
            raise UsageError(f"{flag} takes numbers, not {text!r}; repeat {flag} for each column") from None

    lists = key_lists(given, flag)
    return None if lists is None else {column: list(map(number, texts)) for column, texts in lists.items()}


_FORMS: dict[str, Callable[[Any, str], Any]] = {
    "value": lambda value, _: value,
    "names": lambda texts, _: comma_list(texts),
    "pairs": key_values,
    "lists": key_lists,
    "numbers": key_numbers,
    "codes": key_codes,
}


def takes(*groups: type) -> Callable[[Command], Command]:
    """Give a command a flag for each key of these TypedDicts. Those that were given reach its `**` parameter."""
    declared = {
        key: get_args(hint) for group in groups for key, hint in get_type_hints(group, include_extras=True).items()
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_flags(**options: Any) -> None:
            typed = {key: options.pop(key) for key in declared}
            given = {
                key: _FORMS[declared[key][1].form](value, flag_of(key))
                for key, value in typed.items()
                if value is not None
            }
            command(**options, **given)

        own = inspect.signature(command, eval_str=True).parameters.values()
        parameters = [parameter for parameter in own if parameter.kind is not parameter.VAR_KEYWORD]
        parameters += [_parameter(key, *hint) for key, hint in declared.items()]
        return with_parameters(with_flags, parameters)

    return decorate


reads_data = takes(ReadOptions)


def with_parameters(command: Command, parameters: list[inspect.Parameter]) -> Command:
    """The same function, as Typer is to see it."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _parameter(key: str, hint: Any, flag: Flag) -> inspect.Parameter:
    typed_as = next(iter(get_args(hint)), hint) if flag.form == "value" else list[str]
    option = typer.Option(flag_of(key), help=flag.help, metavar=flag.metavar, show_default=False)
    annotation = Annotated[typed_as | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
