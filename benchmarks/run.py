"""A prepared call and its stopwatch. The rivals' process imports this too."""

import time
import timeit
from collections.abc import Callable
from typing import Any, NamedTuple


class Run(NamedTuple):
    """A prepared call. A slow peer may do only 1/scale of the job, and its time is scaled up."""

    call: Callable[[], Any]
    accuracy: Callable[[Any], float] | None = None
    scale: float = 1.0

    def warm_up(self) -> tuple[float, float | None]:
        """Call once, and return the seconds it took and the accuracy of the result."""
        started = time.perf_counter()
        result = self.call()
        seconds = time.perf_counter() - started
        return seconds, self.accuracy(result) if self.accuracy else None

    def repeat(self, budget: float) -> list[float]:
        """Call until `budget` seconds are spent, and return the seconds of each call."""
        times = [timeit.timeit(self.call, number=1)]
        while sum(times) < budget and len(times) < 1000:
            times.append(timeit.timeit(self.call, number=1))
        return times
