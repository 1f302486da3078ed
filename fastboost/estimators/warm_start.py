"""Whether, and with which learner, a fit can go on from earlier rounds."""

from typing import Any

from ..boosting.run import Recipe
from ..learners.foreign import ForeignLearner
from ..model.additive import GradientEnsemble
from ..model.ensemble import Ensemble


def continuing_recipe(earlier: Ensemble, recipe: Recipe, estimator: Any) -> Recipe:
    """The recipe for the rounds after `earlier`. One that cannot follow them is refused."""
    if _was_fitted_by(estimator, earlier) and not recipe.settings.l2_regularization:
        recipe = recipe._replace(learner=ForeignLearner(estimator, earlier.seed), estimator=None)
    was, now = earlier.variant, recipe.algorithm
    is_same_variant = was == now if isinstance(was, str) else type(was) is type(now)
    if isinstance(earlier, GradientEnsemble):
        is_same_variant &= earlier.quantile == getattr(recipe.variant, "quantile", None)
    if not is_same_variant or type(earlier.estimator) is not type(recipe.estimator):
        raise ValueError("warm_start needs the same variant and kind of learner as before")
    if recipe.settings.n_estimators < earlier.n_rounds:
        raise ValueError(
            f"n_estimators={recipe.settings.n_estimators} is below the {earlier.n_rounds} rounds "
            "that warm_start builds on"
        )
    return recipe


def _was_fitted_by(estimator: Any, earlier: Ensemble) -> bool:
    """A stored model may hold scikit-learn's own trees, where a new fit would use the kernels."""
    return earlier.estimator is None and type(earlier.members.estimators[0]) is type(estimator)
