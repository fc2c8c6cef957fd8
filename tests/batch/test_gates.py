import polars as pl
import pytest

import fastscore as fs
from tests.batch.lakes import CARD, OTHER_CARD, RULES, contents, people, put, read

pytestmark = pytest.mark.usefixtures("either_way")


@pytest.fixture
def spoilt(small_lake):
    put(small_lake / "zone=06/f0000.parquet", people(20).with_columns(age=pl.Series([999] * 4 + [20] * 6)))
    return small_lake


@pytest.mark.parametrize("name", ["out", "out.parquet"])
def test_invalid_values_are_named_and_nothing_is_published(spoilt, tmp_path, name):
    with pytest.raises(fs.GateError, match=r"zone=06/f0000.parquet: column age, value '?999'? in 4 rows") as stop:
        fs.run(CARD, spoilt, tmp_path / name)
    assert "--max-invalid" in str(stop.value)
    assert "f0001" not in str(stop.value)
    assert [path.name for path in tmp_path.iterdir()] == ["lake"]


def test_a_share_at_the_bound_passes(spoilt, out):
    with pytest.raises(fs.GateError):
        fs.run(CARD, spoilt, out, max_invalid=0.099)
    assert fs.run(CARD, spoilt, out, max_invalid=0.1).invalid == 4
    assert read(out)["unscored"][20] == "invalid: age"


def test_gates_judge_reused_rows_too(spoilt, out):
    fs.run(CARD, spoilt, out, max_invalid=1)
    before = contents(out)
    with pytest.raises(fs.GateError, match="999"):
        fs.run(CARD, spoilt, out, incremental=True)
    assert contents(out) == before


def test_text_that_is_no_number_is_shown_as_written(tmp_path, out):
    (tmp_path / "a.csv").write_text("age,home\n20,own\nforty,own\n")
    with pytest.raises(fs.GateError, match=r"a.csv: column age, value 'forty' in 1 row"):
        fs.run(CARD, tmp_path / "a.csv", out)


def test_max_missing_bounds_each_item(small_lake, out):
    with pytest.raises(fs.GateError, match=r"item age \(column age\) is missing in 6 rows \(15%\)"):
        fs.run(CARD, small_lake, out, max_missing=0.1)
    fs.run(CARD, small_lake, out, max_missing=0.15)


def test_a_hundred_rows_without_a_score_stop_the_run(tmp_path):
    blank = people(0, 100).with_columns(age=pl.lit(None, pl.Int64))
    fs.run(CARD, blank.head(99), tmp_path / "few")
    with pytest.raises(fs.GateError, match="none of the 100 rows"):
        fs.run(CARD, blank, tmp_path / "many")
    fs.run(CARD, blank, tmp_path / "many", max_missing=1)


def day(lake, number, rows=200, **columns):
    return put(lake / f"day={number}/a.parquet", people(1000 * number, rows).with_columns(**columns))


@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("out", "incremental"),
        *((name, "overwrite") for name in ("out", "out.parquet", "out.csv", "out.xlsx", "out.delta")),
    ],
)
def test_a_vanished_input_does_not_replace_a_good_output(tmp_path, name, flag):
    days = [day(tmp_path / "lake", number, 10) for number in range(6)]

    def run(card=CARD, **options):
        return fs.run(card, tmp_path / "lake", tmp_path / name, **{flag: True}, **options)

    run()
    days.pop(0).unlink()
    assert run().rows == 50
    for path in days[:3]:
        path.unlink()
    before = contents(tmp_path)
    with pytest.raises(fs.GateError, match=r"from 50 rows to 20, a loss of 60%, and --max-shrink is 0.5") as stop:
        run(OTHER_CARD if flag == "overwrite" else CARD)
    assert (contents(tmp_path), stop.value.summary.rows) == (before, 20)
    assert run(max_shrink=0.6).rows == 20


def test_another_input_or_other_options_may_give_fewer_rows(tmp_path, out):
    for number in range(4):
        day(tmp_path / "lake", number)
    for data, options in ((tmp_path / "lake/day=1", {}), (tmp_path / "lake", {"where": "day = 1"}), (people(0), {})):
        fs.run(CARD, tmp_path / "lake", out, overwrite=True)
        assert fs.run(CARD, data, out, overwrite=True, **options).rows <= 200


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"age": pl.lit(None, pl.Int64)}, {}, "none of the 200 new rows"),
        ({"age": pl.lit(None, pl.Int64)}, {"max_missing": 0.5}, r"missing in 200 rows \(100%\)"),
        ({"age": pl.lit(999, pl.Int64)}, {"max_invalid": 0.5}, "200 of 200 new rows"),
        ({"home": pl.lit("OWNER")}, {}, r"item home \(column home\) falls to other_points in 100%, against 33"),
        ({"home": pl.lit("OWNER"), "wider": 1}, {}, "200 new rows are unlike OUT's earlier rows"),
    ],
)
def test_good_days_do_not_dilute_a_bad_one(tmp_path, out, columns, options, message):
    for number in range(9):
        day(tmp_path / "lake", number)
    fs.run(CARD, tmp_path / "lake", out, incremental=True, **options)
    day(tmp_path / "lake", 9, **columns)
    with pytest.raises(fs.GateError, match=message):
        fs.run(CARD, tmp_path / "lake", out, incremental=True, **options)
    assert read(out).height == 1800


def test_a_jump_needs_a_hundred_rows_and_may_be_allowed(tmp_path, out):
    fs.run(CARD, people(0, 300), out)
    strange = people(0, 100).with_columns(home=pl.lit("new"))
    with pytest.raises(fs.GateError, match="--max-jump"):
        fs.run(CARD, strange, out, overwrite=True, max_jump=0.66)
    fs.run(CARD, strange.head(99), out, overwrite=True)
    fs.run(CARD, people(0, 300), out, overwrite=True)
    fs.run(CARD, strange, out, overwrite=True, max_jump=0.67)


def test_a_first_run_is_held_against_the_training_counts(out):
    rules = {**RULES, "items": {**RULES["items"], "age": {"cuts": [30], "missing_points": 0}}}
    fitted = fs.fit(people(0, 700), card=fs.Card.from_dict(rules))
    blank = people(0, 100).with_columns(age=pl.lit(None, pl.Int64))
    with pytest.raises(fs.GateError, match=r"unlike the training data.*\n.*is missing in 100%, against 14.3%"):
        fs.run(fitted, blank, out)
    assert fs.run(fitted, people(0, 100), out).scored == 100
