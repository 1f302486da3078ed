"""What perceptrons and smooth SVMs share: a plane per class, trained one against the rest."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ..model.members import Member
from ..model.planes import PlaneMembers, Planes
from ..ops._runtime import Array
from ..ops.gram_matrix import Centers
from .protocol import Task, Trainer, WeakFit


class PlaneTrainer(Trainer):
    centers: Centers | None = None

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        if len(task.classes) < 2:
            raise ValueError("y has only one class with positive weight, and two are needed")
        self.positive_classes = [1] if task.n_classes == 2 else list(range(task.n_classes))
        self._identity = np.eye(task.n_classes)

    @abstractmethod
    def train(self, weights: Array) -> Planes:
        """Fit to weights that sum to 1."""

    def classify(self, planes: Planes) -> Array:
        """The class that the planes pick for each training row."""
        return self.assemble([Member(planes, self._identity, 1.0)]).choices(self.task.X)[0]

    def fit(self, weights: Array, round_index: int, factors: Array | None = None) -> WeakFit:
        planes = self.train(weights)
        return WeakFit(planes, self.classify(planes), self._identity)

    def fit_alone(self) -> Planes:
        return self.train(self.task.weights)

    def assemble(self, members: Sequence[Member]) -> PlaneMembers:
        n_inputs = len(self.centers.points) if self.centers else self.task.X.shape[1]
        return PlaneMembers.of(members, (len(self.positive_classes), n_inputs), self.centers)
