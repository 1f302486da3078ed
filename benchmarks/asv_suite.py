"""ASV tracks every case that is not slow: fastboost, beside the reference where there is one."""

from functools import cache

from .cases import CASES
from .run import Run

_TRACKED = {name: case for name, case in CASES.items() if not case.is_slow}


@cache
def _warmed_up(name: str, contender: str) -> Run:
    run = _TRACKED[name].prepare(contender)
    run.call()
    return run


class Cases:
    params = (list(_TRACKED), ["fastboost", "reference"])
    param_names = ("case", "contender")
    timeout = 300

    def setup(self, name: str, contender: str) -> None:
        if contender not in _TRACKED[name].contenders:
            raise NotImplementedError  # ASV's way to skip
        self.run = _warmed_up(name, contender)
        if self.run.scale != 1:  # it does only part of the job, and ASV cannot scale a time
            raise NotImplementedError

    def time_call(self, name: str, contender: str) -> None:
        self.run.call()

    def peakmem_call(self, name: str, contender: str) -> None:
        self.run.call()

    def track_accuracy(self, name: str, contender: str) -> float:
        return self.run.accuracy(self.run.call()) if self.run.accuracy else float("nan")
