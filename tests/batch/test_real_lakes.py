import datetime
from decimal import Decimal

import duckdb
import polars as pl
import pyarrow.parquet as pq
import pytest

import fastscore as fs
from fastscore.batch import splitting
from tests.batch.lakes import CARD, expected, part, people, put, read, write_lake

pytestmark = pytest.mark.usefixtures("either_way")
AWKWARD = ["a/b", "a b", "*?", "[x]", "100%", "%41", "a=b", "é日本", "..", "NULL", "null", "a+b", "a\nb", "05", None]


def by_three_readers(folder, column):
    yield read(folder).sort("id")[column].to_list()
    yield [row[column] for row in sorted(pq.read_table(folder).to_pylist(), key=lambda row: row["id"])]
    yield [
        row[0] for row in duckdb.execute(f"select {column} from read_parquet(?) order by id", [str(folder)]).fetchall()
    ]


@pytest.fixture
def awkward(tmp_path, out):
    frame = people(0, len(AWKWARD)).with_columns(key=pl.Series(AWKWARD))
    fs.run(CARD, put(tmp_path / "in.parquet", frame), out, partition_by=["key"])
    return out


def test_awkward_keys_survive_every_reader_and_a_second_run(awkward, tmp_path):
    fs.run(CARD, awkward, tmp_path / "again", keep=["id"])
    for folder in (awkward, tmp_path / "again"):
        assert list(by_three_readers(folder, "key")) == [AWKWARD] * 3


@pytest.mark.xdist_group("spark")
def test_spark_reads_the_folder(awkward, spark):
    rows = sorted(spark.read.parquet(str(awkward)).select("id", "key", "score").collect())
    assert [row.key for row in rows] == AWKWARD
    assert [row.score for row in rows] == expected(people(0, len(AWKWARD)))


def test_empty_text_goes_to_the_null_partition_and_is_counted(out):
    summary = fs.run(CARD, people(0, 4).with_columns(key=pl.Series(["", None, "a", ""])), out, partition_by=["key"])
    assert summary.empty_keys == 2
    assert list(by_three_readers(out, "key")) == [[None, None, "a", None]] * 3


def test_the_input_keeps_its_empty_and_null_keys(tmp_path, out):
    fs.run(CARD, write_lake(tmp_path / "lake", ["", "__HIVE_DEFAULT_PARTITION__", "a"], files=1, rows=1), out)
    assert list(by_three_readers(out, "zone")) == [["", None, "a"]] * 3


@pytest.mark.parametrize("value", ["__HIVE_DEFAULT_PARTITION__", "x" * 300, 0.5])
def test_keys_that_no_folder_can_name_are_refused(out, value):
    with pytest.raises(fs.FastscoreError, match="--partition-by"):
        fs.run(CARD, people(0).with_columns(key=pl.lit(value)), out, partition_by=["key"])
    assert not list(out.parent.iterdir())


def test_typed_keys_and_scores_as_keys(out):
    frame = people(0, 2).with_columns(day=datetime.date(2024, 1, 31), flag=True)
    fs.run(CARD, frame, out, partition_by=["day", "flag", "band"], keep=["id"])
    assert sorted(path.name for path in (out / "day=2024-01-31/flag=true").iterdir()) == ["band=high", "band=low"]


def test_a_thousand_keys_through_a_small_buffer(tmp_path, out, monkeypatch):
    monkeypatch.setattr(splitting, "BUFFER_BYTES", 1)
    frame = people(0, 1500).with_columns(key=pl.col("id") % 1000)
    put(tmp_path / "lake/a.parquet", frame[:1200]), put(tmp_path / "lake/b.parquet", frame[1200:])
    fs.run(CARD, tmp_path / "lake", out, partition_by=["key"])
    scores = read(out)
    assert scores.sort("id").select("id", "key").equals(frame.select("id", "key"))
    assert scores.select(pl.col("id").diff().over("key").drop_nulls().unique()).item() == 1000


