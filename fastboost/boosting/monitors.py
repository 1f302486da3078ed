"""Reasons to stop that lie outside the rule: held-out rows and scikit-learn's callbacks."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.callback import ProgressBar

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
        n_rounds: int,
        reconstruct: Callable[[], dict[str, Any]],
    ) -> None:
        metadata = {} if sample_weight is None else {"sample_weight": sample_weight}
        self._fit = {"estimator": estimator, "X": X, "y": y, "metadata": metadata}
        self._round = self._fit | {"reconstruction_attributes": reconstruct}
        self.are_set = bool(getattr(estimator, "_skl_callbacks", None))
        self._context = estimator._init_callback_context(task_name="fit", max_subtasks=n_rounds)
        self._context.call_on_fit_task_begin(**self._fit)

    def finish(self) -> None:
        self._context.call_on_fit_task_end(**self._fit, reconstruction_attributes={})

    def __call__(self, kept: Round) -> str | None:
        # A round is announced only once it is known to be kept, so every task that begins ends.
        task = self._context.subcontext(task_name="round")
        task.call_on_fit_task_begin(**self._round)
        return "callback" if task.call_on_fit_task_end(**self._round) else None


@contextmanager
def progress_bar(estimator: Any) -> Iterator[None]:
    """Give an estimator scikit-learn's progress bar for one fit."""
    listeners = getattr(estimator, "_skl_callbacks", [])
    is_nested = "_parent_callback_ctx" in vars(estimator)
    if any(isinstance(each, ProgressBar) for each in listeners) or (is_nested and listeners):
        yield
        return
    # Only the outermost estimator may start a bar, so inside a pipeline this fit stands alone.
    parent = vars(estimator).pop("_parent_callback_ctx", None)
    estimator.set_callbacks(*listeners, ProgressBar())
    try:
        yield
    finally:
        estimator.set_callbacks(*listeners)
        if is_nested:
            estimator._parent_callback_ctx = parent
