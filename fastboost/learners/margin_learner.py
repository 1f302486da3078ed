"""What perceptrons and smooth SVMs share: a plane per class, trained one against the rest."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._state import State, require
from ..ops._runtime import Array
from ..ops.gram_matrix import Centers
from .margin_committee import MarginCommittee, Planes
from .model import Classifier, Learner
from .protocol import Member, Surface, Task, Trainer, Weak


class MarginTrainer(Trainer):
    centers: Centers | None = None

    def __init__(self, X: Array, task: Task) -> None:
        super().__init__(task)
        if task.output != "class":
            raise ValueError(
                "perceptrons and smooth SVMs give only classes, so they serve only "
                "algorithm='SAMME'; use a stump or tree"
            )
        if task.classes is not None and len(task.classes) < 2:
            raise ValueError("y has only one class with positive weight, and two are needed")
        self.X = X
        self.positive_classes = range(task.n_classes == 2, task.n_classes)
        self._identity = np.eye(task.n_classes)

    @abstractmethod
    def train(self, weights: Array, round_index: int) -> Planes:
        """Fit to weights that sum to 1."""

    def classify(self, planes: Planes) -> Array:
        """The class that the planes pick for each training row."""
        return self.assemble([Member(planes, self._identity, 1.0)]).choices(self.X)[0]

    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> Weak:
        planes = self.train(weights, round_index)
        return Weak(planes, self.classify(planes), self._identity)

    def fit_alone(self) -> Planes:
        return self.train(self.task.weights, 0)

    def assemble(self, members: Sequence[Member]) -> MarginCommittee:
        n_inputs = len(self.centers.points) if self.centers else self.X.shape[1]
        return MarginCommittee.of(members, (len(self.positive_classes), n_inputs), self.centers)


class MarginLearner(Classifier, Learner):
    _committee: MarginCommittee
    _committee_kind = MarginCommittee.kind

    @property
    def coef_(self) -> Array:
        """[plane, feature], in the units of the input."""
        self._check_fitted()
        if self._committee.centers:
            raise AttributeError("coef_ exists only for the linear kernel")
        return self._committee.coef[0]

    @property
    def intercept_(self) -> Array:
        self._check_fitted()
        return self._committee.intercept[0]

    @property
    def n_iter_(self) -> int:
        """The most sweeps or solver steps that any plane took."""
        self._check_fitted()
        return int(self._committee.n_iter[0])

    def decision_function(self, X: Any) -> Array:
        """Margins: positive for the second of two classes, and otherwise one column per class."""
        return self._respond(self._scores(self._read(X)), "decision")

    def _scores(self, X: Any) -> Array:
        return self._committee.margins(X)

    def _surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        return self._committee.margin_surface(at, features, xs)

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self._committee = MarginCommittee.from_state(
            state["committee"], self.n_features_in_, self._n_columns
        )
        require(len(self._committee) == 1, "alphas")
