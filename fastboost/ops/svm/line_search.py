"""Armijo's line search, for every solver: compiled into kernels, or run as plain Python."""

import math
from collections.abc import Callable
from typing import NamedTuple

from .._runtime import inline

ROUNDING = 1e-7  # a predicted fall below this share of the objective may be lost in rounding

_ARMIJO = 1e-4
_MOST_TRIES = 200
_UNSEEN = 1e-13  # a fall below this share of the objective is lost at any length


class Stretch(NamedTuple):
    """When a whole step is too short, and how it grows."""

    share: float  # of the fall that its slope promises. At a parabola's minimum that is a half.
    factor: float


NO_STRETCH, NEWTON_STRETCH = Stretch(math.inf, 1.0), Stretch(0.55, 1.3)


@inline()
def choose_factor(start: float, slope: float, whole: float, stretch: Stretch) -> float:
    """What to multiply a step by, again and again, given the objective at its two ends.

    It is 1 if the step is right as it is.
    """
    if whole <= start + _ARMIJO * slope:
        return stretch.factor if whole < start + stretch.share * slope else 1.0
    return 0.5 if -slope > _UNSEEN * abs(start) else 1.0


@inline()
def search_line[Line](
    value_at: Callable[[Line, float], float],
    line: Line,
    start: float,
    slope: float,
    whole: float,
    factor: float,
) -> tuple[float, float]:
    """Shorten a step until it falls enough, or lengthen it while it falls further.

    Returns its length, and the objective there.
    """
    length, least = 1.0, whole
    for _ in range(_MOST_TRIES if factor != 1 else 0):
        value = value_at(line, length * factor)
        if factor > 1 and not value < least:
            break
        length, least = length * factor, value
        if factor < 1 and value <= start + _ARMIJO * length * slope:
            break
    return length, least
