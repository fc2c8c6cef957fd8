"""What is particular to the compiled loops: memory, masks and loading. The other tests here run on them too."""

import ctypes
import io
import math
import mmap
import random
import subprocess
import sys

import polars as pl
import pyarrow as pa
import pytest

import fastscore as fs
from fastscore import engine
from fastscore.engine.compiled.selection import Selection
from fastscore.engine.computation import Computation
from fastscore.plan import plan_card
from fastscore.plan.nodes import INTEGER, Apply, Binary, Column, Const, Steps
from tests.cases import card_from
from tests.random_cards import random_card, random_frame

CARD = card_from("items: {x: {cuts: [3], missing_points: 5}, y: {when: y, points: 10}}")
BLOCK = 1024
NATIVE = [pl.Int8, pl.UInt16, pl.Int32, pl.Int64, pl.UInt64, pl.Float32, pl.Float64]


def by_hand(frame):
    return [None if y is None else (5 if x is None else x >= 3) + 10 * y for x, y in frame.select("x", "y").rows()]


def rows(count, nulls=0.1):
    rng = random.Random(count)
    values = [[None if rng.random() < nulls else rng.randrange(top) for _ in range(count)] for top in (7, 2)]
    return pl.DataFrame(values, {"x": pl.Int64, "y": pl.Int8}, orient="col").cast({"y": pl.Boolean})


def bits(frame):
    return frame.with_columns(pl.col(pl.Float64).reinterpret(dtype=pl.Int64))


def python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


@pytest.mark.parametrize("seed", range(1000, 1100))
def test_the_loops_give_the_bits_that_polars_gives(seed, use):
    rng, card = random.Random(seed), fs.Card.from_dict(random_card(seed))
    frame = random_frame(seed, rows=200, numeric=NATIVE).sample(3 * BLOCK, with_replacement=True, seed=seed)
    frame = frame.slice(rng.randrange(70), rng.choice([BLOCK, 2 * BLOCK]) + rng.randint(-9, 9))
    found = {}
    for way in ("polars", "loops"):
        use(way)
        found[way] = bits(fs.score(card, frame, points=True, reasons=3, keep=[]))
    assert found["loops"].schema == found["polars"].schema and found["loops"].equals(found["polars"])


