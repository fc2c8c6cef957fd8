import random
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastscore as fs
from fastscore import sources
from fastscore.batch import units
from tests.batch.lakes import CARD, OTHER_CARD, contents, part, people, put, read, record_of

pytestmark = pytest.mark.usefixtures("either_way")


def update(lake, out, **options):
    """An incremental run, held against a fresh one."""
    summary = fs.run(CARD, lake, out, incremental=True, **options)
    fresh = fs.run(CARD, lake, out.with_name("fresh"), overwrite=True, **options)
    assert_frame_equal(read(out), read(out.with_name("fresh")))
    assert summary.cards == fresh.cards
    return summary.files_scored, summary.files_reused, summary.files_removed


def test_only_new_and_changed_files_are_scored(small_lake, out):
    fs.run(CARD, small_lake, out)
    untouched = part(out / "zone=06", 1).stat().st_ino
    put(small_lake / "zone=07/f0000.parquet", people(100))
    put(small_lake / "zone=06/f0000.parquet", people(200))
    (small_lake / "zone=05/f0000.parquet").unlink()
    assert update(small_lake, out) == (2, 2, 1)
    assert part(out / "zone=06", 1).stat().st_ino == untouched
    shutil.rmtree(small_lake / "zone=05")
    assert update(small_lake, out) == (0, 3, 1)
    assert not (out / "zone=05").exists()


def test_with_nothing_changed_nothing_is_read_or_written(small_lake, out, monkeypatch):
    first, before = fs.run(CARD, small_lake, out), (out.stat().st_ino, contents(out))
    monkeypatch.setattr(sources, "describe", None, raising=False)
    again = fs.run(CARD, small_lake, out, incremental=True)
    assert (again.files_scored, again.cards) == (0, first.cards)
    assert (out.stat().st_ino, contents(out)) == before


@pytest.mark.parametrize("options", [{}, {"partition_by": ["band"]}])
def test_any_history_gives_what_a_fresh_run_gives(small_lake, out, options):
    chance = random.Random(1)
    fs.run(CARD, small_lake, out, **options)
    for step in range(8):
        if step % 3 == 2:
            chance.choice(sorted(small_lake.rglob("*.parquet"))).unlink()
        else:
            name = f"zone=0{chance.randint(4, 6)}/f000{chance.randint(0, 2)}.parquet"
            put(small_lake / name, people(100 * step, chance.randint(0, 12)))
        update(small_lake, out, **options)


def test_a_new_column_rewrites_every_part(small_lake, out):
    fs.run(CARD, small_lake, out)
    put(small_lake / "zone=07/f.parquet", people(50).with_columns(note=pl.lit("new")))
    assert update(small_lake, out) == (5, 0, 0)


def test_a_damaged_output_is_mended(small_lake, out):
    fs.run(CARD, small_lake, out)
    part(out / "zone=05", 1).unlink()
    part(out / "zone=06", 0).write_bytes(b"cut")
    assert update(small_lake, out) == (2, 2, 0)


def test_another_card_other_options_or_another_input_are_refused(small_lake, out):
    fs.run(CARD, small_lake, out)
    before = contents(out)
    for card, data, options, message in [
        (OTHER_CARD, small_lake, {}, "another card"),
        (CARD, small_lake, {"points": True}, "--points"),
        (CARD, small_lake, {"keep": ["id"]}, "--keep"),
        (CARD, small_lake / "zone=05", {}, "another INPUT"),
    ]:
        with pytest.raises(fs.UsageError, match=message):
            fs.run(card, data, out, incremental=True, **options)
    assert contents(out) == before


@pytest.mark.parametrize(("card", "reused"), [(CARD, 1), (OTHER_CARD, 0)])
def test_an_interrupted_run_is_resumed_if_it_had_the_same_card(small_lake, out, monkeypatch, card, reused):
    def interrupt(done, whole):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(units, "MOST_FILES", 1)
    with pytest.raises(KeyboardInterrupt):
        fs.run(card, small_lake, out, incremental=True, progress=interrupt)
    assert not out.exists()
    with pytest.raises(fs.UsageError):
        fs.run(CARD, small_lake, out, partition_by=["mistyped"])
    assert update(small_lake, out) == (4 - reused, reused, 0)
    assert len(record_of(out)["pieces"]) == 4
