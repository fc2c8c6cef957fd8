"""Parquet that Polars by itself would read wrongly."""

from datetime import UTC, datetime

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastscore as fs
from fastscore.parquet.footer import MAGIC, Footer, InMemory, ending, footer_bytes
from tests.cases import card_from

CARD = card_from("items: {x: {cuts: [2]}}")
INSTANTS = [
    datetime(9999, 12, 31, tzinfo=UTC),
    datetime(1, 1, 1, tzinfo=UTC),
    datetime(2024, 6, 1, 1, 2, 3, 4, tzinfo=UTC),
]
WAYS = {"out": {}, "out.parquet": {}, "keyed": {"partition_by": ["score"]}, "out.delta": {}}


def write_int96(path, **columns):
    table = pa.table({"x": [1, 2, 3], **columns})
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    return path


@pytest.mark.parametrize("name", WAYS)
def test_int96_timestamps_keep_any_year_and_their_zone(tmp_path, name):
    nested = [[{"n": 1, "at": at}] for at in INSTANTS]
    path = write_int96(tmp_path / "in.parquet", at=INSTANTS, nested=nested)
    fs.run(CARD, path, tmp_path / name, **WAYS[name])
    found = (pl.read_delta if name == "out.delta" else pl.read_parquet)(tmp_path / name).sort("x")
    for rows in (found, fs.score(CARD, path)):
        assert (rows["at"].to_list(), rows["nested"].to_list()) == (INSTANTS, nested)


def test_int96_timestamps_keep_their_nanoseconds(tmp_path):
    path = write_int96(tmp_path / "in.parquet", at=pa.array([1, None, 10**18 + 1], pa.timestamp("ns")))
    assert fs.score(CARD, path)["at"].to_physical().to_list() == [1, None, 10**18 + 1]


@pytest.mark.parametrize("stated", [0, 2, 9])
@pytest.mark.parametrize("name", WAYS)
def test_the_row_groups_say_how_many_rows_there_are(tmp_path, stated, name):
    pq.write_table(pa.table({"x": range(6)}), path := tmp_path / "in.parquet", row_group_size=4)
    whole = path.read_bytes()
    footer = Footer(footer_bytes(InMemory(whole)))
    path.write_bytes(whole[: -footer.length - 8] + ending(footer.fields.but(rows=stated), footer.key_values))
    assert fs.run(CARD, path, tmp_path / name, **WAYS[name]).rows == 6
    files = f"{tmp_path / name}{'' if name == 'out.parquet' else '/**/part*'}"
    assert duckdb.sql(f"select x from read_parquet('{files}') order by x").fetchall() == [(x,) for x in range(6)]
    assert fs.score(CARD, path)["score"].to_list() == [0, 0, 1, 1, 1, 1]


def damaged(path, column, **options):
    """One bit of the last page of the column flips, where every reader would still decode it."""
    table = pa.table({"other": range(10**6, 10**6 + 5000), "x": range(5000), "y": [0, 1] * 2500})
    pq.write_table(
        table, path, write_page_checksum=True, compression="none", use_dictionary=False, row_group_size=3000,
        data_page_size=4000, write_batch_size=100, **options,
    )  # fmt: skip
    assert fs.score(CARD, path).height == 5000
    whole = bytearray(path.read_bytes())
    whole[whole.index(table[column][4321].as_py().to_bytes(8, "little"), len(MAGIC)) + 2] ^= 1
    path.write_bytes(whole)
    with pytest.raises(OSError, match="CRC"):
        pq.read_table(path, page_checksum_verification=True)
    return path


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize(
    "call",
    [
        lambda path: fs.run(CARD, path, path.with_name("out")),
        lambda path: fs.score(CARD, path, keep=[]),
        lambda path: fs.evaluate(CARD, path, "y"),
        lambda path: fs.fit(path, "y", "zscore"),
    ],
    ids=["run", "score", "evaluate", "fit"],
)
def test_a_page_that_fails_its_checksum_is_never_scored(tmp_path, call, version):
    with pytest.raises(fs.DataError, match=r"in.parquet .* column 'x' in row group 2 fails its checksum"):
        call(damaged(tmp_path / "in.parquet", "x", data_page_version=version))
    assert not (tmp_path / "out").exists()


def test_a_rewrite_does_not_hide_a_damaged_page(tmp_path):
    path = damaged(tmp_path / "in.parquet", "other")
    with pytest.raises(fs.DataError, match="column 'other'"):
        fs.run(CARD, path, tmp_path / "out.csv")
    assert fs.run(CARD, path, tmp_path / "out.csv", keep=["y"]).rows == 5000
