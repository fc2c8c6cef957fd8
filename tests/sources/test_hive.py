from urllib.parse import quote

import polars as pl
import pyarrow.parquet as pq
import pytest

from fastscore import DataError, UsageError, sources
from tests.sources.files import listed, put, rows

VALUES = ["05", "1.10", "true", "2024-01-01", "", None, "a b", "a/b", "a=b", "50%", "%41", "a+b", "é", "*?[", "null"]


def test_keys_written_by_pyarrow_keep_their_spelling(tmp_path):
    frame = pl.DataFrame({"x": range(len(VALUES)), "zone": VALUES})
    pq.write_to_dataset(frame.to_arrow(), tmp_path, partition_cols=["zone"])
    assert rows(tmp_path).sort("x").equals(frame)


@pytest.mark.parametrize(
    ("folder", "keys"),
    [
        ("k=a=b", {"k": "a=b"}),
        ("k=%5F_HIVE_DEFAULT_PARTITION__", {"k": "__HIVE_DEFAULT_PARTITION__"}),
        ("k=50%", {"k": "50%"}),
        ("k=a+b", {"k": "a+b"}),
        ("my%20key=1", {"my key": "1"}),
        ("k=1/k=1", {"k": "1"}),
        ("k=1/plain/j=2", {"k": "1", "j": "2"}),
        ("^k$=1", {"^k$": "1"}),
    ],
)
def test_awkward_folders(tmp_path, folder, keys):
    put(tmp_path / folder / "a.parquet")
    assert rows(tmp_path).to_dicts() == [{"x": 1, **keys}]


@pytest.mark.parametrize("folder", ["k=1/k=2", "k=%FF"])
def test_a_key_without_one_meaning_is_refused(tmp_path, folder):
    put(tmp_path / folder / "a.parquet")
    with pytest.raises(DataError, match="Rename"):
        listed(tmp_path)


def test_naming_a_partition_keeps_its_keys_but_not_those_above_the_lake(tmp_path):
    lake = tmp_path / "x=9" / "lake"
    file = put(lake / "y=1" / "m=02" / "a=b.parquet")
    for path in (lake, lake / "y=1", lake / "y=*" / "*", file):
        assert rows(path).to_dicts() == [{"x": 1, "y": "1", "m": "02"}]


def test_the_folder_spells_a_key_that_the_file_repeats(tmp_path):
    put(tmp_path / "zone=05" / "a.parquet", {"zone": [5], "x": [1]})
    assert rows(tmp_path).to_dicts() == [{"zone": "05", "x": 1}]


def test_many_partitions_go_through_one_scan(tmp_path, monkeypatch):
    monkeypatch.setattr("fastscore.sources.parquet._SMALL_FILE_ROWS", 1)
    for number in range(80):
        put(tmp_path / f"k={quote(f'{number:02} /', safe='')}" / "a.parquet", {"x": [number], "text": ["a"]})
    (lazy,) = sources.Scans(tmp_path).values()
    plan = lazy.explain()
    assert plan.startswith("Parquet SCAN")  # no step comes between the files and the engine
    assert lazy.collect()["k"].to_list() == [f"{number:02} /" for number in range(80)]


def test_small_files_joined_into_batches_keep_their_rows_and_keys(tmp_path):
    for number in range(80):
        put(tmp_path / f"k={number:02}" / "a.parquet", {"x": [number]})
    (lazy,) = sources.Scans(tmp_path).values()
    assert lazy.collect().rows() == [(number, f"{number:02}") for number in range(80)]
    assert lazy.filter(x=7).select("k").collect().item() == "07"
    assert lazy.head(3).collect().height == 3


def test_keys_are_typed_only_where_no_spelling_is_lost(tmp_path):
    put(tmp_path / "year=2024" / "zone=05" / "a.parquet")
    assert sources.scan(tmp_path).collect().to_dicts() == [{"x": 1, "year": 2024, "zone": "05"}]


def test_keys_of_text_files(tmp_path):
    put(tmp_path / "zone=05" / "a.csv", b"x,y\n1,2\n")
    assert rows(tmp_path)["zone"].to_list() == ["05"]


@pytest.fixture
def months(tmp_path):
    for number, month in enumerate(["02", "10", "9", "__HIVE_DEFAULT_PARTITION__"]):
        put(tmp_path / "region=eu" / f"month={month}" / "a.parquet", {"x": [number]})
    put(tmp_path / "region=us" / "month=02" / "a.parquet", b"never opened")
    return tmp_path


@pytest.mark.parametrize(
    ("condition", "chosen"),
    [
        ("month = '02'", [0]),
        ("month = 2", [0]),
        ("month >= 9", [1, 2]),
        ("month in ('9', '02')", [0, 2]),
        ("month between 3 and 9.5", [2]),
        ("month != 2", [1, 2]),
        ("month is null", [3]),
    ],
)
def test_where_chooses_partitions_without_opening_others(months, condition, chosen):
    assert rows(months, where=f"region = 'eu' and {condition}")["x"].to_list() == chosen


@pytest.mark.parametrize(
    ("condition", "error", "message"),
    [
        ("region = 'asia' and x = 1", DataError, "No partition"),
        ("region = 1", UsageError, "Quote"),
        ("region =", UsageError, "--where"),
        ("1 = 1", UsageError, "names no"),
        ("region = 'asia'", DataError, "No partition"),
    ],
)
def test_a_bad_where_is_explained(months, condition, error, message):
    with pytest.raises(error, match=message):
        listed(months, where=condition)
