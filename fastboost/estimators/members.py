"""An ensemble's members as estimators of their own, which are built when first asked for."""

import copy
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .._state import require
from ..boosting.variants import Gradient, Variant
from ..learners.tree import round_seed
from ..model.additive import GradientEnsemble
from ..model.ensemble import Ensemble
from ..model.foreign import ForeignMembers
from ..model.lone import LoneTree
from ..model.trees import TreeMembers
from .planes import PlaneClassifier
from .trees import BaseTree, RegressionTree

_built: WeakKeyDictionary[Ensemble, list[Any]] = WeakKeyDictionary()


def members_of(fitted: Ensemble, variant: Variant) -> list[Any]:
    """A learner for each round, or a list of them if it fits one per class."""
    if fitted not in _built:
        members, stride = _build(fitted, variant), fitted.members_per_round
        by_round = [members[start : start + stride] for start in range(0, len(members), stride)]
        _built[fitted] = members if stride == 1 else by_round
    return _built[fitted]


def check_stored_members(fitted: Ensemble, variant: Variant) -> None:
    """A stored ensemble names its learner and variant apart from its members, so all must agree."""
    members = fitted.members
    require(isinstance(variant, Gradient) == isinstance(fitted, GradientEnsemble), "variant")
    if isinstance(members, ForeignMembers):
        return
    are_trees = isinstance(members, TreeMembers)
    require(isinstance(fitted.estimator, BaseTree if are_trees else PlaneClassifier), "learner")
    require(are_trees or fitted.members_per_round == 1, "number of rounds")
    template, classes, _ = _describe_members(fitted, variant)
    require(isinstance(template, RegressionTree) == (classes is None), "learner")
    if are_trees and len(members):
        LoneTree.check_values(members, classes)


def _describe_members(fitted: Ensemble, variant: Variant) -> tuple[Any, Any, Any]:
    """The unfitted estimator that each member is, its `classes` and its `all_classes`."""
    template = fitted.estimator
    if variant._fits_values and fitted.classes is not None:
        shared = {name: getattr(template, name) for name in RegressionTree().get_params()}
        return RegressionTree(**shared), None, None
    if fitted.members_per_round > 1:  # one class against the rest
        return template, np.array([False, True]), np.array([False, True])
    return template, fitted.classes, fitted.all_classes


def _build(fitted: Ensemble, variant: Variant) -> list[Any]:
    if fitted.estimator is None:
        return list(fitted.members.estimators)
    template, classes, all_classes = _describe_members(fitted, variant)
    members = []
    for index in range(len(fitted.members)):
        part = fitted.members.part(index, index + 1)
        lone = template._fitted_class(fitted.schema, classes, all_classes, part)
        member = copy.copy(template)._hold(lone)
        if isinstance(member, BaseTree):
            own = member.random_state
            seed = int(own) if isinstance(own, int | np.integer) else fitted.seed
            member.random_state = round_seed(seed, index // fitted.members_per_round)
        members.append(member)
    return members
