"""Kerby's method: CART cuts each predictor by itself, and each cut is worth one point towards the outcome."""

from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from fastscore.errors import UsageError
from fastscore.fitting.coding import binned_item
from fastscore.fitting.cuts.search import MIN_LEAF, Leaf, LevelSearch, RangeSearch, Rules, Split, searching
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.grouping import require_few_levels, signed_levels
from fastscore.fitting.readable import rounded
from fastscore.fitting.selection import ALPHA, checked_alpha

_FREE_STEPS = 10


def fit(sample: Sample, *, alpha: float = ALPHA, max_cuts: int = 2, min_leaf: int | None = None) -> Draft:
    """Keep cutting, strongest cut first, while the adjusted p-value is at most `alpha`."""
    checked_alpha(alpha)
    if max_cuts < 1:
        raise UsageError(f"--max-cuts is {max_cuts}; it must be at least 1")
    leaf = max(MIN_LEAF, int(min(sample.real_rows / 100, sample.real_rows**0.5))) if min_leaf is None else min_leaf
    rules = Rules.of(sample, leaf, chi2=sample.require_outcome().binary)
    flag_rules = replace(rules, min_leaf=float(min_leaf or MIN_LEAF))

    def item(predictor: Predictor) -> tuple[Entry, Entry]:
        search = searching(predictor, rules)
        if search.values == 2:  # There is no search for a small leaf to flatter.
            search.rules = flag_rules
        splits = _grow(sample, predictor, search, alpha, max_cuts)
        sign = sample.signs.get(predictor.name) if predictor.numeric else None
        trees = (_coded(splits[: count + 1], predictor, sign.direction if sign else 0) for count in range(len(splits)))
        _, leaves, points, splits = max(trees, key=lambda tree: rounded(tree[0], 10))
        leaves, points = _joined(leaves, points)
        borders = {leaf.high for leaf in leaves[:-1]}
        splits = [split for split in splits if split.cut is None or split.left.high in borders]
        cuts = sorted(split.cut for split in splits if split.cut is not None)
        entry, statistics = binned_item(sample, predictor, leaves, points, cuts, flag_rules.min_leaf)
        return entry, statistics | {
            "chi2" if rules.chi2 else "t": [rounded(split.statistic) for split in splits],
            "p_value": [rounded(split.p_value, 3) for split in splits],
        }

    return replace(Draft.of(sample.each(item)), settings={"min_leaf": leaf})


def _coded(splits: list[Split], predictor: Predictor, sign: int) -> tuple[float, list[Leaf], list[int], list[Split]]:
    """The leaves of these splits, and the points that explain most of the outcome, with how much that is.

    In the order of their outcomes (or of the sign), each leaf earns the same as the last, or one point more.
    """
    leaves = [splits[0].left, splits[0].right]
    for split in splits[1:]:
        leaves = [*(leaf for leaf in leaves if not _holds(leaf, split.left)), split.left, split.right]
    leaves.sort(key=lambda leaf: leaf.low if predictor.numeric else leaf.mean)
    sizes, means = np.array([(leaf.size, leaf.mean) for leaf in leaves]).T
    order = np.arange(len(leaves))[::sign] if sign else np.argsort(means, kind="stable")
    widest = np.argsort(-np.diff(means[order]), kind="stable")[:_FREE_STEPS]
    steps = np.zeros((2 ** len(widest) - 1, len(leaves)), int)
    steps[:, widest + 1] = np.arange(1, 2 ** len(widest))[:, None] >> np.arange(len(widest)) & 1
    points = steps.cumsum(axis=1)[:, np.argsort(order)]
    centred = points - (points @ sizes / sizes.sum())[:, None]
    explained = np.maximum(centred @ (sizes * means), 0) ** 2 / (centred**2 @ sizes)
    return float(explained.max()), leaves, points[explained.argmax()].tolist(), splits


def _holds(leaf: Leaf, part: Leaf) -> bool:
    return leaf.low <= part.low and part.high <= leaf.high and set(part.levels) <= set(leaf.levels)


def _joined(leaves: list[Leaf], points: list[int]) -> tuple[list[Leaf], list[int]]:
    """Neighbours that earn the same become one."""
    runs = [(n, [leaf for leaf, _ in run]) for n, run in groupby(zip(leaves, points, strict=True), itemgetter(1))]
    return [Leaf.of(parts) for _, parts in runs], [n for n, _ in runs]


def _grow(
    sample: Sample, predictor: Predictor, search: RangeSearch | LevelSearch, alpha: float, max_cuts: int
) -> list[Split]:
    """The splits in the order in which they were made."""
    if search.whole is None:
        raise Unusable("holds special codes only")
    require_few_levels(sample, predictor, len(search.whole.levels))
    first = search.split(search.whole)
    if not first:
        raise Unusable("no cut leaves --min-leaf rows on each side and tells outcomes apart")
    if not _follows_sign(sample, predictor, first):
        raise Unusable("its best split goes against its sign")
    if first.p_value > alpha and predictor.name not in sample.required:
        raise Unusable(f"no significant split (adjusted p = {first.p_value:.2g}, --alpha is {alpha:g})")
    made, leaves = [first], [first.left, first.right]
    waiting: dict[Leaf, Split] = {}
    while len(made) < max_cuts:
        for leaf in leaves[-2:]:
            split = search.split(leaf)
            if split and split.p_value <= alpha and _follows_sign(sample, predictor, split):
                waiting[leaf] = split
        if not waiting:
            break
        best = max(waiting, key=lambda leaf: rounded(waiting[leaf].gain, 10))
        made.append(waiting.pop(best))
        leaves = [*(leaf for leaf in leaves if leaf != best), made[-1].left, made[-1].right]
    return made


def _follows_sign(sample: Sample, predictor: Predictor, split: Split) -> bool:
    sign = sample.signs.get(predictor.name)
    if sign is None:
        return True
    if predictor.numeric:
        return (split.right.mean - split.left.mean) * sign.direction > 0
    named = set(signed_levels(sample, predictor))
    wrong, right = (split.left, split.right) if sign.direction > 0 else (split.right, split.left)
    return named.isdisjoint(wrong.levels) or named.issuperset(right.levels)