@pytest.mark.parametrize("order", ["abc", "cba", "bca"])
def test_each_file_is_scored_in_its_own_types(tmp_path, out, order):
    card = fs.Card.from_dict({"version": 1, "name": "t", "items": {"high": {"when": "x >= 0.7"}}})
    frames = [
        pl.DataFrame(
            {"id": pl.Series([1], dtype=pl.Int8), "x": pl.Series([0.7], dtype=pl.Float32), "d": Decimal("1.5")}
        ),
        pl.DataFrame({"extra": "e", "d": Decimal("1.125"), "x": [0.69999999], "id": [2**40]}),
        pl.DataFrame({"x": pl.Series([1], dtype=pl.Int16), "id": pl.Series([3], dtype=pl.Int32), "^a.*$": 1}),
    ]
    for name, frame in zip(order, frames, strict=True):
        put(tmp_path / f"lake/{name}.parquet", frame)
    fs.run(card, tmp_path / "lake", out)
    assert list(by_three_readers(out, "score")) == [[1, 1, 0]] * 3
    assert list(by_three_readers(out, "d")) == [[Decimal("1.5"), None, Decimal("1.125")]] * 3
    assert list(by_three_readers(out, "extra")) == [[None, None, "e"]] * 3


def test_whole_numbers_join_floats_only_if_none_changes(tmp_path, out):
    put(tmp_path / "lake/a.parquet", people(0).cast({"id": pl.Float64}))
    put(tmp_path / "lake/b.parquet", people(10))
    fs.run(CARD, tmp_path / "lake", out)
    assert read(out)["id"].to_list() == list(range(20))
    put(tmp_path / "lake/b.parquet", people(2**53, 2))
    with pytest.raises(fs.DataError, match=f"'id'.*{2**53 + 1}"):
        fs.run(CARD, tmp_path / "lake", out, overwrite=True)


def test_keys_are_scored_filtered_and_spelled_as_they_came(small_lake, out):
    card = fs.Card.from_dict({"version": 1, "name": "z", "items": {"zone": {"levels": {"05": 1, "06": 2}}}})
    fs.run(card, small_lake, out, keep=["id"], where="zone = '06'")
    assert [path.name for path in out.iterdir()] == ["zone=06"]
    assert read(out)["score"].to_list() == [2] * 20


def test_a_partition_can_be_written_as_a_partition(small_lake, out):
    for zone in ("zone=05", "zone=06"):
        fs.run(CARD, small_lake / zone, out / zone)
    assert read(out, "zone")["zone"].to_list() == ["05"] * 20 + ["06"] * 20
    assert part(out / "zone=05", 0).exists()


def test_markers_brackets_and_spaces(tmp_path):
    lake = write_lake(tmp_path / "my [lake]")
    (lake / "_SUCCESS").write_text("{}")
    (lake / "zone=05/.f0000.parquet.crc").write_text("crc")
    for name in ("my [out]", "[one].parquet"):
        assert fs.run(CARD, lake, tmp_path / name).rows == read(tmp_path / name).height == 40


@pytest.mark.parametrize("fault", ["empty", "footer", "page", "column", "type"])
def test_a_bad_file_is_named(small_lake, out, fault):
    path = small_lake / "zone=06/f0001.parquet"
    whole = path.read_bytes()
    match fault:
        case "column":
            put(path, people(0).drop("age"))
        case "type":
            put(path, people(0).with_columns(age=[1]))
        case _:
            path.write_bytes(
                {"empty": b"", "footer": whole[:-9], "page": whole[:4] + b"\xff" * 200 + whole[204:]}[fault]
            )
    with pytest.raises(fs.DataError, match=r"zone=06/f0001\.parquet"):
        fs.run(CARD, small_lake, out)
    assert [path.name for path in out.parent.iterdir()] == ["lake"]
