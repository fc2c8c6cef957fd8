"""A card that a release wrote opens whole, and means what it meant. Never regenerate the files in released/."""

from pathlib import Path

import polars as pl
import pytest

import fastscore as fs

STORED = Path(__file__).with_name("released") / "points.yaml"


def test_a_fitted_card_of_version_1(tmp_path):
    card = fs.load(STORED)
    frame = pl.DataFrame({"age": [40, 40, 49], "housing": ["rent", "other", "own"]})
    scored = fs.score(card, frame, reasons=1)
    assert scored.select("score", "reason_1").rows() == [(528, "housing"), (525, "housing"), (539, "age")]
    assert scored["prediction"][0] == pytest.approx(0.19518051599790492)
    assert not card.edited
    assert fs.drift(card, frame).counts["reference_rows"] == 1000
    card.save(tmp_path / "again.yaml")
    assert (tmp_path / "again.yaml").read_text() == STORED.read_text()
