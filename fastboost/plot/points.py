"""The rows of a table, drawn over a model's answers."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from .colors import luminance
from .plane import Plane
from .style import INK, MARKERS, add_legend, shorten

_JITTER = 0.3  # of a category's width, to either side
_PALE = 0.5  # a colour of more luminance hardly shows on its own tint
_FEW_CLASSES = 6  # more are told apart by shape too, and listed beside the plot

type Groups = dict[Any, NDArray[Any]]


def group_rows(y: Any, classes: list[Any], plane: Plane, max_points: int) -> Groups:
    """The rows to draw, by class. Sampling leaves rare classes a share of their own."""
    n_rows = len(plane.points)
    groups: Groups = {None: np.arange(n_rows)}
    if y is not None and classes:
        groups = {label: np.flatnonzero(y == label) for label in classes}
        unknown = np.flatnonzero(~np.isin(y, classes))
        groups |= {label: unknown[y[unknown] == label] for label in np.unique(y[unknown])}
    rng, least = np.random.default_rng(0), max_points // (20 * len(groups))
    for label, rows in groups.items():
        quota = least + (max_points - least * len(groups)) * len(rows) // n_rows
        if n_rows > max_points and len(rows) > quota:
            groups[label] = np.sort(rng.choice(rows, quota, replace=False))
    is_known = ~np.isnan(plane.points).any(axis=1)
    return {label: rows[is_known[rows]] for label, rows in groups.items()}


def place_rows(plane: Plane, rows: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """[row, axis]. The rows of one category are spread out, or only the last would show."""
    places = plane.points[rows]
    for index in range(places.shape[1]):
        if plane.categories(index):
            places[:, index] += rng.uniform(-_JITTER, _JITTER, len(rows))
    return places


def point_area(groups: Groups) -> float:
    return float(np.clip(12_000 / max(_count(groups), 1), 3, 28))


def draw_points(
    ax: Axes, groups: Groups, places: list[NDArray[Any]], fills: list[dict[str, Any]]
) -> list[PathCollection]:
    area, drawn = point_area(groups), []
    for index, (points, fill) in enumerate(zip(places, fills, strict=True)):
        # Among thousands an outline would hide the colour, so only those that need it have one.
        is_faint = len(groups) > _FEW_CLASSES or luminance(fill.get("color", (0, 0, 0))) > _PALE
        style: dict[str, Any] = {
            "marker": MARKERS[index % len(MARKERS)],
            "edgecolors": INK,
            "linewidths": 0.4 if area > 8 else 0.25 * is_faint,
            "rasterized": _count(groups) > 2000,
        }
        drawn.append(ax.scatter(points[:, 0], points[:, 1], area, **fill, **style))
    return drawn


def draw_legend(
    ax: Axes, labels: list[Any], colors: Any, groups: Groups, n_rows: int, others: list[Any]
) -> Legend:
    """`others` are labelled artists to list after the classes."""
    handles = [
        Line2D([], [], ls="", marker=MARKERS[i % len(MARKERS)], color=colors[i], mec=INK, mew=0.4)
        for i in range(len(labels))
    ]
    names = [*(shorten(label, 40) for label in labels), *(each.get_label() for each in others)]
    n_drawn = _count(groups)
    title = f"{n_drawn:,} of {n_rows:,} points" if n_drawn < n_rows else None
    beside = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "ncols": -(-len(labels) // 16)}
    above_note = (0, 0.06, 1, 0.94)
    inside = {"loc": "best" if n_drawn <= 2000 else "upper right", "bbox_to_anchor": above_note}
    place = beside if len(labels) > _FEW_CLASSES or others else inside
    return add_legend(ax, handles + others, names, title=title, title_fontsize="x-small", **place)


def _count(groups: Groups) -> int:
    return sum(map(len, groups.values()))
