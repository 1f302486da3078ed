"""Real AdaBoost, or SAMME.R (Friedman, Hastie and Tibshirani 2000; Zhu et al. 2006)."""

from ...learners.protocol import Learner, Task
from ...model.members import log_share_votes
from ...ops._runtime import Array
from ..booster import Booster
from .base import Variant


class Real(Variant):
    def leaf_votes(self, class_weights: Array, half_row: float) -> Array:
        return log_share_votes(class_weights, half_row)

    def _unmet_need(self, learner: Learner) -> str | None:
        if learner.gives_shares:
            return None
        return "a learner with predict_proba, such as a tree (SmoothSVC has it only when alone)"

    def _booster(self, task: Task, rate: float, l2: float) -> Booster:
        return super()._booster(task._replace(output="shares"), rate, l2)
