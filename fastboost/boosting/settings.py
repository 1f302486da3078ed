"""An ensemble's parameters, checked."""

from dataclasses import dataclass

import numpy as np

from ..learners.protocol import Learner
from ..ops import _checks as checks
from .draws import Method
from .loop import Policy
from .variants import Variant


@dataclass(frozen=True)
class Settings:
    """`AdaBoostClassifier` describes the fields. The defaults are what the regressor does."""

    seed: int
    n_estimators: int
    learning_rate: float
    resample: bool | str
    n_iter_no_change: int | None
    validation_fraction: float
    subsample: float
    l2_regularization: float
    max_error: float | str = 0.5
    max_redraws: int = 0
    target_error: float | None = None
    calibrate: bool = False

    def __post_init__(self) -> None:
        checks.as_count(self.n_estimators, "n_estimators", 1)
        checks.as_real(self.learning_rate, "learning_rate", above=0.0)
        checks.as_count(self.max_redraws, "max_redraws")
        if not isinstance(self.resample, bool | np.bool_):
            checks.check_choice(
                self.resample, "resample, unless True or False,", ["auto", "balanced"]
            )
        if checks.as_real(self.subsample, "subsample", above=0.0) > 1:
            raise ValueError(f"subsample must be at most 1, got {self.subsample}")
        checks.as_real(self.l2_regularization, "l2_regularization", at_least=0.0)
        if isinstance(self.max_error, str):
            checks.check_choice(self.max_error, "max_error, unless a number,", ["auto"])
        else:
            checks.as_real(self.max_error, "max_error", above=0.0)
        if self.target_error is not None:
            checks.as_real(self.target_error, "target_error", at_least=0.0)
        if self.n_iter_no_change is not None:
            checks.as_count(self.n_iter_no_change, "n_iter_no_change", 1)
            checks.as_real(self.validation_fraction, "validation_fraction", above=0.0)
        if not isinstance(self.calibrate, bool | np.bool_):
            raise ValueError(f"calibrate must be True or False, got {self.calibrate!r}")

    def policy(self, learner: Learner, chance: float, variant: Variant) -> Policy:
        """What "auto" means for this learner and variant."""
        is_auto = self.resample == "auto"
        if not (is_auto or self.resample or learner.takes_weights):
            raise ValueError(
                "resample=False needs sample_weight, which the estimator does not take"
            )
        needs_draws = variant._resamples_by_default or not learner.takes_weights
        resample = needs_draws if is_auto else self.resample
        method: Method = "balanced" if self.resample == "balanced" else "roulette"
        if self.subsample < 1 and not resample:
            resample, method = True, "subset"
        # A tree's own class weights can put it below chance. SAMME then ends, as in scikit-learn.
        can_miss = not learner.is_exact or (learner.weighs_classes and variant._has_leaf_values())
        redraws = resample or (is_auto and can_miss)
        if isinstance(self.max_error, str):
            is_tree = learner.is_exact or learner.votes_by_leaf
            max_error = chance * (1.0 if is_tree else 0.98)
        else:
            max_error = min(float(self.max_error), chance)
        n_redraws = int(self.max_redraws) if redraws else 0
        return Policy(bool(resample), method, self.subsample, n_redraws, max_error, self.seed)
