"""Reporting a fit to scikit-learn's callbacks, and to a progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import process_routing
lazy from rich.console import Console
lazy from rich.progress import Progress

from ..boosting.run import Monitor, Run
from ..model.ensemble import Ensemble
from .base import fitted_attributes


class Callbacks:
    """Reports the fit as a task, and each round as a subtask."""

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        named: dict[str, Any],
        params: dict[str, Any],
        n_rounds: int,
    ) -> None:
        task = {"estimator": estimator, "X": X, "y": y}
        self._begin, self._end = (
            task | {"metadata": metadata} for metadata in _route(estimator, named, params)
        )
        # A task per round takes as long as a small round, and scikit-learn has no public way to ask
        # whether anyone listens. Its own LogisticRegression asks like this.
        self.monitors = [self._report_round] if hasattr(estimator, "_skl_callbacks") else []
        self._context = estimator._init_callback_context(task_name="fit", max_subtasks=n_rounds)
        self._context.call_on_fit_task_begin(**self._begin)

    def finish(self, fitted: Ensemble) -> None:
        attributes = fitted_attributes(fitted)
        self._context.call_on_fit_task_end(**self._end, reconstruction_attributes=attributes)

    def _report_round(self, run: Run) -> str | None:
        # A round is announced only once it is known to be kept, so every task that begins ends.
        task = self._context.subcontext(task_name="round")
        attributes = cache(lambda: fitted_attributes(run.fitted_so_far()))
        task.call_on_fit_task_begin(**self._begin, reconstruction_attributes=attributes)
        stops = task.call_on_fit_task_end(**self._end, reconstruction_attributes=attributes)
        return "callback" if stops else None


def _route(estimator: Any, named: dict[str, Any], params: dict[str, Any]) -> tuple[Any, Any]:
    """The metadata for the beginning and the end of a task. `named` is what `fit` itself uses."""
    if get_config()["enable_metadata_routing"]:
        routed = process_routing(estimator, "fit", **named, **params).callback
        return routed.on_fit_task_begin, routed.on_fit_task_end
    if params:
        raise ValueError(
            f"fit got {min(params)!r}, and passes extra arguments to callbacks only after "
            "sklearn.set_config(enable_metadata_routing=True)"
        )
    return named, named


@contextmanager
def progress_bar(name: str, n_rounds: int) -> Iterator[Monitor]:
    """A monitor that shows the rounds passing."""
    with Progress(console=Console(), redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task(name, total=n_rounds)
        yield lambda run: bar.advance(task)
