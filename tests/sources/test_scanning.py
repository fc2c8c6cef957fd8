from decimal import Decimal

import polars as pl
import pyarrow.parquet as pq
import pytest

from fastscore import DataError, sources
from tests.sources.files import put

KINDS = [
    pl.DataFrame({"x": pl.Series([1], dtype=pl.Int8), "y": pl.Series([0.5], dtype=pl.Float32)}),
    pl.DataFrame({"y": [0.25], "x": [2**40], "extra": [Decimal("1.25")]}),
    pl.DataFrame({"x": [3], "y": [0.0], "level": pl.Series(["a"], dtype=pl.Enum(["a", "b"]))}),
    pl.DataFrame({"x": [4], "y": [0.0], "level": pl.Series(["a"], dtype=pl.Enum(["b", "a"]))}),
]


@pytest.fixture(params=[1, 20], ids=["few", "many"])
def copies(request):
    """Footers are read one way for a few files, and another for many."""
    return request.param


@pytest.fixture
def lake(tmp_path, copies):
    for number, frame in enumerate(KINDS):
        for copy in range(copies):
            put(tmp_path / f"{number}-{copy:02}.parquet", frame)
    return tmp_path


def test_each_run_of_files_keeps_its_own_types(lake, copies):
    parts = [part.collect() for part in sources.Scans(lake).values()]
    assert [(part.schema, part.height) for part in parts] == [(frame.schema, copies) for frame in KINDS]
    assert {file.rows for file in sources.describe(sources.list_files(lake))} == {1}


def test_one_scan_widens(lake):
    whole = sources.scan(lake).select("x", "y").unique(maintain_order=True).collect()
    assert whole.rows() == [(1, 0.5), (2**40, 0.25), (3, 0.0), (4, 0.0)]


@pytest.mark.parametrize(("length", "fault"), [(0, "is empty"), (3, "cannot be read"), (-9, "cannot be read")])
def test_a_cut_file_is_named_before_any_work(lake, length, fault):
    path = lake / "2-00.parquet"
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(DataError, match=f"2-00.parquet {fault}"):
        sources.Scans(lake)


def test_files_that_lack_a_column_are_named(lake):
    with pytest.raises(DataError, match=r"0-00.parquet has no column 'extra'") as caught:
        sources.Scans(lake, sources.Wanted(columns=["x", "extra"]))
    assert len(str(caught.value).splitlines()) <= 6


def test_a_near_name_is_offered(tmp_path):
    with pytest.raises(DataError, match="did you mean 'Income'"):
        sources.Scans(put(tmp_path / "a.parquet", {"Income": [1]}), sources.Wanted(columns=["income"]))


def test_a_damaged_page_is_traced_to_its_file(tmp_path):
    for name in "abc":
        put(tmp_path / f"{name}.parquet", {"x": range(1000)})
    content = (tmp_path / "b.parquet").read_bytes()
    put(tmp_path / "b.parquet", content[:4] + b"\xff" * 100 + content[104:])
    with (
        pytest.raises(DataError, match=r"b\.parquet cannot be read"),
        sources.Scans(tmp_path, sources.Wanted(rest=True)).reading() as scans,
    ):
        scans.joined().collect()


def test_an_error_that_no_file_explains_passes(tmp_path):
    with pytest.raises(OSError, match="disk"), sources.Scans(put(tmp_path / "a.parquet")).reading():
        raise OSError("disk full")


def test_files_of_many_writers_read_as_in_pyarrow_or_are_named(shared):
    refused = []
    for path in sorted((shared / "data" / "parquet").glob("*.parquet")):
        try:
            with sources.Scans(path, sources.Wanted(rest=True)).reading():
                assert sources.scan(path).collect().height == pq.ParquetFile(path).read().num_rows
        except DataError as error:
            assert path.name in str(error)
            refused.append(path.name)
    assert refused == ["byte_stream_split_extended.gzip.parquet"]