@pytest.mark.parametrize("length", [0, 1, 7, 8, 33, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK])
def test_slices_and_chunks(length, use):
    use("loops")
    frame = rows(length + 9)
    for start in range(9):
        part = frame.slice(start, length)
        for shape in (part, pl.concat([part, part.head(3)], rechunk=False)):
            assert fs.score(CARD, shape)["score"].to_list() == by_hand(shape)


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
@pytest.mark.parametrize("length", [1, 8, BLOCK - 8, BLOCK, BLOCK + 1, 2 * BLOCK])
def test_no_byte_past_a_column_is_read(length, use):
    def before_a_forbidden_page(buffer, size):
        end = (size // mmap.PAGESIZE + 1) * mmap.PAGESIZE
        pages = mmap.mmap(-1, end + mmap.PAGESIZE)
        pages[end - size : end] = buffer[:size]
        whole = pa.py_buffer(pages)
        assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(whole.address + end), mmap.PAGESIZE, 0) == 0
        return whole[end - size : end]

    def guarded(column):
        sizes = [(length * width + 7) // 8 for width in (1, column.type.bit_width)]
        pairs = zip(column.buffers(), sizes, strict=True)
        return pa.Array.from_buffers(
            column.type, length, [each and before_a_forbidden_page(each, n) for each, n in pairs]
        )

    use("loops")
    frame = rows(length, nulls=0.3)
    arrays = {column.name: guarded(column.to_arrow()) for column in frame}
    risky = pl.DataFrame(pa.table(arrays))
    assert risky["x"].to_arrow().buffers()[1].address == arrays["x"].buffers()[1].address
    assert fs.score(CARD, risky)["score"].to_list() == by_hand(frame)


def test_nulls_may_first_come_in_any_batch(use):
    use("loops")
    names = "abcdef"
    card = card_from(f"items: {{{', '.join(f'{name}: {{cuts: [1], missing_points: 100}}' for name in names)}}}")
    whole = pl.DataFrame({name: [0, 1] for name in names})
    for name in (*names, *names):
        assert fs.score(card, whole)["score"].to_list() == [0, 6]
        assert fs.score(card, whole.with_columns(pl.col(name).replace(0, None)))["score"].to_list() == [100, 6]


def test_flags_are_counted_between_any_two_rows(use):
    use("loops")
    frame, rng, shown = rows(BLOCK + 100), random.Random(0), []
    scored = engine.scored([CARD], frame.lazy(), engine.Extras(), ["x"], work=engine.Workload())
    scored.rows(lambda _, sums: shown.append(sums)).collect(engine="in-memory")
    (sums,) = shown
    for start, length in [
        (0, len(frame)),
        (63, 1),
        (64, 64),
        *((rng.randrange(99), rng.randrange(999)) for _ in range(99)),
    ]:
        items = scored.tally(length, sums(start, length))[CARD.name]["items"]
        nulls = frame.slice(start, length).null_count().row(0, named=True)
        assert items == {name: {"missing": count} for name, count in nulls.items() if count}


def test_a_run_counts_each_file_apart(use, tmp_path):
    use("loops")
    (lake := tmp_path / "lake").mkdir()
    parts = [rows(count) for count in range(101, 141)]
    for part in parts:
        part.write_parquet(lake / f"{len(part)}.parquet")
    fs.run(CARD, lake, tmp_path / "out", incremental=True)
    (lake / "101.parquet").unlink()
    summary, expected = fs.run(CARD, lake, tmp_path / "out", incremental=True), by_hand(pl.concat(parts[1:]))
    assert (summary.rows, summary.missing) == (len(expected), expected.count(None))
    assert pl.read_parquet(tmp_path / "out/*.parquet")["score"].to_list() == expected


def test_a_lazy_frame_holds_no_loop(use):
    use("loops")
    frame = rows(50)
    query = fs.score(CARD, frame.lazy())
    assert "python" not in query.explain().lower()
    assert pl.LazyFrame.deserialize(io.BytesIO(query.serialize())).collect()["score"].to_list() == by_hand(frame)


LOADED = """
import sys, polars as pl, fastscore as fs
items = {f"i{n}": {"column": "x", "cuts": [n]} for n in range(500)}
card = fs.Card.from_dict({"version": 1, "name": "a", "items": items})
for rows in ROWS:
    assert fs.score(card, pl.select(x=pl.repeat(7, rows)))["score"][0] == 8
    print("numba" in sys.modules)
"""


def test_the_loops_are_loaded_when_that_pays(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    assert python(f"ROWS = [2_000_000]{LOADED}") == "False"  # compiling would cost more than it saves
    python("import fastscore; fastscore.warm_up()")
    compiled = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    assert python(f"ROWS = [2_000_000]{LOADED}") == "True"
    assert python(f"ROWS = [10] * 3{LOADED}").split() == ["False", "False", "True"]
    assert compiled == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}


@pytest.mark.parametrize("way", ["polars", "loops"])
def test_a_node_without_a_loop_stays_with_polars(way, use):
    use(way)
    x = Column(INTEGER, "x")
    outputs = {"rest": Binary(INTEGER, "%", x, Const(INTEGER, 12)), "size": Apply(INTEGER, "abs", (x,))}
    outputs["bin"] = Steps(pl.Int8(), outputs["size"], (10,), "left", (0, 1))
    found = Computation(outputs).apply(pl.LazyFrame({"x": [5, -13, 30]}), {}, engine.Workload()).collect()
    assert found.rows() == [(5, 5, 0), (11, 13, 1), (6, 30, 1)]


@pytest.mark.parametrize(
    "item", ["{cuts: [1, 2]}", "{cuts: [1], special: {9: 4}, missing_points: 1}", "{center: 2, scale: 3}"]
)
def test_polars_only_hands_over_the_columns_of_hot_items(item):
    plan = plan_card(card_from(f"items: {{x: {item}, y: {item}}}"), {"x": INTEGER, "y": pl.Float32()})
    selection = Selection([plan.score], [plan.missing, plan.invalid], math.inf)
    assert (selection.made, selection.passed) == ([plan.score], [])
    assert "special" in item or {node.name for node in selection.given} == {"x", "y"}


@pytest.mark.parametrize("pieces", [2, 40])
@pytest.mark.parametrize("count", [2, 60, 3000])
def test_text_of_any_length_is_found_only_if_it_is_a_key(count, pieces, use):
    use("loops")
    rng = random.Random(count)
    keys = {"".join(rng.choices("ab é", k=rng.randrange(30))): rng.randrange(300) for _ in range(count)}
    # Near misses: one character more, one less, or one other, wherever that falls in a view.
    places = [(key, rng.randrange(len(key) + 1)) for key in keys for _ in range(3)]
    near = [key[:at] + rng.choice(["", "a", "\0"]) + key[at + rng.randrange(2) :] for key, at in places]
    values = rng.choices([*keys, *near, None], k=BLOCK + 99)
    levels = [{"values": [key for key in keys if keys[key] == n], "points": n} for n in set(keys.values())]
    items = {"x": {"levels": levels, "other_points": -1, "missing_points": -2}}
    card = fs.Card.from_dict({"version": 1, "name": "c", "match": "exact", "items": items})
    chunks = [values[len(values) * n // pieces : len(values) * (n + 1) // pieces] for n in range(pieces)]
    frame = pl.concat([pl.DataFrame({"x": some}) for some in chunks], rechunk=True)  # each brings its own buffer
    assert fs.score(card, frame[3:])["score"].to_list() == [-2 if x is None else keys.get(x, -1) for x in values[3:]]


@pytest.mark.parametrize("start", range(1, 9))
def test_nulls_of_a_slice_outlive_their_export(start, use):
    use("loops")
    frame = rows(2 * BLOCK).slice(start)
    assert fs.score(CARD, frame)["score"].to_list() == by_hand(frame)
