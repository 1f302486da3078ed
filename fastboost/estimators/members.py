"""An ensemble's members as estimators of their own, which are built when first asked for."""

import copy
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..boosting.variants import Variant
from ..learners.tree import round_seed
from ..model.ensemble import Ensemble
from .trees import BaseTree, RegressionTree

_built: WeakKeyDictionary[Ensemble, list[Any]] = WeakKeyDictionary()


def members_of(fitted: Ensemble, variant: Variant) -> list[Any]:
    """A learner for each round, or a list of them if it fits one per class."""
    if fitted not in _built:
        members, stride = _build(fitted, variant), fitted.members_per_round
        by_round = [members[start : start + stride] for start in range(0, len(members), stride)]
        _built[fitted] = members if stride == 1 else by_round
    return _built[fitted]


def _build(fitted: Ensemble, variant: Variant) -> list[Any]:
    template, stride = fitted.estimator, fitted.members_per_round
    if template is None:
        return list(fitted.members.estimators)
    classes, all_classes = fitted.classes, fitted.all_classes
    if variant._fits_values and classes is not None:
        shared = {name: getattr(template, name) for name in RegressionTree().get_params()}
        template, classes, all_classes = RegressionTree(**shared), None, None
    elif stride > 1:
        classes = all_classes = np.array([False, True])
    members = []
    for index in range(len(fitted.members)):
        part = fitted.members.part(index, index + 1)
        lone = template._fitted_class(fitted.schema, classes, all_classes, part)
        member = copy.copy(template)._hold(lone)
        if isinstance(member, BaseTree):
            own = member.random_state
            seed = int(own) if isinstance(own, int | np.integer) else fitted.seed
            member.random_state = round_seed(seed, index // stride)
        members.append(member)
    return members
