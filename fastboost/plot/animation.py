"""Boosting, round by round."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.figure import Figure
from sklearn.utils.validation import check_is_fitted
lazy from matplotlib import pyplot

from ..ops import _checks as checks
from .curves import error_curve
from .models import after_rounds, last_step, rows_for_last_step
from .regions import decision_regions
from .style import INK

_HOLD_SECONDS = 1.5  # on the last round, before the loop starts again


class BoostingAnimation(FuncAnimation):
    """A Matplotlib animation that plays by itself in a notebook."""

    def __init__(self, figure: Figure, show: Any, rounds: list[int], fps: float) -> None:
        frames = rounds + rounds[-1:] * round(_HOLD_SECONDS * fps)
        super().__init__(figure, show, frames, interval=1000 / fps)
        self.figure, self.rounds = figure, rounds

    def _repr_html_(self) -> str:
        html = self.to_jshtml()
        pyplot.close(self.figure)  # or the notebook would show a still of it too
        return html


def animate(
    model: Any,
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    path: str | PathLike[str] | None = None,
    sample_weight: Any = None,
    n_rounds: int | None = None,
    max_frames: int = 30,
    fps: float = 3.0,
    ax: Any = None,
    **options: Any,
) -> BoostingAnimation:
    """Show the regions, the rows' weights and the error after each round.

    Parameters
    ----------
    model : estimator
        One of fastboost's fitted ensembles, or a pipeline that ends in one.
    X, y : table and array-like
        The training rows and their targets. A point's area is its weight for the next round.
    X_test, y_test : table and array-like, optional
        Rows for a second error curve.
    path : str or path, optional
        A GIF file to write.
    sample_weight : array-like of shape (n_rows,), optional
        The training rows' starting weights.
    n_rounds : int, optional
        Stop after so many rounds.
    max_frames : int, default=30
        Of more rounds than this, the first are all shown, and later ones ever more sparsely.
    fps : float, default=3.0
        Frames per second.
    ax : pair of matplotlib.axes.Axes, optional
        For the regions and the error; by default a new figure.
    **options : dict
        For `decision_regions`, such as `features`, `response` and `colors`.

    Returns
    -------
    matplotlib.animation.FuncAnimation
        It plays as a notebook cell's result, or in `pyplot.show()` while you hold it. It also has
        `figure`, and the `rounds` that are shown.
    """
    check_is_fitted(model)
    ensemble = last_step(model)
    if not hasattr(ensemble, "truncated") or not len(ensemble):
        raise ValueError("animate needs one of fastboost's ensembles, with at least one round")
    if y is None:
        raise ValueError("animate needs y, for the weights and the error")
    if ax is not None and np.size(ax) != 2:
        raise ValueError("ax must hold two axes: one for the regions, and one for the error")
    if path is not None:
        _check_path(Path(path))
    if n_rounds is not None:
        model, ensemble = after_rounds(model, n_rounds), ensemble.truncated(n_rounds)
    rounds = _choose_rounds(len(ensemble), checks.as_count(max_frames, "max_frames", 1))
    fps, rows = checks.as_real(fps, "fps", above=0.0), rows_for_last_step(model, X)
    stages = enumerate(ensemble.staged_sample_weights(rows, y, sample_weight), 1)
    weights = {count: stage.astype(np.float32) for count, stage in stages if count in rounds}

    size: dict[str, Any] = {"figsize": (8.6, 4), "width_ratios": (5, 4), "layout": "constrained"}
    left, right = pyplot.subplots(1, 2, **size)[1] if ax is None else np.ravel(ax)
    regions = decision_regions(model, X, y, ax=left, **options)
    test_rows = None if X_test is None else rows_for_last_step(model, X_test)
    lines = error_curve(ensemble, rows, y, test_rows, y_test, sample_weight=sample_weight, ax=right)
    curves = {line: np.asarray(line.get_xydata()) for line in lines.values()}
    errors = curves[lines["training"]][:, 1]
    (now,) = right.plot([], [], "o", color=lines["training"].get_color(), mec=INK, clip_on=False)
    right.set_xlim(right.get_xlim())

    def show(count: int) -> None:
        regions.update(after_rounds(model, count), weights[count])
        for line, points in curves.items():
            line.set_data(*points[:count].T)
        now.set_data([count], [errors[count - 1]])
        left.set_title(f"Round {count} of {len(errors)}", loc="left")
        right.set_title(f"Training {right.get_ylabel()} {errors[count - 1]:.3f}", loc="left")

    show(rounds[-1])
    figure = left.get_figure(root=True)
    figure.draw_without_rendering()
    if ax is None:  # a layout for each frame would be slow, and could shake
        figure.set_layout_engine("none")
    for legend in filter(None, (regions.legend, right.get_legend())):
        _pin(legend)
    animation = BoostingAnimation(figure, show, rounds, fps)
    if path is not None:
        animation.save(Path(path), PillowWriter(fps))  # type: ignore[arg-type]
    return animation


def _check_path(path: Path) -> None:
    """Before any frame is drawn."""
    if path.suffix.lower() != ".gif":
        raise ValueError(f"an animation is written as a GIF, so {path.name!r} must end in .gif")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {str(path.parent)!r}")


def _choose_rounds(n_rounds: int, max_frames: int) -> list[int]:
    """Early rounds change the most, so the gaps grow geometrically, and are at least 1."""
    rounds = [1] if min(n_rounds, max_frames) > 1 else [n_rounds]
    while rounds[-1] < n_rounds:
        growth = (n_rounds / rounds[-1]) ** (1 / (max_frames - len(rounds)))
        rounds.append(max(rounds[-1] + 1, round(rounds[-1] * growth)))
    return rounds


def _pin(legend: Any) -> None:
    """Keep it where it is now. Otherwise it would seek the emptiest corner in each frame."""
    corner = legend.axes.transAxes.inverted().transform(legend.get_window_extent().min)
    legend.set_bbox_to_anchor((0, 0, 1, 1))
    legend.set_loc(tuple(corner))
