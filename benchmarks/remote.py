"""A run in a process of its own, from the rivals' environment. `worker.py` is the other end."""

import pickle
import subprocess
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fastboost

from . import rivals
from .run import Run


class RemoteRun:
    """Stands for the `Run` that `job(*arguments, threads=...)` prepares in the rival's process.

    The arguments are sent once. After that only times and accuracies cross, so no transfer is
    timed. `job` is pickled by name, and its module must not import fastboost.
    """

    def __init__(self, job: Callable[..., Run], *arguments: Any) -> None:
        self._job = job
        self._process = subprocess.Popen(
            [rivals.PYTHON, "-E", "-m", "benchmarks.worker"],  # -E: PYTHONPATH is for our Python
            cwd=Path(__file__).parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        weakref.finalize(self, self._process.communicate)  # the worker ends when its input does
        self.scale: float = self._ask(job, arguments, fastboost.get_num_threads())

    def warm_up(self) -> tuple[float, float | None]:
        return self._ask(Run.warm_up)

    def repeat(self, budget: float) -> list[float]:
        return self._ask(Run.repeat, budget)

    def _ask(self, *request: Any) -> Any:
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except BrokenPipeError, EOFError:
            raise RuntimeError(
                f"the rival's process for {self._job.__name__} ended with status "
                f"{self._process.wait()}; its own message is on standard error"
            ) from None
