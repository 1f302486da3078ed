"""Timing contenders side by side."""

import statistics
import time
import tracemalloc
from typing import NamedTuple

from .race import BOOSTERS, AnyRun, Case, missing_rivals

_TURNS = 3
_SETTLING = 0.2  # seconds, in which the last contender's idle threads stop spinning
_BUDGET = 0.1  # seconds of repeats in each turn
_LONG = 2.0  # a call this long is timed once, and a rival's is its own warm-up


class Timing(NamedTuple):
    seconds: float
    accuracy: float | None
    is_scaled: bool = False


class Result(NamedTuple):
    case: Case
    timings: dict[str, Timing]
    peak_bytes: int | None = None  # what fastboost allocates

    def fastest(self, rival: str) -> str | None:
        """The rival itself or, for "boosters", the fastest of them; None if not installed."""
        names = [
            name for name in (BOOSTERS if rival == "boosters" else [rival]) if name in self.timings
        ]
        return min(names, key=lambda name: self.timings[name].seconds, default=None)

    def speedup(self, rival: str) -> float:
        return self.timings[rival].seconds / self.timings["fastboost"].seconds

    def misses(self) -> list[str]:
        """The rivals, or "boosters", against which the target is not met."""
        targets = self.case.targets.items()
        return [
            rival
            for rival, least in targets
            if (name := self.fastest(rival)) and self.speedup(name) < least
        ]

    def summary(self) -> str:
        ratios = [
            f"{self.speedup(name):.3g}× {name}" for name in self.timings if name != "fastboost"
        ]
        missed = [f"MISSES {self.case.targets[rival]:.3g}× {rival}" for rival in self.misses()]
        absent = [f"{name} is missing" for name in self.case.rivals if name in missing_rivals()]
        ours = format_seconds(self.timings["fastboost"].seconds)
        return f"{self.case.name}: {ours}; {', '.join(ratios + missed + absent)}"


def measure(case: Case) -> Result:
    """Contenders take turns, so that a slow spell of the machine does not fall on one alone."""
    clocks = {name: _Clock(case.prepare(name), name == "fastboost") for name in case.contenders}
    for _ in range(_TURNS):
        for clock in clocks.values():
            clock.take_turn()
    tracemalloc.start()
    clocks["fastboost"].run.call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Result(case, {name: clock.timing() for name, clock in clocks.items()}, peak)


class _Clock:
    """Keeps the median time of each turn, after a first call that warms up."""

    def __init__(self, run: AnyRun, is_ours: bool) -> None:
        time.sleep(_SETTLING)
        self.run = run
        seconds, self._accuracy = run.warm_up()
        self._medians = [seconds] if seconds > _LONG and not is_ours else []

    def take_turn(self) -> None:
        if min(self._medians, default=0.0) > _LONG:
            return
        time.sleep(_SETTLING)
        self._medians.append(statistics.median(self.run.repeat(_BUDGET)))

    def timing(self) -> Timing:
        return Timing(min(self._medians) * self.run.scale, self._accuracy, self.run.scale != 1)


def format_seconds(seconds: float) -> str:
    unit, scale = (
        ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    )
    return f"{seconds * scale:.{3 if seconds < 999 else 6}g} {unit}"
