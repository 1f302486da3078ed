"""The choice of a trainer for an SVM's settings."""

from dataclasses import dataclass

from ...ops.svm.solvers import check_solver_fits
from ..protocol import Learner, Task
from .centers import MOST_SAMPLED, choose_centers
from .kernel import TaskKernel
from .kernel_trainers import FEWER_CENTERS, CoefficientTrainer, DualTrainer, ReducedNormTrainer
from .linear_trainer import LinearTrainer
from .settings import SVMSettings
from .trainer import SVMTrainer

_MOST_DUAL_ROWS = 5000  # their float32 Gram matrix takes 100 MB


@dataclass(frozen=True)
class SVMLearner(Learner):
    accepts = "numbers"

    settings: SVMSettings

    def prepare(self, task: Task) -> SVMTrainer:
        settings = self.settings
        if settings.kernel == "linear":
            return LinearTrainer(task, settings)
        kernel = TaskKernel(task, settings)
        all_up_to = _MOST_DUAL_ROWS if settings.is_norm else MOST_SAMPLED
        sample = choose_centers(
            task, kernel.centers_at, settings.C, settings.n_centers, all_up_to, settings.seed
        )
        if settings.is_norm:
            kernel.check_has_norm()
            if len(sample.rows) == len(task.X):
                return DualTrainer(task, settings, kernel, sample.rows)
        check_solver_fits(len(task.X), len(sample.rows), FEWER_CENTERS)
        if settings.is_norm:
            return ReducedNormTrainer(task, settings, kernel, sample.rows)
        return CoefficientTrainer(task, settings, kernel, sample)
