"""Timing contenders side by side."""

import statistics
import time
import timeit
import tracemalloc
from typing import NamedTuple

from .race import BOOSTERS, Case, Run

_BUDGET = 0.5  # seconds of repeats for each contender
_LONG = 2.0  # a rival's call this long is its own warm-up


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
        ours = format_seconds(self.timings["fastboost"].seconds)
        return f"{self.case.name}: {ours}; {', '.join(ratios + missed)}"


def measure(case: Case) -> Result:
    timings = {
        contender: _time(case.prepare(contender), contender == "fastboost")
        for contender in case.contenders
    }
    call = case.prepare("fastboost").call
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Result(case, timings, peak)


def _time(run: Run, is_ours: bool = True) -> Timing:
    """The median of repeated calls, after a first call that warms up."""
    time.sleep(0.2)  # the last contender's idle threads may still be spinning
    started = time.perf_counter()
    result = run.call()
    times = [time.perf_counter() - started]
    if is_ours or times[0] < _LONG:
        times = [timeit.timeit(run.call, number=1)]
    times += timeit.repeat(
        run.call,
        number=1,
        repeat=min(2000, max(2 * (times[0] < (2 if is_ours else 0.6)), int(_BUDGET / times[0]))),
    )
    accuracy = run.accuracy(result) if run.accuracy else None
    return Timing(statistics.median(times) * run.scale, accuracy, run.scale != 1)


def format_seconds(seconds: float) -> str:
    unit, scale = (
        ("s", 1) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("µs", 1e6)
    )
    return f"{seconds * scale:.{3 if seconds < 999 else 6}g} {unit}"
