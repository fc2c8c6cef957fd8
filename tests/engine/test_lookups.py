"""However text is stored, and however many levels a card lists, the points are those of a plain dict."""

import random

import polars as pl
import pytest

import fastscore as fs

pytestmark = pytest.mark.usefixtures("either_way")


@pytest.mark.parametrize("groups", [3, 40])
@pytest.mark.parametrize("levels", [1, 5, 128, 129, 2500])
@pytest.mark.parametrize("stored", ["text", "categorical", "enum"])
def test_levels(stored, levels, groups, tmp_path):
    rng = random.Random(levels)
    points = {f"level {n}" * rng.randint(1, 3): n % groups for n in range(levels)}
    values = [*list(points)[1:], "", "stray", None] * 2  # the first level is one that an Enum has never heard of
    dtype = {"text": pl.String, "categorical": pl.Categorical, "enum": pl.Enum(sorted(set(values) - {None}))}[stored]
    frame = pl.DataFrame({"x": pl.Series(values, dtype=dtype)})
    listed = [{"values": [key for key in points if points[key] == n], "points": n} for n in set(points.values())]
    first, last = (f"'{key}'" for key in (next(iter(points)), values[0] or "stray"))
    items = {
        "x": {"levels": listed, "other_points": -1, "missing_points": -2},
        "among": {"when": f"x in ({first}, 'stray') or x = {first}", "points": 100, "missing_points": 0},
        "unequal": {"when": f"x != {first} and x != {last} or x is null", "points": 1000},
    }
    card = fs.Card.from_dict({"version": 1, "name": "c", "items": items})
    expected = [
        998 if x is None else points.get(x, -1) + 100 * (x == "stray") + 1000 * (f"'{x}'" != last) for x in values
    ]
    frame.write_parquet(tmp_path / "in.parquet")
    fs.run(card, tmp_path / "in.parquet", tmp_path / "out.parquet")
    assert fs.score(card, frame)["score"].to_list() == expected
    assert fs.score(card, frame.lazy()).collect()["score"].to_list() == expected
    assert pl.read_parquet(tmp_path / "out.parquet")["score"].to_list() == expected
