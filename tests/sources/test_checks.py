import polars as pl
import pytest

import fastscore as fs

CARD = fs.Card.from_dict({"version": 1, "name": "c", "items": {"x": {"cuts": [3], "missing_points": 7}}})
FRAME = pl.DataFrame({"x": [1, 2, 4, 99] * 10, "y": [0, 0, 1, 1] * 10})
CALLS = {
    "score": lambda data, **more: fs.score(CARD, data, **more),
    "run": lambda data, **more: fs.run(CARD, data, "never", **more),
    "check": lambda data, **more: fs.check(CARD, data, **more),
    "evaluate": lambda data, **more: fs.evaluate(CARD, data, "y", **more),
    "drift": lambda data, **more: fs.drift(CARD, data, data, **more),
    "compare": lambda data, **more: fs.compare(data, "y", **more),
    "fit": lambda data, **more: fs.fit(data, "y", "zscore", **more),
    "best_cuts": lambda data, **more: fs.best_cuts(data, "y", **more),
    "export": lambda data, **more: fs.export(CARD, "sql", data=data, **more),
}


@pytest.mark.parametrize("name", CALLS)
def test_no_keyword_is_ignored(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.write_parquet("table.parquet")
    with pytest.raises(fs.UsageError, match=f"{name} has no option 'seperator'; did you mean 'separator'"):
        CALLS[name](FRAME, seperator=";")
    with pytest.raises(fs.UsageError, match="filter a frame"):
        CALLS[name](FRAME, where="day = 1")
    for data in (FRAME, "table.parquet"):
        with pytest.raises(fs.UsageError, match=r"--missing is for CSV.*missing_values"):
            CALLS[name](data, missing=["99"])


def test_a_misspelt_option_of_the_function_itself_is_suggested():
    with pytest.raises(fs.UsageError, match="did you mean 'weights'"):
        fs.evaluate(CARD, FRAME, "y", weight="x")


@pytest.mark.parametrize("codes", [[99], ["99"], "99", 99])
def test_missing_codes_may_be_numbers(codes, tmp_path):
    FRAME.write_csv(tmp_path / "table.csv")
    assert fs.score(CARD, tmp_path / "table.csv", missing=codes)["score"].head(4).to_list() == [0, 0, 1, 7]


@pytest.mark.parametrize("name", ["score", "run", "check", "evaluate", "drift"])
def test_a_column_of_a_wrong_type_is_blamed_on_its_file(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.write_parquet("lake/a.parquet", mkdir=True)
    FRAME.cast({"x": pl.Date}).write_parquet("lake/b.parquet")
    with pytest.raises(fs.DataError, match=r"lake/b.parquet: item 'x': column 'x' is Date"):
        CALLS[name]("lake")


def test_files_that_disagree_on_a_kept_column_are_named(tmp_path):
    FRAME.write_parquet(tmp_path / "a.parquet")
    FRAME.cast({"y": pl.String}).write_parquet(tmp_path / "b.parquet")
    with pytest.raises(fs.DataError, match=r"'y' is Int64 in \S+a.parquet and String in \S+b.parquet"):
        fs.score(CARD, tmp_path)
