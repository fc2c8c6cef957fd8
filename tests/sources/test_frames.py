import polars as pl
import pytest

from fastscore import DataError, sources

pd = pytest.importorskip("pandas")

FRAME = pl.DataFrame({"x": [1.5, None], "text": ["a", None]})


@pytest.mark.parametrize("frame", [FRAME, FRAME.lazy(), FRAME.to_arrow(), FRAME.to_pandas().set_axis([7, 9])])
def test_frames_of_each_library(frame):
    assert sources.scan(frame).collect().equals(FRAME)
    with pytest.raises(DataError, match="has no column 'y'"):
        sources.Scans(frame, sources.Wanted(columns=["y"]))


def test_a_mixed_pandas_column_matters_only_when_it_is_needed():
    frame = pd.DataFrame({"x": [1, 2], "mixed": [1, "a"]})
    assert sources.as_lazy(frame, ["x"]).collect().columns == ["x"]
    with pytest.raises(DataError, match="'mixed'"):
        sources.as_lazy(frame)


def test_a_repeated_pandas_column_is_refused():
    with pytest.raises(DataError, match="two columns"):
        sources.as_lazy(pd.DataFrame([[1, 2]], columns=["x", "x"]))
