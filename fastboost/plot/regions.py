"""Decision regions and score surfaces."""

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colorbar import Colorbar
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ..data.targets import read_targets
from ..ops import _checks as checks
from .live_image import LiveImage
from .plane import Plane
from .style import INK, LITERAL, MARKERS, add_legend, axes_or_new, class_colors, tint

_REGION_TINT, _SURFACE_TINT = 0.38, 0.7  # pale enough for the points to stand out


class DecisionRegions(NamedTuple):
    """What `decision_regions` drew.

    Attributes
    ----------
    ax : matplotlib.axes.Axes
    image : matplotlib.image.AxesImage
        The regions or surface.
    boundary : matplotlib.lines.Line2D
        The line between classes.
    points : list of matplotlib.collections.PathCollection
        The rows of each class.
    legend : matplotlib.legend.Legend or None
    colorbar : matplotlib.colorbar.Colorbar or None
    """

    ax: Axes
    image: LiveImage
    boundary: Line2D
    points: list[PathCollection]
    legend: Legend | None
    colorbar: Colorbar | None


def decision_regions(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    features: Sequence[int | str] | None = None,
    at: Any = None,
    resolution: int | tuple[int, int] | None = None,
    ax: Axes | None = None,
    response: str | None = None,
    n_rounds: int | None = None,
    size_by_weight: bool = False,
    padding: float = 0.05,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    max_points: int = 10_000,
    legend: bool = True,
) -> DecisionRegions:
    """Draw what a fitted model predicts over two features, and the rows of `X` on top.

    The picture is computed again whenever the view is zoomed, panned or resized.

    Parameters
    ----------
    model : estimator
        Any fitted estimator or pipeline. Another library's gets rows in the dtypes of `X`.
    X : table
        The rows to draw, with all the model's features.
    y : array-like of shape (n_rows,), optional
        Their labels or targets, which colour them.
    features : pair of int or str, optional
        Indices or names; by default the first two.
    at : array-like, mapping or one-row data frame, optional
        Fixes the other features; by default at their medians or commonest categories in `X`.
    resolution : int or (width, height), optional
        The points along each axis; by default the axes' pixels.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure.
    response : {"class", "decision", "proba", "value"}, optional
        By default "class", or "value" for regressors. With more than two classes, a surface has
        the leading class's colour, by its strength.
    n_rounds : int, optional
        Show an ensemble as it stood after so many rounds.
    size_by_weight : bool, default=False
        Make each point's area proportional to its boosting weight.
    padding : float, default=0.05
        The margin around the data, as a share of its range.
    xlim, ylim : (low, high), optional
        Limits in place of the padded range. Either end may be None.
    max_points : int, default=10_000
        A larger table is sampled, and the legend says so.
    legend : bool, default=True
        Whether to draw the legend and the colour bar.

    Returns
    -------
    DecisionRegions
        The axes and everything drawn on them.

    Examples
    --------
    >>> from fastboost import AdaBoostClassifier, datasets, plot
    >>> X, y = datasets.make_spirals()
    >>> model = AdaBoostClassifier().fit(X, y)
    >>> drawn = plot.decision_regions(model, X, y, resolution=(60, 40))
    >>> drawn.image.get_array().shape
    (40, 60)
    """
    check_is_fitted(model)
    if (n_rounds is not None or size_by_weight) and not hasattr(model, "truncated"):
        raise ValueError("n_rounds and size_by_weight need one of fastboost's ensembles")
    if size_by_weight and y is None:
        raise ValueError("size_by_weight needs y")
    model = model if n_rounds is None else model.truncated(n_rounds)
    response = response or ("class" if is_classifier(model) else "value")
    plane, classes = Plane(model, X, features, at), list(getattr(model, "classes_", ()))
    y = None if y is None else read_targets(y, len(plane.points), bool(classes))
    padding = checks.as_real(padding, "padding", at_least=0.0)
    limits = _limits(xlim, plane.limits(0, padding)), _limits(ylim, plane.limits(1, padding))
    sides = () if resolution is None else np.broadcast_to(resolution, 2)
    shape = [checks.as_count(side, "resolution", 1) for side in sides]
    preview = plane.predict(np.linspace(*limits[0], 32), np.linspace(*limits[1], 32), response)
    if preview.shape[2:] not in ((), (len(classes),)):
        raise ValueError(f"response={response!r} must have one column per class to be drawn")
    areas = _relative_weights(model, X, y) if size_by_weight else np.ones(len(plane.points))
    groups = _group_rows(y, classes, len(areas), checks.as_count(max_points, "max_points"))
    is_known = ~np.isnan(plane.points).any(axis=1)
    groups = {label: rows[is_known[rows]] for label, rows in groups.items()}

    ax = axes_or_new(ax)
    ax.set(xlim=limits[0], ylim=limits[1])
    plane.label(ax.xaxis, 0)
    plane.label(ax.yaxis, 1)
    if plane.note:
        backing = {"color": "white", "alpha": 0.7, "pad": 1, "lw": 0}
        ax.text(
            0.99, 0.015, plane.note, transform=ax.transAxes, ha="right", size="small", bbox=backing
        )
    colors = class_colors(max(2, len(classes), len(groups)))
    paint = partial(_paint, plane, response, colors, float(preview.max()))
    coloring = _coloring(response, preview, colors, y)
    image = LiveImage(ax, paint, (shape[0], shape[1]) if shape else None, **coloring)
    points = _draw_points(ax, plane, groups, areas, colors if classes else image, y)
    key = bar = None
    if legend and classes:
        key = _draw_legend(ax, classes if y is None else list(groups), colors, groups, len(areas))
    if legend and response != "class" and len(classes) <= 2:
        bar = ax.figure.colorbar(image, ax=ax, shrink=0.85)
        bar.set_label(
            f"probability of {classes[-1]}" if response == "proba" else response, **LITERAL
        )
    return DecisionRegions(ax, image, image.boundary, points, key, bar)


