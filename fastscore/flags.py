"""An option is declared once, as a key of a TypedDict. The command line makes its flag from that."""

import re
from typing import Literal, NamedTuple

_SWITCHES = (
    "overwrite",
    "incremental",
    "append",
    "replace_partitions",
    "ragged",
    "refit",
    "keep_na",
    "delta",
    "intercept",
)
_WORDS = "none|first|last|whole|fraction|dmy|mdy|cp125\\d|range|sd|sql|pmml|points|VALUE|[.,](?= )"
_VALUE = rf"(?: (\d+(?:\.\d+)?(?!\w)|(?:{_WORDS})(?!\w)))?"
_FLAG = re.compile(rf"""(?<![\w'"/=-])(?<!export )(?<!`fit )--([a-z][a-z-]*[a-z])(?![\w/]){_VALUE}""")


class Flag(NamedTuple):
    help: str
    metavar: str | None = None
    form: Literal["value", "names", "pairs", "lists", "numbers", "codes"] = "value"
    """How it is typed: as its own type, as a,b, or repeated as KEY=VALUE, KEY=a,b, KEY=1,2 or [KEY=]a,b."""


def flag_of(key: str) -> str:
    """How the command line spells a keyword."""
    return "--constant" if key == "constants" else f"--{key.replace('_', '-')}"


def with_keywords(message: str) -> str:
    """`--header-row 0` becomes `header_row=0`, and `--keep` becomes `keep`."""

    def keyword(flag: re.Match[str]) -> str:
        key, value = flag[1].replace("-", "_"), flag[2]
        if key in _SWITCHES or key.startswith("no_"):
            return f"{key.removeprefix('no_')}={key in _SWITCHES}" + (f" {value}" if value else "")
        key = "constants" if key == "constant" else key
        return key if value is None else f"{key}={value if value[0].isdigit() or value.isupper() else repr(value)}"

    return _FLAG.sub(keyword, message)
