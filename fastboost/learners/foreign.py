"""The adapter that makes a learner of any estimator with `fit` and `predict`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter
lazy from sklearn import tree

from ..data import take_rows
from ..model.foreign import ForeignMembers, ask
from ..model.members import Member
from ..ops._runtime import Array
from ..ops.reweighting import index_type
from .protocol import Learner, Task, Trainer, WeakFit


class ForeignLearner(Learner):
    accepts = "raw"

    def __init__(self, estimator: Any, seed: int) -> None:
        self.estimator, self.seed = estimator, seed
        self.takes_weights = has_fit_parameter(estimator, "sample_weight")
        self.gives_shares = hasattr(estimator, "predict_proba")
        self.is_exact = isinstance(estimator, tree.BaseDecisionTree)
        settings = (
            sorted(estimator.get_params().items()) if hasattr(estimator, "get_params") else []
        )
        self._seeds = [pair for pair in settings if pair[0].rpartition("__")[2] == "random_state"]

    def prepare(self, task: Task) -> ForeignTrainer:
        return ForeignTrainer(self, task)

    def new_estimator(self, round_index: int) -> Any:
        """A copy whose unset seeds come from the ensemble's, and differ between rounds."""
        estimator = clone(self.estimator, safe=False)
        if names := [name for name, value in self._seeds if value is None or round_index]:
            rng = np.random.default_rng((self.seed, round_index, 1))
            estimator.set_params(**{name: int(rng.integers(2**31)) for name in names})
        return estimator


class ForeignTrainer(Trainer):
    """Fits a copy in each round. With shares or values, every row is a leaf of its own."""

    predicts_slowly = True

    def __init__(self, learner: ForeignLearner, task: Task) -> None:
        super().__init__(task)
        self._learner = learner
        self._y = task.targets if task.classes is None else task.classes[task.targets]

    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> WeakFit:
        estimator = self._learner.new_estimator(round_index)
        y = self._y.copy()  # an estimator may keep it, and the next round rewrite it
        estimator.fit(self.task.X, y, sample_weight=weights * self.task.total_weight)
        return self._sort_rows(estimator)

    def fit_draw(self, rows: Array, round_index: int) -> WeakFit:
        estimator = self._learner.new_estimator(round_index)
        estimator.fit(take_rows(self.task.X, rows), self._y[rows])
        return self._sort_rows(estimator)

    def with_task(self, task: Task) -> Self:
        return type(self)(self._learner, task)

    def assemble(self, members: Sequence[Member]) -> ForeignMembers:
        return ForeignMembers(
            [member.model for member in members],
            [member.alpha for member in members],
            ["class" if member.is_perfect else self.task.output for member in members],
            self.task.classes,
            self.task.half_row,
        )

    def _sort_rows(self, estimator: Any) -> WeakFit:
        task, n_rows = self.task, len(self._y)
        answers = ask(estimator, task.X, task.output, task.classes)
        if task.output == "class":
            leaves = answers.astype(index_type(task.n_classes))
            return WeakFit(estimator, leaves, np.eye(task.n_classes))
        return WeakFit(estimator, np.arange(n_rows, dtype=index_type(n_rows)), answers)
