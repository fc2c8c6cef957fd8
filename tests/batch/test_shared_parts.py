import polars as pl
import pytest

import fastscore as fs
from tests.cases import card_from

pytestmark = pytest.mark.usefixtures("either_way")
CARD = card_from("items: {x: {cuts: [25]}}")


def test_files_that_share_parts_keep_their_order_and_can_be_updated(tmp_path, monkeypatch):
    monkeypatch.setattr("fastscore.batch.units.MOST_FILES", 2)
    lake, out = tmp_path / "lake", tmp_path / "out"
    lake.mkdir()
    for number in range(5):
        pl.DataFrame({"x": range(10 * number, 10 * number + 10)}).write_parquet(lake / f"{number}.parquet")
    fs.run(CARD, lake, out)
    assert len(list(out.glob("part-*"))) == 3
    assert pl.read_parquet(out).select("x", "score").rows() == [(x, int(x >= 25)) for x in range(50)]

    pl.DataFrame({"x": [99]}).write_parquet(lake / "0.parquet")
    assert fs.run(CARD, lake, out, incremental=True).files_reused >= 2
    assert pl.read_parquet(out)["x"].to_list() == [99, *range(10, 50)]
