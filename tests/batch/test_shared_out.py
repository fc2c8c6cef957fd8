"""A directory is a place that others use too, on a disk and in a bucket."""

import io
import os

import polars as pl
import pytest

import fastscore as fs
from tests.batch.lakes import CARD, contents, expected, people, put
from tests.sources.s3 import s3, s3_server  # noqa: F401


class Disk:
    def __init__(self, folder):
        self.url, self.options = folder, None

    def put(self, name, content):
        (self.url / name).parent.mkdir(parents=True, exist_ok=True)
        content.write_parquet(self.url / name) if isinstance(content, pl.DataFrame) else (self.url / name).write_bytes(
            content
        )

    def contents(self, prefix=""):
        return {name: data for name, data in sorted(contents(self.url).items()) if data and name.startswith(prefix)}


@pytest.fixture(params=["disk", "bucket"])
def place(request, tmp_path):
    return Disk(tmp_path / "place") if request.param == "disk" else request.getfixturevalue("s3")


@pytest.fixture
def run(place, small_lake):
    def run(data=small_lake, out="out", **options):
        return fs.run(CARD, data, f"{place.url}/{out}", storage_options=place.options, **options)

    run()
    return run


def parts(place):
    return {name: data for name, data in place.contents("out/zone=").items() if "/part-" in name}


def scores(place):
    return [score for data in parts(place).values() for score in pl.read_parquet(io.BytesIO(data))["score"]]


@pytest.mark.parametrize("flag", ["incremental", "overwrite"])
def test_only_what_the_run_wrote_is_removed(place, run, small_lake, flag):
    run(people(0), "out/extra")
    for name in ("NOTES.md", "zone=05/_why.txt", ".hidden/a.parquet"):
        place.put(f"out/{name}", b"mine")
    theirs = {name: data for name, data in place.contents("out/").items() if data == b"mine" or "extra" in name}
    assert run(incremental=True).files_scored == 0
    for path in small_lake.glob("zone=05/*"):
        path.unlink()
    assert run(**{flag: True}).rows == 20
    assert theirs.items() <= place.contents("out/").items()
    assert scores(place) == expected(people(20, 20))


def test_a_partition_that_another_output_holds_is_not_doubled(place, run, small_lake):
    put(small_lake / "zone=07/a.parquet", people(40))
    run(small_lake / "zone=07", "out/zone=07")
    before = place.contents()
    with pytest.raises(fs.DataError, match="zone=07 holds another output"):
        run(incremental=True)
    assert place.contents() == before


@pytest.mark.parametrize("change", ["added", "erased"])
def test_incremental_stops_where_others_have_changed_the_rows(place, run, change):
    name, data = next(iter(parts(place).items()))
    name = name if change == "erased" else "out/zone=06/more.parquet"
    place.put(name, pl.read_parquet(io.BytesIO(data)).head(9))
    before = place.contents()
    with pytest.raises(fs.DataError, match=name.rpartition("/")[2]):
        run(incremental=True)
    assert place.contents() == before
    run(overwrite=True)
    assert sum(name.endswith(".parquet") for name in place.contents()) == 5
    assert scores(place) == expected(people(0, 40))


@pytest.mark.parametrize("zeroed", [slice(None), slice(10, 60)], ids=["whole", "pages"])
def test_a_part_damaged_at_the_same_size_is_written_again(place, run, zeroed):
    name, data = next(iter(parts(place).items()))
    damaged = bytearray(data)
    damaged[zeroed] = bytes(len(damaged[zeroed]))
    place.put(name, bytes(damaged))
    assert run(incremental=True).files_scored == 1
    assert scores(place) == expected(people(0, 40))


def test_a_part_that_a_power_cut_zeroed_is_written_again(small_lake, out):
    fs.run(CARD, small_lake, out)
    path = next(out.rglob("part-*"))
    status = path.stat()
    path.write_bytes(bytes(status.st_size))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert fs.run(CARD, small_lake, out, incremental=True).files_scored == 1


def test_links_empty_folders_modes_and_late_files_outlive_the_swap(small_lake, out):
    fs.run(CARD, small_lake, out)
    (out / "link").symlink_to("nowhere")
    (out / "empty").mkdir()
    (out / "zone=05").chmod(0o700)
    fs.run(CARD, small_lake, out, overwrite=True, on_publish=lambda: (out / "late.txt").write_text("mine"))
    assert (out / "link").is_symlink()
    assert (out / "empty").is_dir()
    assert (out / "zone=05").stat().st_mode & 0o777 == 0o700
    assert (out / "late.txt").read_text() == "mine"


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "arrow"])
@pytest.mark.parametrize("change", ["replaced", "cut"])
def test_an_input_that_changes_during_the_run_is_not_published(place, tmp_path, out, suffix, change):
    def saved(frame):
        getattr(frame, {"jsonl": "write_ndjson", "arrow": "write_ipc"}.get(suffix, f"write_{suffix}"))(
            data := io.BytesIO()
        )
        return data.getvalue()

    frame, name = people(0, 200), f"in.{suffix}"
    place.put(name, saved(frame))
    other = saved(frame.select("age", "id", "home")) if change == "replaced" else saved(frame)[:500]
    with pytest.raises(fs.DataError, match=f"{name} changed during the run"):
        fs.run(
            CARD, f"{place.url}/{name}", out, storage_options=place.options, progress=lambda *_: place.put(name, other)
        )
    assert not out.exists()


def test_a_file_that_arrives_during_the_run_waits_for_the_next(small_lake, out):
    summary = fs.run(CARD, small_lake, out, progress=lambda *_: put(small_lake / "zone=07/a.parquet", people(40)))
    assert summary.rows == 40
