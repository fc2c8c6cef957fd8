import json
import subprocess
import sys

import polars as pl
import pyarrow.parquet as pq
import pytest

import fastscore as fs
from fastscore.batch import units
from fastscore.batch.layout import Layout
from tests.batch.lakes import CARD, OTHER_CARD, RULES, contents, expected, part, people, put, read, record_of

pytestmark = pytest.mark.usefixtures("either_way")


@pytest.mark.parametrize("most_files", [1, 3, 500])
def test_rows_keep_their_order_and_partitions(small_lake, out, monkeypatch, most_files):
    monkeypatch.setattr(units, "MOST_FILES", most_files)
    summary = fs.run(CARD, small_lake, out)
    scores = read(out, "zone")
    assert scores.columns == ["id", "age", "home", "score", "unscored", "band", "zone"]
    assert scores["id"].to_list() == list(range(40))
    assert scores["score"].to_list() == expected(people(0, 40))
    assert scores["zone"].to_list() == ["05"] * 20 + ["06"] * 20
    assert (summary.rows, summary.scored, summary.missing, summary.invalid, summary.files) == (40, 34, 6, 0, 4)
    assert summary.cards["small"].items["home"].other == 14
    assert sorted(path.name for path in out.parent.iterdir()) == ["lake", "out"]


@pytest.mark.parametrize("name", ["one.parquet", "one.csv"])
@pytest.mark.parametrize("mixed", [False, True])
def test_one_file(small_lake, tmp_path, name, mixed):
    if mixed:
        put(small_lake / "zone=05/f0001.parquet", people(10).cast({"age": pl.Float32, "id": pl.Int16}))
    fs.run(CARD, small_lake, tmp_path / name, keep=["zone", "id"])
    if name.endswith(".csv"):
        scores = pl.read_csv(tmp_path / name, schema_overrides={"zone": pl.String})
        record = json.loads((tmp_path / ".one.csv.fastscore.json").read_text())
    else:
        scores, record = pl.from_arrow(pq.read_table(tmp_path / name)), record_of(tmp_path / name)
    assert scores.columns == ["zone", "id", "score", "unscored", "band"]
    assert scores["score"].to_list() == expected(people(0, 40))
    assert scores["zone"][0] == "05"
    assert record["counts"]["small"]["rows"] == 40


@pytest.mark.parametrize("kind", [lambda frame: frame, pl.DataFrame.lazy, pl.DataFrame.to_arrow])
def test_a_frame_is_input_too(out, kind):
    fs.run(CARD, kind(people(0)), out, partition_by=["home"])
    assert read(out).sort("id")["score"].to_list() == expected(people(0))


