"""Errors by round, margins, and the step functions of stumps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from sklearn.base import is_classifier
lazy from matplotlib import pyplot

from ..data import find_feature
from .style import INK, LITERAL, add_legend, axes_or_new, class_colors, feature_name


def error_curve(
    model: Any,
    X: Any,
    y: Any,
    X_test: Any = None,
    y_test: Any = None,
    *,
    sample_weight: Any = None,
    ax: Axes | None = None,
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
    tables = {"training": (X, y, sample_weight)} | (
        {} if X_test is None else {"test": (X_test, y_test)}
    )
    errors = {
        name: 1 - np.fromiter(model.staged_score(*table), float) for name, table in tables.items()
    }
    ax, rounds = axes_or_new(ax), np.arange(1, len(errors["training"]) + 1)
    marker = "." if len(rounds) < 30 else ""
    lines = {
        name: ax.plot(rounds, curve, color=color, marker=marker, label=f"{name} error")[0]
        for (name, curve), color in zip(errors.items(), class_colors(2), strict=False)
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
    model: Any, X: Any, y: Any, *, n_rounds: Sequence[int] | None = None, ax: Axes | None = None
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

    Returns
    -------
    list of Line2D
        One curve for each entry of `n_rounds`.
    """
    stages = [model] if n_rounds is None else [model.truncated(n) for n in np.atleast_1d(n_rounds)]
    margins = [np.sort(stage.margins(X, y)) for stage in stages]
    ax, lines = axes_or_new(ax), []
    for stage, ascending, color in zip(stages, margins, class_colors(len(stages)), strict=True):
        ranks = np.unique(np.linspace(0, len(ascending) - 1, 2000).round().astype(int))
        steps = [ascending[0], *ascending[ranks]], [0, *(ranks + 1) / len(ascending)]
        label = f"{len(stage.estimator_weights_)} rounds"
        lines += ax.step(*steps, where="post", color=color, label=label)
    ax.axvline(0, color=INK, lw=0.6, ls=":")
    ax.set(xlabel="margin", ylabel="share of rows at or below", ylim=(0, 1.02))
    ax.grid(alpha=0.25)
    add_legend(ax, lines, [line.get_label() for line in lines], loc="upper left")
    return lines


def step_functions(
    model: Any, features: Sequence[int | str] | None = None, *, ax: Any = None
) -> dict[int, list[Line2D]]:
    """Draw what each feature adds to a stump ensemble's score.

    Parameters
    ----------
    model : AdaBoostClassifier
        A fitted ensemble of stumps.
    features : sequence of int or str, optional
        Indices or names. By default the most important features: one for each axes given, or up
        to nine.
    ax : matplotlib.axes.Axes or array of them, optional
        One axes per feature; by default a new figure.

    Returns
    -------
    dict of int to list of Line2D
        By feature index: one line, or one per class if there are more than two.
    """
    if not hasattr(model, "step_function"):
        raise ValueError("step functions exist only for an AdaBoostClassifier over stumps")
    axes = None if ax is None else list(np.ravel(ax))
    if features is None:
        importances = model.feature_importances_
        count = len(axes) if axes else max(1, min(9, np.count_nonzero(importances)))
        features = np.argsort(-importances, kind="stable")[:count].tolist()
    chosen = [find_feature(model, feature) for feature in np.atleast_1d(np.array(features, object))]
    steps = [model.step_function(feature) for feature in chosen]
    axes = axes or _new_panels(len(chosen))
    if len(axes) < len(chosen):
        raise ValueError(f"ax must hold one axes for each of the {len(chosen)} features")
    lines = {}
    for feature, function, panel in zip(chosen, steps, axes, strict=False):
        lines[feature] = _draw_steps(panel, function)
        panel.set_xlabel(feature_name(model, feature), **LITERAL)
        panel.set_ylabel("contribution")
    if len(model.classes_) > 2:
        add_legend(axes[0], lines[chosen[0]], model.classes_)
    return lines


def _new_panels(count: int) -> list[Axes]:
    n_columns, n_rows = min(count, 3), -(-count // 3)
    figure = pyplot.figure(figsize=(3.4 * n_columns, 2.6 * n_rows), layout="constrained")
    first = figure.add_subplot(n_rows, n_columns, 1)
    return [
        first,
        *(figure.add_subplot(n_rows, n_columns, i + 1, sharey=first) for i in range(1, count)),
    ]


def _draw_steps(ax: Axes, function: Any) -> list[Line2D]:
    values = function.values.reshape(len(function.values), -1)
    if function.categories is not None:
        places = np.arange(len(values))
        lines = ax.plot(places, values, "o")
        ax.set_xticks(places, map(str, function.categories), rotation=45, ha="right", **LITERAL)
    else:
        cuts = function.thresholds
        low, high = (cuts[0], cuts[-1]) if len(cuts) else (0.0, 0.0)
        margin = (high - low) / 10 or abs(high) / 10 or 1.0
        edges = [low - margin, *cuts, high + margin]
        lines = ax.step(edges, np.vstack((values, values[-1:])), where="post")
    for line, color in zip(lines, class_colors(len(lines)), strict=True):
        line.set_color(color)
    ax.axhline(0, color=INK, lw=0.6, ls=":")
    return lines
