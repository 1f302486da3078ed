"""From an ensemble's `estimator` parameter to a learner."""

from typing import Any

from sklearn.utils import get_tags
lazy from sklearn import tree

from ..learners.foreign import ForeignLearner
from ..learners.protocol import Learner
from .base import WeakEstimator, draw_seed
from .sklearn_trees import changed_settings
from .trees import DecisionTree, RegressionTree

_ENTROPY = ("entropy", "log_loss")


def adapt(estimator: Any, kind: str, seed: int) -> tuple[Learner, WeakEstimator | None]:
    """The learner, and the unfitted estimator of ours that it comes from, if there is one."""
    # Like scikit-learn, take an estimator's word for its kind, and trust one that says nothing.
    declared = (
        get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    )
    has_methods = hasattr(estimator, "fit") and hasattr(estimator, "predict")
    if declared not in (kind, None) or not has_methods:
        raise ValueError(f"estimator must be a {kind}, and {estimator!r} is not")
    own = own_twin(estimator)
    if own is None:
        return ForeignLearner(estimator, seed), None
    own_state = getattr(own, "random_state", None)
    return own._learner(seed if own_state is None else draw_seed(own_state)), own


def own_twin(estimator: Any) -> WeakEstimator | None:
    """The estimator of ours that honours all of this one's settings."""
    if isinstance(estimator, WeakEstimator):
        is_own = type(estimator).fit is WeakEstimator.fit  # a subclass's own fit must be called
        return type(estimator)(**estimator.get_params(deep=False)) if is_own else None
    twins = {tree.DecisionTreeClassifier: DecisionTree, tree.DecisionTreeRegressor: RegressionTree}
    if type(estimator) not in twins:
        return None
    twin, settings = twins[type(estimator)](), changed_settings(estimator)
    if _is_from_dtype(settings.get("categorical_features")):  # as ours always are
        del settings["categorical_features"]
    if isinstance(twin, DecisionTree) and settings.get("criterion", "entropy") not in _ENTROPY:
        return None
    if settings.keys() - twin.get_params().keys():
        return None
    return twin.set_params(**{"max_depth": None} | settings)


def _is_from_dtype(setting: Any) -> bool:
    return isinstance(setting, str) and setting == "from_dtype"
