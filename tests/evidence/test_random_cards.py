import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import fastscore as fs
from tests.random_cards import random_card, random_frame

pytestmark = pytest.mark.usefixtures("either_way")


@pytest.mark.parametrize("seed", range(10))
def test_any_card_agrees_with_its_own_scores(seed):
    card = fs.Card.from_dict(random_card(seed))
    data = random_frame(seed, 300).with_columns(outcome=np.random.default_rng(seed).integers(0, 2, 300))
    rows = fs.score(card, data).drop_nulls("score")
    result = fs.evaluate(card, data, "outcome", by="outcome")
    assert result.counts["scored"] == result.distribution["rows"].sum() == rows.height
    if rows["outcome"].n_unique() == 2:
        sign = -1 if card.prediction and card.prediction.slope < 0 else 1
        assert result.metrics["auc"] == pytest.approx(roc_auc_score(rows["outcome"], sign * rows["score"].rank()))
    unmoved = fs.drift(card, data.reverse(), data, max_psi=0)
    assert unmoved.bins.filter(pl.col("rows") != pl.col("reference_rows")).is_empty()
