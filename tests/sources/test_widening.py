from datetime import datetime
from decimal import Decimal
from itertools import combinations

import polars as pl
import pytest

from fastscore import DataError, sources

EXTREMES = {
    pl.Int8(): -128,
    pl.UInt8(): 255,
    pl.Int32(): -(2**31),
    pl.UInt32(): 2**32 - 1,
    pl.Int64(): 2**63 - 1,
    pl.UInt64(): 2**64 - 1,
    pl.Float32(): 0.5,
    pl.Float64(): 0.1,
    pl.Decimal(5, 2): Decimal("999.99"),
    pl.Decimal(12, 6): Decimal("0.000001"),
    pl.Decimal(38, 2): Decimal("9" * 36 + ".99"),
}


def common(*dtypes):
    return sources.widen({f"file {at}": {"x": dtype} for at, dtype in enumerate(dtypes)})["x"]


def converted(value, dtype, wide):
    frame = pl.DataFrame({"x": [value]}, {"x": dtype})
    return frame.select(sources.widened("x", dtype, wide)).item()


def test_a_number_is_kept_or_refused():
    for pair in combinations(EXTREMES, 2):
        wide = common(*pair)
        assert wide == common(*reversed(pair))
        for dtype in pair:
            assert converted(1, dtype, wide) == 1
            try:
                assert Decimal(str(converted(EXTREMES[dtype], dtype, wide))) == Decimal(str(EXTREMES[dtype]))
            except DataError:
                assert EXTREMES[dtype] > 2**53
                assert wide == pl.Float64 or dtype == pl.Decimal(38, 2)


@pytest.mark.parametrize(
    ("value", "dtype", "wide"),
    [
        (2**53 + 1, pl.Int64(), pl.Float64()),
        ([2**53 + 1], pl.List(pl.Int64), pl.List(pl.Float64)),
        (datetime(9999, 12, 31), pl.Datetime("us"), pl.Datetime("ns")),
    ],
)
def test_a_value_that_would_change_is_refused(value, dtype, wide):
    with pytest.raises(DataError, match="cannot hold"):
        converted(value, dtype, wide)


@pytest.mark.parametrize(
    ("one", "other", "wide"),
    [
        (pl.Int32(), pl.Int64(), pl.Int64()),
        (pl.Int32(), pl.Float32(), pl.Float64()),
        (pl.Null(), pl.Date(), pl.Date()),
        (pl.Enum(["a"]), pl.Categorical(), pl.String()),
        (pl.Datetime("ms"), pl.Datetime("ns"), pl.Datetime("ns")),
        (pl.List(pl.Int8), pl.List(pl.Int16), pl.List(pl.Int16)),
    ],
)
def test_the_common_type(one, other, wide):
    assert common(one, other) == wide


def test_text_and_numbers_have_none():
    with pytest.raises(DataError, match=r"'x'.*--keep"):
        common(pl.String(), pl.Int64())
