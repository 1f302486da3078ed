"""Errors by round, and the distribution of margins."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from sklearn.base import is_classifier

from .colors import choose_colors
from .style import INK, add_legend, axes_or_new


def error_curve(
    model: Any,
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    sample_weight: Any = None,
    ax: Axes | None = None,
    colors: Any = None,
) -> dict[str, Line2D]:
    """Draw the error after each round, or 1 - R² for a regressor.

    The bound ΠZ is drawn where it holds: on the rows and weights of the fit, under SAMME, and for
    two classes under SAMME.R and gentle.

    Parameters
    ----------
    model : estimator
        A fitted ensemble that has `staged_score`.
    X, y : table and array-like
        The training rows and their targets.
    X_test, y_test : table and array-like, optional
        Rows for a second curve.
    sample_weight : array-like of shape (n_rows,), optional
        The training rows' weights.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    colors : list, dict, str or Colormap, optional
        For the "training" and "test" curves.

    Returns
    -------
    dict of str to Line2D
        "training", and "test" and "bound" if they were drawn.

    Examples
    --------
    >>> from fastboost import AdaBoostClassifier, datasets, plot
    >>> X, y = datasets.make_spirals()
    >>> model = AdaBoostClassifier().fit(X, y)
    >>> list(plot.error_curve(model, X, y))
    ['training', 'bound']
    """
    if (X_test is None) != (y_test is None):
        raise ValueError("X_test and y_test must be given together")
    tables = {"training": (X, y, sample_weight)}
    if X_test is not None:
        tables["test"] = (X_test, y_test, None)
    errors = {
        name: 1 - np.fromiter(model.staged_score(*table), float) for name, table in tables.items()
    }
    palette = choose_colors(colors, list(errors))
    ax, rounds = axes_or_new(ax), np.arange(1, len(errors["training"]) + 1)
    marker = "." if len(rounds) < 30 else ""
    lines = {
        name: ax.plot(rounds, curve, color=color, marker=marker, label=f"{name} error")[0]
        for (name, curve), color in zip(errors.items(), palette, strict=True)
    }
    bound = getattr(model, "error_bounds_", None)
    # Other rows or weights than the fit's give the first learner another error.
    if bound is not None and np.allclose(errors["training"][:1], model.estimator_errors_[:1], 1e-9):
        lines["bound"] = ax.plot(rounds, bound, color=INK, ls="--", lw=1, label="bound ΠZ")[0]
    ax.set(xlabel="round", ylabel="error" if is_classifier(model) else "1 - R²")
    ax.set_ylim(0, min(ax.get_ylim()[1], 1.02) if is_classifier(model) else None)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.grid(alpha=0.25)
    add_legend(ax, list(lines.values()), [line.get_label() for line in lines.values()])
    return lines


def margin_distribution(
    model: Any,
    X: Any,
    y: Any,
    *,
    n_rounds: Sequence[int] | None = None,
    ax: Axes | None = None,
    colors: Any = None,
) -> list[Line2D]:
    """Draw the share of rows with at most each margin.

    Parameters
    ----------
    model : AdaBoostClassifier
        A fitted ensemble.
    X, y : table and array-like
        The rows and their labels.
    n_rounds : sequence of int, optional
        Draw the ensemble as it stood after each of these rounds; by default after the last.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    colors : list, dict, str or Colormap, optional
        For the curves, in order or by their number of rounds.

    Returns
    -------
    list of Line2D
        One curve for each entry of `n_rounds`.
    """
    stages = [model] if n_rounds is None else [model.truncated(n) for n in np.atleast_1d(n_rounds)]
    margins = [np.sort(stage.margins(X, y)) for stage in stages]
    palette = choose_colors(colors, [len(stage) for stage in stages])
    ax, lines = axes_or_new(ax), []
    for stage, ascending, color in zip(stages, margins, palette, strict=True):
        ranks = np.unique(np.linspace(0, len(ascending) - 1, 2000).round().astype(int))
        steps = [ascending[0], *ascending[ranks]], [0, *(ranks + 1) / len(ascending)]
        label = "1 round" if len(stage) == 1 else f"{len(stage)} rounds"
        lines += ax.step(*steps, where="post", color=color, label=label)
    ax.axvline(0, color=INK, lw=0.6, ls=":")
    ax.set(xlabel="margin", ylabel="share of rows at or below", ylim=(0, 1.02))
    ax.grid(alpha=0.25)
    add_legend(ax, lines, [line.get_label() for line in lines], loc="upper left")
    return lines
