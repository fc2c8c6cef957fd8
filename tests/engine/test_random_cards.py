import os

import polars as pl
import pytest

import fastscore as fs
from fastscore import engine
from fastscore.batch.meter import Meter
from fastscore.batch.units import Unit
from fastscore.plan import bins_of
from tests.random_cards import random_card, random_frame
from tests.reference import score_row

pytestmark = pytest.mark.usefixtures("either_way")

SEEDS = range(int(os.environ.get("RANDOM_CARDS", "300")))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_output_matches_the_plain_reference(seed):
    rules, frame = random_card(seed), random_frame(seed)
    found = fs.score(fs.Card.from_dict(rules), frame, points=True, reasons=3, keep=[])
    # Calculated points may be added in another order; constant ones must agree to the last bit.
    calculated = any("center" in item for item in rules["items"].values())
    for values, row in zip(frame.to_dicts(), found.to_dicts(), strict=True):
        expected = score_row(rules, values, frame.schema, reasons=3)
        assert row.pop("prediction", None) == pytest.approx(expected.pop("prediction", None)), values
        assert row == (pytest.approx(expected, abs=1e-9) if calculated else expected), values


@pytest.mark.parametrize("seed", SEEDS[:40])
def test_a_row_does_not_depend_on_its_batch(seed):
    card, frame = fs.Card.from_dict(random_card(seed)), random_frame(seed, rows=8)
    whole = fs.score(card, frame, points=True, reasons=2)
    assert repr([fs.score(card, row, points=True, reasons=2).row(0) for row in frame.iter_slices(1)]) == repr(
        whole.rows()
    )
    assert fs.score(card, frame.lazy(), points=True, reasons=2).collect(engine="in-memory").equals(whole)
    assert frame.with_columns(fs.expr(card, frame.schema))["score"].equals(whole["score"], check_dtypes=True)


@pytest.mark.parametrize("seed", SEEDS[:60])
def test_bins_and_counts_agree_with_the_points(seed):
    card, frame = fs.Card.from_dict(random_card(seed)), random_frame(seed)
    coded = engine.coded(card, frame.lazy(), points=card.items, work=engine.Workload()).collect()
    scored = engine.scored([card], frame.lazy(), engine.Extras(), frame.columns, work=engine.Workload())
    meter = Meter(Unit((), one_piece=True))
    scored.rows(meter.count).collect()
    counts = scored.tally(*meter.rows, *meter.sums)["random"]
    causes = [cause and cause.partition(":")[0] for cause in coded["unscored"]]
    assert coded["score_bin"].to_list() == [(None, "missing", "invalid").index(cause) for cause in causes]
    assert counts.get("not_applicable", 0) == frame.height - coded.height
    assert (counts["scored"], counts["missing"], counts["invalid"]) == tuple(
        map(causes.count, (None, "missing", "invalid"))
    )
    coded = coded.filter(~pl.col("unscored").cast(pl.String).str.ends_with("applies").fill_null(False))
    for name, item in card.items.items():
        bins = [bins_of(card, name)[index] for index in coded[f"bin_{name}"]]
        kinds = [bin.kind for bin in bins]
        invalid = kinds.count("invalid") + kinds.count("unlisted")
        expected = {"missing": kinds.count("missing"), "invalid": invalid, "other": kinds.count("other")}
        assert counts["items"].get(name, {}) == {kind: rows for kind, rows in expected.items() if rows}
        for bin, points in zip(bins, coded[f"points_{name}"], strict=True):
            assert points == bin.points or (item.kind == "linear" and bin.kind == "ordinary")


@pytest.mark.parametrize("seed", SEEDS[:20])
def test_an_expression_filters_a_parquet_scan(seed, tmp_path):
    card, frame = fs.Card.from_dict(random_card(seed)), random_frame(seed)
    frame.write_parquet(tmp_path / "rows.parquet")
    kept = pl.scan_parquet(tmp_path / "rows.parquet").filter(fs.expr(card, frame.schema) > 0).collect()
    assert kept.height == (fs.score(card, frame)["score"] > 0).sum()


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_a_long_frame_is_scored_as_a_short_one_is(seed):
    card, frame = fs.Card.from_dict(random_card(seed)), random_frame(seed)
    long = fs.score(card, pl.concat([frame] * (30_000 // frame.height), rechunk=True), points=True, reasons=2)
    assert long.tail(frame.height).equals(fs.score(card, frame, points=True, reasons=2))
