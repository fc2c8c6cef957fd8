"""The base of every section of a card: it gathers all of a section's faults, in plain words."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

from fastscore.card.fields import shown
from fastscore.errors import CardError, listed

KeyPath = tuple[str | int, ...]
MAX_FAULTS_SHOWN = 100


class Fault(NamedTuple):
    place: KeyPath
    message: str

    def __str__(self) -> str:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in self.place)
        return f"{path.removeprefix('.')}: {self.message}" if path else self.message


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="wrap")
    @classmethod
    def _gather_faults(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(data, cls):
            return data
        if not isinstance(data, Mapping):
            raise ValueError(f"expected a mapping of 'key: value' pairs, found {shown(data)}")
        keys = defaults_of(cls)
        strays = [Fault((str(key),), cls._stray_key(str(key))) for key in data if key not in keys]
        try:
            section = handler({key: value for key, value in data.items() if key in keys})
        except ValidationError as error:
            found = faults_in(error)
            raise _as_error([*strays, *found, *cls._further_faults(data, found)]) from None
        if faults := [*strays, *section._faults()]:
            raise _as_error(faults)
        return section

    def _faults(self) -> Iterator[Fault]:
        """The faults that lie between keys which are each sound."""
        yield from ()

    @classmethod
    def _further_faults(cls, data: Mapping[Any, Any], found: list[Fault]) -> Iterator[Fault]:
        """The faults between keys that can still be judged, once `found` has ruled out some keys."""
        yield from ()

    @classmethod
    def _stray_key(cls, key: str) -> str:
        return f"unknown key{suggestion(key, defaults_of(cls)) or '; the keys here are ' + ', '.join(defaults_of(cls))}"

    def to_dict(self) -> dict[str, Any]:
        """Plain data, as a card file holds it. Keys at their defaults are left out."""
        defaults = defaults_of(type(self))
        return {key: _plain(value) for key in defaults if (value := getattr(self, key)) != defaults[key]}


@cache
def defaults_of(kind: type[Section]) -> dict[str, Any]:
    """Each key with its default, a section's own keys before those that it inherits."""
    own_first = [key for base in kind.__mro__ for key in getattr(base, "__annotations__", ())]
    fields = kind.model_fields
    return {key: fields[key].get_default(call_default_factory=True) for key in own_first if key in fields}


def _plain(value: Any) -> Any:
    if isinstance(value, Section):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    return [_plain(member) for member in value] if isinstance(value, tuple | list) else value


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A clause that offers the nearest choice, or nothing."""
    from difflib import get_close_matches

    spellings = {choice.lower(): choice for choice in choices}
    near = get_close_matches(word.lower()[:100], spellings, n=1)
    return f"; did you mean {spellings[near[0]]!r}?" if near else ""


def faults_in(error: ValidationError) -> list[Fault]:
    faults = []
    for found in error.errors(include_url=False):
        message = found["msg"].removeprefix("Value error, ")
        if found["type"] == "missing":
            message = "this key is required"
        elif message.startswith("Input should be"):
            message = f"{message.replace('Input should be', 'expected')}, found {shown(found['input'])}"
        faults.append(Fault(tuple(step for step in found["loc"] if step != "[key]"), message))
    return faults


def _as_error(faults: list[Fault]) -> ValidationError:
    details = [
        InitErrorDetails(type=PydanticCustomError("card", "{text}", {"text": text}), loc=place, input=None)
        for place, text in faults
    ]
    return ValidationError.from_exception_data("card", details)


def card_error(source: str, faults: list[str]) -> CardError:
    heading = f"{source} has {len(faults)} fault{'s' * (len(faults) != 1)}:"
    return CardError("\n  ".join([heading, listed(faults, MAX_FAULTS_SHOWN, "\n  ")]))
