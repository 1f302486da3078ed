"""The short run: `pytest benchmarks`. It ends with the ratios, from `conftest.py`."""

import time
from typing import Any

import pytest

from .cases import CASES
from .measure import Timing

_RACES = [
    (name, who) for name, case in CASES.items() if not case.is_slow for who in case.contenders
]


@pytest.mark.benchmark(max_time=0.2, min_rounds=1)
@pytest.mark.parametrize(("name", "contender"), _RACES)
def test_case(
    benchmark: Any, timings: dict[str, dict[str, Timing]], name: str, contender: str
) -> None:
    run = CASES[name].prepare(contender)
    time.sleep(0.1)  # the last contender's idle threads may still be spinning
    if contender == "fastboost":
        run.call()  # compiles
    benchmark.group, benchmark.name = name, contender
    assert benchmark(run.call) is not None or name.startswith(("bfgs_update", "plot"))
    timings.setdefault(name, {})[contender] = Timing(benchmark.stats["median"] * run.scale, None)
