import polars as pl
import pytest

import fastscore as fs
from tests.cases import CASES, card_from, frame_of

pytestmark = pytest.mark.usefixtures("either_way")


@pytest.mark.parametrize("case", CASES)
def test_whole_and_a_row_at_a_time(case):
    card, frame = card_from(case["card"]), frame_of(case)
    options = {"points": True, "reasons": case.get("reasons", 0)}
    whole = fs.score(card, frame, **options)
    for name, values in case["expect"].items():
        assert whole[name].to_list() == (pytest.approx(values) if name == "prediction" else values)
    rows = [fs.score(card, row, **options).row(0) for row in frame.iter_slices(1)]
    assert repr(rows) == repr(whole.rows())
    assert frame.select(fs.expr(card, frame.schema)).equals(whole.select(pl.col("score")))
