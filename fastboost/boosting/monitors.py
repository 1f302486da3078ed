"""Reasons to stop that lie outside the rule: held-out rows and scikit-learn's callbacks."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sklearn import get_config
from sklearn.utils.metadata_routing import process_routing
lazy from rich.console import Console
lazy from rich.progress import Progress

from .loop import Monitor
from .rule import Round


class EarlyStopping:
    """Stops when `patience` rounds have not lowered the loss on held-out rows."""

    def __init__(
        self, loss_after: Callable[[Round], float], patience: int, earlier: list[float]
    ) -> None:
        self._loss_after, self._patience = loss_after, patience
        self.losses = earlier
        self._least = min(earlier, default=math.inf)
        self.best_length = earlier.index(self._least) + 1 if earlier else 0

    def __call__(self, kept: Round) -> str | None:
        self.losses.append(self._loss_after(kept))
        if self.losses[-1] < self._least * (1 - 1e-12):
            self._least, self.best_length = self.losses[-1], len(self.losses)
        return "early_stopping" if len(self.losses) - self.best_length >= self._patience else None


class Callbacks:
    """Reports the fit as a task, and each round as a subtask."""

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        sample_weight: Any,
        params: dict[str, Any],
        n_rounds: int,
        reconstruct: Callable[[], dict[str, Any]],
    ) -> None:
        task = {"estimator": estimator, "X": X, "y": y}
        self._begin, self._end = (
            task | {"metadata": metadata} for metadata in _route(estimator, sample_weight, params)
        )
        self._reconstruct = reconstruct
        # A task per round takes as long as a small round, and scikit-learn has no public way to ask
        # whether anyone listens. Its own LogisticRegression asks like this.
        self.are_set = hasattr(estimator, "_skl_callbacks")
        self._context = estimator._init_callback_context(task_name="fit", max_subtasks=n_rounds)
        self._context.call_on_fit_task_begin(**self._begin)

    def finish(self) -> None:
        self._context.call_on_fit_task_end(**self._end, reconstruction_attributes={})

    def __call__(self, kept: Round) -> str | None:
        # A round is announced only once it is known to be kept, so every task that begins ends.
        task = self._context.subcontext(task_name="round")
        task.call_on_fit_task_begin(**self._begin, reconstruction_attributes=self._reconstruct)
        stops = task.call_on_fit_task_end(**self._end, reconstruction_attributes=self._reconstruct)
        return "callback" if stops else None


def _route(estimator: Any, sample_weight: Any, params: dict[str, Any]) -> tuple[Any, Any]:
    """The metadata for the beginning and for the end of a task."""
    weights = {} if sample_weight is None else {"sample_weight": sample_weight}
    if get_config()["enable_metadata_routing"]:
        routed = process_routing(estimator, "fit", **weights, **params).callback
        return routed.on_fit_task_begin, routed.on_fit_task_end
    if params:
        raise ValueError(
            f"fit got {min(params)!r}, and passes extra arguments to callbacks only after "
            "sklearn.set_config(enable_metadata_routing=True)"
        )
    return weights, weights


@contextmanager
def progress_bar(name: str, n_rounds: int) -> Iterator[Monitor]:
    """A monitor that shows the rounds passing."""
    with Progress(console=Console(), redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task(name, total=n_rounds)
        yield lambda kept: bar.advance(task)
