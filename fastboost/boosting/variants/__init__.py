"""The variants of boosting, a file each. `base.Variant` says what one must declare."""

from typing import Any

from ...ops._checks import check_choice
from .base import Variant
from .gentle import Gentle
from .gradient import Gradient
from .logit import Logit
from .r2 import LOSSES, R2
from .real import Real

__all__ = ["ALGORITHMS", "R2_LOSSES", "Gradient", "Variant", "find_algorithm"]

ALGORITHMS = {"SAMME": Variant(), "SAMME.R": Real(), "gentle": Gentle(), "logit": Logit()}
R2_LOSSES = {name: R2(loss) for name, loss in LOSSES.items()}


def find_algorithm(algorithm: Any) -> Variant:
    """The variant that a classifier's `algorithm` stands for."""
    if isinstance(algorithm, Variant):
        return algorithm
    check_choice(algorithm, "algorithm, unless an instance of a Variant,", ALGORITHMS)
    return ALGORITHMS[algorithm]