def _limits(given: Any, default: tuple[float, float]) -> tuple[float, float]:
    low, high = default if given is None else given
    return default[0] if low is None else low, default[1] if high is None else high


def _paint(
    plane: Plane,
    response: str,
    colors: NDArray[Any],
    largest: float,
    xs: NDArray[Any],
    ys: NDArray[Any],
) -> tuple[NDArray[Any], NDArray[Any] | None]:
    grid = plane.predict(xs, ys, response)
    if response in ("class", "value"):
        return grid, grid if response == "class" else None
    if grid.ndim == 2:
        return grid, grid > 0
    leaders, n_classes = grid.argmax(axis=2), grid.shape[2]
    if n_classes <= 2:
        return grid[..., -1] if response == "proba" else grid[..., -1] - grid[..., 0], leaders
    top = np.take_along_axis(grid, leaders[..., None], axis=2)
    strength = (
        (top - 1 / n_classes) / (1 - 1 / n_classes)
        if response == "proba"
        else top / max(largest, 1e-300)
    )
    return tint(colors[leaders], _SURFACE_TINT * np.clip(strength, 0.05, 1)), leaders


def _coloring(response: str, preview: NDArray[Any], colors: NDArray[Any], y: Any) -> dict[str, Any]:
    """The scale is fixed now, so that a colour keeps its meaning under zoom."""
    if response == "class":
        return {
            "cmap": ListedColormap(tint(colors, _REGION_TINT)),
            "norm": Normalize(-0.5, len(colors) - 0.5),
        }
    if response == "value":
        values = preview if y is None else np.append(preview, y)
        return {"cmap": "viridis", "norm": Normalize(values.min(), values.max())}
    first, second = tint(colors[:2], _SURFACE_TINT)
    norm = Normalize(0, 1) if response == "proba" else CenteredNorm(0, np.abs(preview).max() or 1)
    return {
        "cmap": LinearSegmentedColormap.from_list("classes", [first, "white", second]),
        "norm": norm,
    }


def _relative_weights(model: Any, X: Any, y: Any) -> NDArray[Any]:
    last = deque(model.staged_sample_weights(X, y), maxlen=1)
    return np.clip(last[0] * len(last[0]), 0.05, 40) if last else np.ones(np.shape(y))


def _group_rows(
    y: Any, classes: list[Any], n_rows: int, max_points: int
) -> dict[Any, NDArray[Any]]:
    """The rows to draw, by class. Sampling leaves rare classes a share of their own."""
    groups = {None: np.arange(n_rows)}
    if y is not None and classes:
        groups = {label: np.flatnonzero(y == label) for label in classes}
        unknown = np.flatnonzero(~np.isin(y, classes))
        groups |= {label: unknown[y[unknown] == label] for label in np.unique(y[unknown])}
    rng, least = np.random.default_rng(0), max_points // (20 * len(groups))
    for label, rows in groups.items():
        quota = least + (max_points - least * len(groups)) * len(rows) // n_rows
        if n_rows > max_points and len(rows) > quota:
            groups[label] = np.sort(rng.choice(rows, quota, replace=False))
    return groups


def _draw_points(
    ax: Axes,
    plane: Plane,
    groups: dict[Any, NDArray[Any]],
    areas: NDArray[Any],
    colors: Any,
    y: Any,
) -> list[PathCollection]:
    n_drawn = sum(map(len, groups.values()))
    area = float(np.clip(12_000 / max(n_drawn, 1), 3, 28))
    outline: dict[str, Any] = {
        "edgecolors": INK,
        "linewidths": 0.4 * (area > 8),
        "rasterized": n_drawn > 2000,
    }
    drawn = []
    for index, rows in enumerate(groups.values()):
        if y is None:
            fill: dict[str, Any] = {"color": "gray"}
        elif isinstance(colors, LiveImage):
            fill = {"c": y[rows], "cmap": colors.cmap, "norm": colors.norm}
        else:
            fill = {"color": colors[index]}
        (xs, ys), marker = plane.points[rows].T, MARKERS[index % len(MARKERS)]
        drawn.append(ax.scatter(xs, ys, area * areas[rows], marker=marker, **fill, **outline))
    return drawn


def _draw_legend(
    ax: Axes, labels: list[Any], colors: NDArray[Any], groups: dict[Any, NDArray[Any]], n_rows: int
) -> Legend:
    handles = [
        Line2D([], [], ls="", marker=MARKERS[i % len(MARKERS)], color=colors[i], mec=INK, mew=0.4)
        for i in range(len(labels))
    ]
    n_drawn = sum(map(len, groups.values()))
    title = f"{n_drawn:,} of {n_rows:,} points" if n_drawn < n_rows else None
    beside = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "ncols": -(-len(labels) // 16)}
    above_note = (0, 0.06, 1, 0.94)
    inside = {"loc": "best" if n_drawn <= 2000 else "upper right", "bbox_to_anchor": above_note}
    place = beside if len(labels) > 6 else inside
    return add_legend(ax, handles, labels, title=title, title_fontsize="x-small", **place)