@pytest.mark.parametrize("options", [{}, {"partition_by": ["home"]}])
def test_order_and_counts_hold_across_batches(tmp_path, out, options):
    rows = 300_000
    frame = pl.select(id=pl.int_range(rows), age=(pl.int_range(rows) % 10).replace(0, None), home=pl.lit("own"))
    (tmp_path / "lake").mkdir()
    for name in "ab":
        frame.write_parquet(tmp_path / f"lake/{name}.parquet", row_group_size=7_000)
    summary = fs.run(CARD, tmp_path / "lake", out, **options)
    assert read(out)["id"].equals(pl.concat([frame["id"]] * 2))
    assert (summary.rows, summary.missing) == (2 * rows, 2 * rows // 10)


def test_several_cards_in_one_pass(small_lake, out):
    second = fs.Card.from_dict({**RULES, "name": "more", "intercept": 5})
    summary = fs.run([CARD, second], small_lake, out, keep=["id"])
    assert read(out)["more_score"].to_list() == expected(people(0, 40), 5)
    assert (summary.rows, list(summary.cards)) == (40, ["small", "more"])


def test_text_and_parquet_files_in_one_run(tmp_path, out):
    people(0).write_csv(tmp_path / "a.csv")
    fs.run(CARD, [tmp_path / "a.csv", put(tmp_path / "b.parquet", people(10))], out, keep=["home"])
    assert read(out)["score"].to_list() == expected(people(0, 20))


@pytest.mark.parametrize("rows", [0, 10])
def test_files_of_no_rows(tmp_path, out, rows):
    for number, height in enumerate([0, rows, 0, rows]):
        put(tmp_path / f"lake/k={number}/f.parquet", people(0, height))
    for _ in range(2):
        assert fs.run(CARD, tmp_path / "lake", out, incremental=True).rows == 2 * rows
    assert read(out, "k")["k"].to_list() == ["1"] * rows + ["3"] * rows
    assert pq.read_table(out).num_rows == 2 * rows


@pytest.mark.parametrize("name", ["none.csv", "none.parquet"])
def test_one_file_of_no_rows_has_its_columns(tmp_path, name):
    assert fs.run(CARD, people(0, 0), tmp_path / name, keep=["id"]).rows == 0
    reader = pl.read_csv if name.endswith(".csv") else pl.read_parquet
    assert reader(tmp_path / name).columns == ["id", "score", "unscored", "band"]


def test_the_record(small_lake, out):
    fs.run(CARD, small_lake, out, keep=["id"], storage_options={"secret": "hunter2"})
    record = record_of(out)
    assert (record["format"], record["version"]) == (1, fs.__version__)
    assert record["cards"] == [{"name": "small", "hash": CARD.rules_hash}]
    assert (record["input"], record["options"]["keep"]) == ([str(small_lake)], ["id"])
    assert record["counts"]["small"]["items"]["age"] == {"missing": 6}
    inputs = [entry["path"] for piece in record["pieces"] for entry in piece["inputs"]]
    assert inputs == sorted(map(str, small_lake.rglob("*.parquet")))
    assert "hunter2" not in json.dumps(record)


@pytest.mark.parametrize("name", ["out", "out.parquet"])
def test_an_existing_out_is_refused_or_replaced_whole(small_lake, tmp_path, name):
    fs.run(CARD, small_lake, tmp_path / name)
    with pytest.raises(fs.UsageError, match="--overwrite"):
        fs.run(CARD, small_lake, tmp_path / name)
    (tmp_path / name).chmod(0o700)
    fs.run(OTHER_CARD, small_lake / "zone=05", tmp_path / name, overwrite=True)
    assert read(tmp_path / name)["score"].to_list() == expected(people(0, 20), 100)
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("flag", ["overwrite", "incremental"])
def test_a_foreign_directory_is_never_replaced(small_lake, out, flag):
    fs.run(CARD, small_lake, out / "day=1")  # holding an output does not make it one
    before = contents(out)
    with pytest.raises(fs.UsageError, match="did not write"):
        fs.run(CARD, small_lake, out, **{flag: True})
    assert contents(out) == before


def test_out_stays_apart_from_the_inputs(small_lake, tmp_path, out):
    fs.run(CARD, small_lake, out, keep=["age", "home"], prefix="old_")
    (tmp_path / "link").symlink_to(small_lake)
    (tmp_path / "file_links").mkdir()
    (tmp_path / "file_links/a.parquet").symlink_to(part(out / "zone=05", 0))
    (tmp_path / "folder_links").mkdir()
    (tmp_path / "folder_links/a").symlink_to(small_lake / "zone=05")
    one = small_lake / "zone=05/f0000.parquet"
    before = contents(tmp_path)
    for data, target in [
        (small_lake, small_lake),
        (small_lake, small_lake / "scores"),
        (small_lake, tmp_path / "link/scores"),
        (tmp_path / "link", small_lake / "new.parquet"),
        (small_lake / "*/*.parquet", small_lake / "scores"),
        (out / "zone=05", out),
        (one, one),
        (tmp_path / "file_links", out),
        (tmp_path / "folder_links", small_lake / "zone=05/scores"),
    ]:
        with pytest.raises(fs.UsageError, match="lies inside the input"):
            fs.run(CARD, data, target, overwrite=True)
    assert contents(tmp_path) == before


def test_out_may_lie_beside_the_files_of_a_glob(tmp_path, out):
    put(tmp_path / "a.parquet", people(0))
    assert fs.run(CARD, tmp_path / "*.parquet", out).rows == 10


def test_a_reader_that_listed_the_old_output_cannot_open_the_new(small_lake, out):
    fs.run(CARD, small_lake, out)
    listed = list(out.rglob("part-*"))
    fs.run(OTHER_CARD, small_lake, out, overwrite=True)
    assert not any(path.exists() for path in listed)


def test_an_out_that_is_a_link_stays_one(small_lake, tmp_path, out):
    fs.run(CARD, small_lake, out)
    (tmp_path / "latest").symlink_to(out)
    fs.run(OTHER_CARD, small_lake, tmp_path / "latest", overwrite=True)
    assert (tmp_path / "latest").is_symlink()
    assert read(out)["score"][0] == 101


@pytest.mark.parametrize(
    ("keep", "rows", "message"),
    [([], 9, "10 rows were expected, but 9 were written"), (None, 9, "fewer rows than"), (None, 11, "more rows than")],
)
def test_lost_rows_stop_the_run(small_lake, out, monkeypatch, keep, rows, message):
    conform = Layout.conform
    monkeypatch.setattr(
        Layout, "conform", lambda *given, **more: pl.concat([conform(*given, **more).collect()] * 2).head(rows).lazy()
    )
    with pytest.raises(fs.DataError, match=message):
        fs.run(CARD, small_lake / "zone=05/f0000.parquet", out, keep=keep)
    assert not out.exists()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out", {"overwrite": True, "incremental": True}, "exclude each other"),
        ("out.csv", {"incremental": True}, "needs a directory"),
        ("out.parquet", {"partition_by": ["home"]}, "needs a directory"),
        ("out", {"partition_by": ["nowhere"]}, "partitioned by nowhere"),
        ("out", {"max_invalid": 5}, "from 0 to 1"),
        ("out", {"max_missing": float("nan")}, "from 0 to 1"),
    ],
)
def test_bad_calls_leave_nothing(small_lake, tmp_path, name, options, message):
    with pytest.raises(fs.UsageError, match=message):
        fs.run(CARD, small_lake, tmp_path / "new" / name, **options)
    assert not (tmp_path / "new").exists()


def test_a_run_loads_no_heavy_library_and_needs_one_thread(small_lake, tmp_path, out, monkeypatch):
    CARD.save(tmp_path / "card.yaml")
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")
    code = "import sys, fastscore; fastscore.run(*sys.argv[1:]); print(*sys.modules)"
    call = [sys.executable, "-c", code, tmp_path / "card.yaml", small_lake, out]
    loaded = subprocess.run(call, capture_output=True, text=True, check=True, timeout=120).stdout.split()
    assert not {"numba", "scipy", "pandas", "sklearn", "distributed", "obstore", "deltalake"} & set(loaded)
