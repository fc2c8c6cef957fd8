import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastscore as fs
from tests.cases import card_from

CARD = card_from("items: {x: {cuts: [1], points: [2, 5]}}")
DATA = {"id": ["a", "b", "c"], "x": [0.0, 1.0, None]}


def test_a_lazy_frame_stays_lazy_and_streams():
    scored = fs.score(card_from("items: {id: {levels: {a: 1, b: 7}}, x: {scale: 3}}"), pl.LazyFrame(DATA))
    assert scored.collect_schema() == {"id": pl.String, "x": pl.Float64, "score": pl.Float64, "unscored": pl.String}
    graph = scored.show_graph(plan_stage="physical", engine="streaming", raw_output=True)
    assert "in-memory-map" not in graph


def test_arrow_comes_back_with_its_own_types():
    table = pa.table(DATA).append_column("day", pa.array([1, 2, 3], pa.timestamp("s")))
    scored = fs.score(CARD, table)
    assert scored.select(table.column_names).equals(table)
    assert scored["score"].to_pylist() == [2, 5, None]
    assert fs.score(CARD, table.to_batches()[0], keep=["id"]).column_names == ["id", "score", "unscored"]


def test_pandas_keeps_its_index_and_odd_columns():
    frame = pd.DataFrame(DATA | {"odd": [{}, 1, "x"]}, index=[7, 7, 3])
    scored = fs.score(CARD, frame)
    pd.testing.assert_frame_equal(scored[frame.columns], frame)
    assert scored["score"].tolist() == [2, 5, pd.NA]
    assert "score" not in frame


def test_files_are_scored_in_their_own_types(tmp_path):
    for type in (pl.Float32, pl.Float64):
        pl.DataFrame({"x": [0.7]}, {"x": type}).write_parquet(tmp_path / f"{type}.parquet")
    assert fs.score(card_from("items: {x: {cuts: [0.7]}}"), tmp_path)["score"].to_list() == [1, 1]


def test_an_empty_frame_has_the_same_columns():
    frame = pl.DataFrame(DATA)
    assert fs.score(CARD, frame.clear(), points=True).equals(fs.score(CARD, frame, points=True).clear())


def test_several_cards_are_prefixed():
    other = card_from("items: {x: {}}", name="raw")
    names = fs.score([CARD, other], pl.DataFrame(DATA), keep="id").columns
    assert names == ["id", "case_score", "case_unscored", "raw_score", "raw_unscored"]


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame, pa.table])
def test_a_clash_names_the_remedy(kind):
    frame = kind(DATA | {"score": [1, 2, 3]})
    with pytest.raises(fs.UsageError, match="--prefix"):
        fs.score(CARD, frame)
    assert pl.DataFrame(fs.score(CARD, frame, prefix="new_"))["new_score"].to_list() == [2, 5, None]


def test_reasons_need_the_card_to_give_them():
    with pytest.raises(fs.UsageError, match="reasons: below"):
        fs.score(CARD, pl.DataFrame(DATA), reasons=1)


def test_scoring_loads_no_heavy_library():
    program = """
import sys, polars as pl, fastscore as fs
fs.score(fs.Card.from_dict({"version": 1, "name": "a", "items": {"x": {"when": "x > 1"}}}), pl.DataFrame({"x": [1]}))
print(*{"numba", "scipy", "sklearn", "pandas", "altair", "obstore", "deltalake", "distributed"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_any_arrow_stream_comes_back_as_a_polars_frame():
    card = fs.Card.from_dict({"version": 1, "name": "c", "items": {"x": {"cuts": [2]}}})
    table = pl.DataFrame({"x": [1, 3]}).to_arrow()
    for stream in (table.to_reader(), pytest.importorskip("duckdb").from_arrow(table)):
        assert fs.score(card, stream).rows() == [(1, 0, None), (3, 1, None)]
