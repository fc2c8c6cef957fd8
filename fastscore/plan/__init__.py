"""(card, column types) -> nodes: the one home of the scoring rules."""

from fastscore.plan.bins import Bin, bins_of, range_labels
from fastscore.plan.items import ItemPlan
from fastscore.plan.plan import Plan, plan_card, plan_cards

__all__ = ["Bin", "ItemPlan", "Plan", "bins_of", "plan_card", "plan_cards", "range_labels"]
