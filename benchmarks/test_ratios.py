"""The short run: `pytest benchmarks`. It ends with the ratios, from `conftest.py`."""

import time
from typing import Any

import pytest

from .cases import CASES
from .measure import Timing
from .race import REMOTE

_BUDGET = 0.2  # seconds of repeats


class _Replay:
    """A clock for pytest-benchmark that moves only by times taken in a rival's process."""

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def record(self, benchmark: Any, times: list[float]) -> None:
        remaining = iter(times)

        def advance() -> None:
            self._now += next(remaining)

        benchmark.pedantic(advance, rounds=len(times))


_REPLAY = _Replay()
_HERE = pytest.mark.benchmark(max_time=_BUDGET, min_rounds=1)
_ELSEWHERE = pytest.mark.benchmark(timer=_REPLAY.now)
_RACES = [
    pytest.param(name, who, marks=_ELSEWHERE if who in REMOTE else _HERE)
    for name, case in CASES.items()
    if not case.is_slow
    for who in case.contenders
]


@pytest.mark.parametrize(("name", "contender"), _RACES)
def test_case(
    benchmark: Any, timings: dict[str, dict[str, Timing]], name: str, contender: str
) -> None:
    run = CASES[name].prepare(contender)
    time.sleep(0.1)  # the last contender's idle threads may still be spinning
    benchmark.group, benchmark.name = name, contender
    if contender in REMOTE:
        run.warm_up()
        _REPLAY.record(benchmark, run.repeat(_BUDGET))
    else:
        if contender == "fastboost":
            run.call()  # compiles
        assert benchmark(run.call) is not None or name.startswith(("bfgs_update", "plot"))
    timings.setdefault(name, {})[contender] = Timing(benchmark.stats["median"] * run.scale, None)
