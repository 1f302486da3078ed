"""An SVM's checked parameters."""

from typing import Any, NamedTuple

from ...ops.svm.loss import HINGE_BETA, Stop

PENALTIES = ("coefficients", "norm")

_TOL, _NORM_TOL = 1e-12, 1e-2


class SVMSettings(NamedTuple):
    """`SmoothSVC` describes the fields."""

    C: float
    penalty: str
    kernel: Any
    gamma: float | str
    degree: int
    coef0: float
    beta: float
    solver: str
    n_centers: int | str | None
    tol: float | None
    max_iter: int
    class_weight: Any
    probability: bool
    seed: int

    @property
    def is_norm(self) -> bool:
        return self.penalty == "norm"

    @property
    def sharpness(self) -> float:
        """The beta that the solvers get."""
        return HINGE_BETA if self.is_norm else self.beta

    @property
    def dual_stop(self) -> Stop:
        """Its tolerance is in decision values."""
        return Stop(self.tol or _NORM_TOL, self.max_iter)

    @property
    def exact_stop(self) -> Stop:
        """For problems whose last digits cost next to nothing."""
        return Stop(_TOL if self.is_norm else self.tol or _TOL, self.max_iter)

    @property
    def stop(self) -> Stop:
        """Its tolerance is a share of J, which goes as the square of the values' error."""
        if self.is_norm:
            return Stop(max(self.dual_stop.tol**2, _TOL), self.max_iter)
        return self.exact_stop
