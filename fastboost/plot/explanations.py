"""SHAP values: one row's as a waterfall, and many rows' as a summary."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from numpy.typing import NDArray
from scipy.stats import rankdata

from ..data.spelling import is_missing
from ..ops._checks import as_count
from .colors import choose_colormap, choose_colors, class_colors
from .style import INK, LITERAL, add_colorbar, add_legend, axes_or_new, shorten

_MOST_POINTS = 2000  # of each feature
_SWARM_BINS = 60


def explanation(
    parts: Any,
    row: int | None = None,
    *,
    label: Any = None,
    max_features: int = 10,
    ax: Axes | None = None,
    colors: Any = None,
) -> Axes:
    """Draw how one row's answer comes about, or what each feature does over all rows.

    Parameters
    ----------
    parts : Explanation
        What `explain` returned.
    row : int, optional
        The row to draw. Without it, more rows than one are summarised.
    label : class label, optional
        The class to draw, if there are values for each. By default a row shows its leading class,
        and a summary shows all, as the mean size of their values. Of two, it shows the second.
    max_features : int, default=10
        The most features to show. A row sums the others in one bar.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    colors : list, dict, str or Colormap, optional
        For falls and rises, for low and high values of a feature, or for the classes.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from fastboost import RegressionTree, plot
    >>> X = [[0, 5], [1, 5]]
    >>> ax = plot.explanation(RegressionTree().fit(X, [10, 20]).explain(X, X), 1)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['x[0] = 1', 'x[1] = 5']
    """
    if not hasattr(parts, "base_values"):
        raise ValueError("parts must be what a model's explain returned")
    values, bases, classes = parts.values, parts.base_values, parts.output_names
    row = 0 if row is None and len(values) == 1 else row
    if row is not None and not (isinstance(row, Integral) and -len(values) <= row < len(values)):
        raise ValueError(f"row must be the index of one of the {len(values)} rows, got {row!r}")
    max_features = as_count(max_features, "max_features", 1)
    column = _find_column(parts, row, label)
    if column is not None:
        values, bases = values[..., column], bases[:, column]
    sizes = np.abs(values).mean(axis=0) if row is None else np.abs(values[row])
    order = np.argsort(-sizes.reshape(len(sizes), -1).sum(axis=1), kind="stable")
    shown = order[:max_features]
    names = [shorten(parts.feature_names[feature], 32) for feature in shown]

    ax = axes_or_new(ax, (6.4, 1.6 + 0.32 * len(shown)))
    suffix = "" if column is None else f" for class {classes[column]}"
    if row is not None:
        cells, steps = parts.data[row, shown], values[row, shown]
        names = [f"{name} = {_describe(cell)}" for name, cell in zip(names, cells, strict=True)]
        if n_others := len(order) - len(shown):
            names.append(f"{n_others:,} other feature{'s' * (n_others > 1)}")
            steps = np.append(steps, values[row, order[max_features:]].sum())
        _draw_waterfall(ax, bases[row], steps, choose_colors(colors, ["fall", "rise"]))
        ax.set_xlabel(f"answer{suffix}", **LITERAL)
    elif values.ndim == 2:
        _draw_swarms(ax, values[:, shown], parts.data[:, shown], colors)
        ax.set_xlabel(f"SHAP value{suffix}", **LITERAL)
    else:
        _draw_stacks(ax, sizes[shown], classes, colors)
        ax.set_xlabel("mean size of SHAP value")
    ax.set_yticks(range(len(names)), names, **LITERAL)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    return ax


def _find_column(parts: Any, row: int | None, label: Any) -> int | None:
    """The class to draw, or None if there is no axis of classes or all are drawn."""
    classes = parts.output_names
    if label is not None:
        if classes is None:
            raise ValueError("label needs values for each class, and these have one per feature")
        if str(label) not in classes:
            raise ValueError(f"label must be one of {classes}, got {label!r}")
        return classes.index(str(label))
    if classes is not None and row is not None:
        return int(np.argmax(parts.base_values[row] + parts.values[row].sum(axis=0)))
    return len(classes) - 1 if classes is not None and len(classes) <= 2 else None


def _describe(cell: Any) -> str:
    if is_missing(cell):
        return "missing"
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e4 <= abs(cell) < 1e12 else f"{cell:.4g}"
    return shorten(cell)


def _draw_waterfall(ax: Axes, base: float, steps: NDArray[Any], colors: NDArray[Any]) -> None:
    """From the base at the bottom to the answer at the top."""
    ends = base + np.cumsum(steps[::-1])[::-1]
    starts, places = ends - steps, np.arange(len(steps))
    bars = ax.barh(places, steps, 0.66, starts, color=colors[np.where(steps > 0, 1, 0)])
    ax.bar_label(bars, [f"{step:+.3g}" for step in steps], padding=3, size="small")
    ax.vlines(starts, places - 0.33, places + 1.33, color="gray", lw=0.5)
    ax.axvline(base, color=INK, lw=0.6, ls=":", zorder=0)
    low, high = min(base, ends.min()), max(base, ends.max())
    margin = 0.2 * (high - low) or 1.0
    ax.set_xlim(low - margin, high + margin)
    ax.set_title(f"From the base {base:.4g} to {ends[0]:.4g}", loc="left", size="medium")


def _draw_swarms(ax: Axes, values: NDArray[Any], data: NDArray[Any], colors: Any) -> None:
    """A point per row and feature, coloured by the rank of the feature's value."""
    low, high = class_colors(2)
    cmap = choose_colormap([low, high] if colors is None else colors).with_extremes(bad="darkgray")
    rows = np.random.default_rng(0).permutation(len(values))[:_MOST_POINTS]
    values, data = values[rows].T, data[rows].T
    width = np.ptp(values) / _SWARM_BINS or 1.0
    heights = [place + _pile_up(line // width) for place, line in enumerate(values)]
    ranks = np.ravel([_rank(cells) for cells in data])
    style: dict[str, Any] = {"linewidths": 0, "plotnonfinite": True, "rasterized": True}
    area = np.clip(4000 / len(rows), 5, 20)
    points = ax.scatter(values.ravel(), np.ravel(heights), area, ranks, cmap=cmap, **style)
    points.set_norm(Normalize(0, 1))
    ax.axvline(0, color=INK, lw=0.6, ls=":", zorder=0)
    note = " (grey: category or missing)" if np.isnan(ranks).any() else ""
    bar = add_colorbar(ax, points, f"feature's value{note}")
    bar.set_ticks([0, 1], labels=["low", "high"])
    bar.ax.yaxis.label.set_fontsize("small")


def _pile_up(bins: NDArray[Any]) -> NDArray[Any]:
    """Offsets that put the points of one bin above and below their line in turn."""
    layers = rankdata(bins, "ordinal") - rankdata(bins, "min")
    return (layers + 1) // 2 * (-1.0) ** layers * 0.8 / max(layers.max() + 1, 10)


def _rank(cells: NDArray[Any]) -> NDArray[Any]:
    """From 0 to 1, and NaN for what is not a number."""
    numbers = np.array([cell if isinstance(cell, Real) else math.nan for cell in cells], float)
    ranks = rankdata(numbers, nan_policy="omit")
    known = ranks[~np.isnan(ranks)]
    if not len(known) or not np.ptp(known):
        return np.where(np.isnan(ranks), math.nan, 0.5)
    return (ranks - known.min()) / np.ptp(known)


def _draw_stacks(ax: Axes, sizes: NDArray[Any], classes: list[str], colors: Any) -> None:
    if isinstance(colors, dict):  # an explanation has its classes as text
        colors = {str(label): color for label, color in colors.items()}
    starts = sizes.cumsum(axis=1) - sizes
    bars = [
        ax.barh(range(len(sizes)), sizes[:, column], 0.66, starts[:, column], color=color)
        for column, color in enumerate(choose_colors(colors, classes))
    ]
    beside = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "ncols": -(-len(classes) // 13)}
    add_legend(ax, bars, [shorten(label) for label in classes], **beside)
