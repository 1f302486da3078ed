"""A tree's optional limits. Each acts between the kernels, so a tree without it pays nothing."""

from ..growth import Growth
from ..settings import TreeSettings, count_rows
from .base import Rule
from .best_first import BestFirst
from .monotone import Monotone
from .sampling import FeatureSampling
from .worth import LeastDecrease, LeastRows

__all__ = ["Rule", "choose_rules"]


def choose_rules(settings: TreeSettings, growth: Growth) -> list[Rule]:
    """In the order in which they must act."""
    rules: list[Rule] = []
    min_split = count_rows(settings.min_samples_split, len(growth.node_of_row))
    if min_split > 2:
        rules.append(LeastRows(growth, min_split))
    if n_features := len(growth.feature_ranks):
        rules.append(FeatureSampling(growth, settings.count_features(n_features)))
    if len(growth.directions):
        rules.append(Monotone(growth))
    if settings.min_impurity_decrease:
        rules.append(LeastDecrease(growth, settings.min_impurity_decrease))
    if settings.max_leaf_nodes:
        rules.append(BestFirst(growth, settings.max_leaf_nodes))
    return rules
