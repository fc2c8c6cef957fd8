"""Kerby's method: CART cuts each predictor by itself, and each cut is worth one point towards the outcome."""

from itertools import accumulate, pairwise

from fastscore.errors import UsageError
from fastscore.fitting.coding import binned_item
from fastscore.fitting.cuts.search import MIN_LEAF, Leaf, LevelSearch, RangeSearch, Rules, Split, searching
from fastscore.fitting.data.predictor import Predictor, Unusable
from fastscore.fitting.data.sample import Sample
from fastscore.fitting.draft import Draft, Entry
from fastscore.fitting.grouping import require_few_levels, signed_levels
from fastscore.fitting.readable import rounded


def fit(sample: Sample, *, alpha: float = 0.05, max_cuts: int = 2, min_leaf: int = MIN_LEAF) -> Draft:
    """Keep cutting, strongest cut first, while the adjusted p-value is at most `alpha`."""
    if not 0 < alpha <= 1:
        raise UsageError(f"--alpha is {alpha}; it must be above 0 and at most 1")
    if max_cuts < 1:
        raise UsageError(f"--max-cuts is {max_cuts}; it must be at least 1")
    rules = Rules.of(sample, min_leaf, chi2=sample.require_outcome().binary)

    def item(predictor: Predictor) -> tuple[Entry, Entry]:
        leaves, splits = _grow(sample, predictor, searching(predictor, rules), alpha, max_cuts)
        leaves.sort(key=lambda leaf: leaf.low if predictor.numeric else leaf.mean)
        steps = (1 if right.mean >= left.mean else -1 for left, right in pairwise(leaves))
        heights = list(accumulate(steps, initial=0))
        cuts = sorted(split.cut for split in splits if split.cut is not None)
        entry, statistics = binned_item(sample, predictor, leaves, [n - min(heights) for n in heights], cuts, min_leaf)
        return entry, statistics | {
            "chi2" if rules.chi2 else "t": [rounded(split.statistic) for split in splits],
            "p_value": [rounded(split.p_value, 3) for split in splits],
        }

    return Draft.of(sample.each(item))


def _grow(
    sample: Sample, predictor: Predictor, search: RangeSearch | LevelSearch, alpha: float, max_cuts: int
) -> tuple[list[Leaf], list[Split]]:
    """The final leaves, and the splits in the order in which they were made."""
    if search.whole is None:
        raise Unusable("holds special codes only")
    require_few_levels(sample, predictor, len(search.whole.levels))
    first = search.split(search.whole)
    if not first:
        raise Unusable("no cut leaves --min-leaf rows on each side and tells outcomes apart")
    if not _follows_sign(sample, predictor, first):
        raise Unusable("its best split goes against its sign")
    if first.p_value > alpha:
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
    return leaves, made


def _follows_sign(sample: Sample, predictor: Predictor, split: Split) -> bool:
    sign = sample.signs.get(predictor.name)
    if sign is None:
        return True
    if predictor.numeric:
        return (split.right.mean - split.left.mean) * sign.direction > 0
    named = set(signed_levels(sample, predictor))
    wrong, right = (split.left, split.right) if sign.direction > 0 else (split.right, split.left)
    return named.isdisjoint(wrong.levels) or named.issuperset(right.levels)
