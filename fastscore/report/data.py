"""A result for machines."""

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any


def to_json(result: object) -> str:
    """A card or a result as `--json` prints it.

    Args:
        result: A card, or what a function returned.

    Returns:
        JSON, in which a table is a list of rows, and NaN and infinity are null.

    Example:
        fs.to_json(fs.check("card.yaml"))
    """
    return json.dumps(_plain(result), indent=2, default=str)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    for method in ("to_dicts", "to_dict", "_asdict", "tolist"):
        if hasattr(value, method):
            return _plain(getattr(value, method)())
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    return [_plain(member) for member in value] if isinstance(value, list | tuple) else value
