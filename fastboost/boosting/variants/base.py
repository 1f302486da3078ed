"""What a variant of boosting declares. The defaults are discrete AdaBoost (SAMME)."""

import math
from typing import Any

import numpy as np

from ...learners.protocol import Learner, Task
from ...model.ensemble import Ensemble
from ...model.members import log_share_votes
from ...model.voting import VotingEnsemble
from ...ops._runtime import Array
from ...ops.trees.nodes import TIE
from ..booster import Booster
from .samme import VotingBooster


class Variant:
    """A variant of AdaBoost for classes. Subclass it, and pass an instance as `algorithm`.

    As it stands it is discrete AdaBoost (SAMME). Override any of `alpha`, `leaf_votes` and
    `weights`. The result runs on the compiled learners, and has staged outputs, early stopping,
    warm starts, grids and pickling. An instance holds settings, and no state of a fit.

    Examples
    --------
    >>> import numpy as np
    >>> from fastboost import AdaBoostClassifier, Variant, datasets
    >>> class MadaBoost(Variant):
    ...     def weights(self, margins):
    ...         return np.exp(-np.maximum(margins, 0))
    >>> X, y = datasets.make_ten_points()
    >>> AdaBoostClassifier(algorithm=MadaBoost()).fit(X, y).score(X, y)
    1.0
    """

    def alpha(self, error: float, n_classes: int) -> float:
        """Give a round's vote, which every leaf casts for its heaviest class.

        Parameters
        ----------
        error : float
            The weak model's weighted error: above 0, and below chance.
        n_classes : int
            At least 2.

        Returns
        -------
        float
            At least 0. It is then multiplied by the learning rate.
        """
        return (math.log1p(-error) - math.log(error) + math.log(n_classes - 1)) / 2

    def leaf_votes(self, class_weights: Array, half_row: float) -> Array | None:
        """Give each leaf a vote of its own, in place of `alpha`. This needs a stump or tree.

        Parameters
        ----------
        class_weights : ndarray of shape (n_leaves, n_classes)
            The weight of each class in each leaf, out of 1 in all. Some leaves hold none.
            `l2_regularization` is added, in equal parts for the classes.
        half_row : float
            Half the starting weight of one row, to smooth those with.

        Returns
        -------
        ndarray of shape (n_leaves, n_columns), or None to use `alpha`
            For two classes one column, the second class's lead; otherwise one per class. It is
            then multiplied by the learning rate.
        """
        return None

    def weights(self, margins: Array) -> Array:
        """Weigh the rows for the next round.

        Parameters
        ----------
        margins : ndarray of shape (n_rows,)
            y f(x) for two classes with y = ±1. With more, twice the centred votes for each row's
            own class.

        Returns
        -------
        ndarray of shape (n_rows,)
            Factors of at least 0 for the rows' starting weights. Their scale does not matter.
        """
        return np.exp(margins.min() - margins)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({settings})"

    # The rest is between fastboost's own variants and the fit.

    _resamples_by_default = False
    _fits_values = False  # its weak models are regressors, even for classes

    def _overrides(self, hook: str) -> bool:
        return getattr(type(self), hook) is not getattr(Variant, hook)

    def _unmet_need(self, learner: Learner) -> str | None:
        """What this variant needs of a learner, if the learner lacks it."""
        lacks_leaves = self._overrides("leaf_votes") and not learner.votes_by_leaf
        return "a stump or tree" if lacks_leaves else None

    def _has_leaf_values(self) -> bool:
        """Whether there is anything for `l2_regularization` to shrink."""
        return self._overrides("leaf_votes")

    def _bounds_error(self, n_classes: int) -> bool:
        """Whether the product of the normalisers bounds the training error."""
        is_discrete = not self._overrides("leaf_votes")
        return not self._overrides("weights") and (n_classes <= 2 or is_discrete)

    def _booster(self, task: Task, rate: float, l2: float) -> Booster:
        return VotingBooster(task, rate, l2, self)

    def _ensemble(self, task: Task, has_rounds: bool, **fields: Any) -> Ensemble:
        """The fitted value. Without rounds, it predicts the prior."""
        base = np.zeros(task.n_columns) if has_rounds else prior_scores(task)
        # Equal alphas cancel, but only up to rounding.
        tolerance = 0.0 if self._overrides("leaf_votes") else TIE
        return VotingEnsemble(base=base, tolerance=tolerance, **fields)


def prior_scores(task: Task) -> Array:
    """The scores whose probabilities are the classes' shares. An absent class gets half a row."""
    shares = np.bincount(task.targets, task.weights, task.n_classes)
    ratios = np.where(shares > 0, shares, task.half_row) / shares.max()
    ratios[ratios > 1 - TIE] = 1.0  # so that a tie goes to the first class, whatever the rounding
    return log_share_votes(ratios[None], 0.0)[0]
