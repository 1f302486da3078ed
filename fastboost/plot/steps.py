"""The step functions of a stump ensemble."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray
lazy from matplotlib import pyplot

from ..data import find_feature
from .category_axis import inches_to_name, label_categories
from .colors import choose_colors
from .plane import read_ranges
from .style import INK, LITERAL, add_legend, feature_name


def step_functions(
    model: Any,
    features: Sequence[int | str] | None = None,
    *,
    X: Any = None,
    ax: Any = None,
    colors: Any = None,
) -> dict[int, list[Line2D]]:
    """Draw what each feature adds to a stump ensemble's score.

    A diamond on the right edge marks what a missing value adds.

    Parameters
    ----------
    model : AdaBoostClassifier
        A fitted ensemble of stumps.
    features : sequence of int or str, optional
        Indices or names. By default the most important features: one for each axes given, or up
        to nine.
    X : table, optional
        Rows whose range the lines cover; by default they end just past the outer thresholds.
    ax : matplotlib.axes.Axes or array of them, optional
        One axes per feature; by default a new figure.
    colors : list, dict, str or Colormap, optional
        For the line, or for each of more than two classes.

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
    spans = [None] * len(chosen) if X is None else read_ranges(model, X, chosen)
    palette = choose_colors(colors, list(model.classes_) if len(model.classes_) > 2 else [None])
    axes = axes or _new_panels(len(chosen), max(len(each.categories or ()) for each in steps))
    if len(axes) < len(chosen):
        raise ValueError(f"ax must hold one axes for each of the {len(chosen)} features")
    lines = {}
    for feature, function, span, panel in zip(chosen, steps, spans, axes, strict=False):
        lines[feature] = _draw_steps(panel, function, span, palette)
        _mark_missing(panel, np.atleast_1d(function.missing), palette)
        panel.set_xlabel(feature_name(model, feature), **LITERAL)
        panel.set_ylabel("contribution")
    if len(model.classes_) > 2:
        add_legend(axes[0], lines[chosen[0]], model.classes_)
    return lines


def _new_panels(count: int, most_categories: int) -> list[Axes]:
    width = max(3.4, inches_to_name(most_categories) + 1.2)
    n_columns = min(count, 3 if width < 5 else 2)
    n_rows, height = -(-count // n_columns), 3.2 if most_categories else 2.6
    figure = pyplot.figure(figsize=(width * n_columns, height * n_rows), layout="constrained")
    first = figure.add_subplot(n_rows, n_columns, 1)
    return [
        first,
        *(figure.add_subplot(n_rows, n_columns, i + 1, sharey=first) for i in range(1, count)),
    ]


def _draw_steps(ax: Axes, function: Any, span: Any, colors: NDArray[Any]) -> list[Line2D]:
    values = function.values.reshape(len(function.values), len(colors))
    if function.categories is not None:
        lines = ax.plot(np.arange(len(values)), values, "o", ms=6 if len(values) <= 16 else 3)
        ax.set_xlim(-0.5, len(values) + 0.5)
        label_categories(ax.xaxis, function.categories)
    else:
        cuts = function.thresholds
        low, high = span or _around(cuts)
        first, last = np.searchsorted(cuts, (low, high))
        edges = [low, *cuts[first:last], high]
        lines = ax.step(edges, values[[*range(first, last + 1), last]], where="post")
        ax.locator_params("x", nbins=5)  # long numbers would run together in a small panel
    for line, color in zip(lines, colors, strict=True):
        line.set_color(color)
    ax.axhline(0, color=INK, lw=0.6, ls=":")
    return lines


def _around(cuts: NDArray[Any]) -> tuple[float, float]:
    low, high = (cuts[0], cuts[-1]) if len(cuts) else (0.0, 0.0)
    margin = (high - low) / 10 or abs(high) / 10 or 1.0
    return low - margin, high + margin


def _mark_missing(ax: Axes, values: NDArray[Any], colors: NDArray[Any]) -> None:
    """On the right edge, since a missing value has no place along the axis."""
    edge = ax.get_yaxis_transform()
    style: dict[str, Any] = {"marker": "D", "edgecolors": INK, "linewidths": 0.5, "zorder": 3}
    ax.scatter(np.ones(len(values)), values, 24, colors, transform=edge, clip_on=False, **style)
    ax.update_datalim([(0, value) for value in values], updatex=False)
    ax.autoscale_view()
    beside: dict[str, Any] = {"xytext": (7, 0), "textcoords": "offset points", "va": "center"}
    ax.annotate("missing", (1, values.mean()), xycoords=edge, rotation=90, size="small", **beside)
