"""The worked cases, as cards and frames."""

import tempfile
from pathlib import Path

import polars as pl
import pytest
import yaml

import fastscore as fs

CASES = [
    pytest.param(case, id=case["name"]) for case in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
]


def card_from(text, name="case"):
    """A card from a file's text, less its first two lines."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "card.yaml")
        path.write_text(f"version: 1\nname: {name}\n{text}", encoding="utf-8")
        return fs.load(path)


def frame_of(case):
    return pl.DataFrame([pl.Series(name, values, getattr(pl, type)) for name, (type, values) in case["data"].items()])
