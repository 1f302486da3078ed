"""A tree as a diagram. It grows to the right, so that long names fit."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.text import Text
from sklearn.utils.validation import check_is_fitted

from ..ops._checks import as_count
from .colors import choose_colormap, choose_colors, tint
from .style import INK, LITERAL, axes_or_new, feature_name, shorten

_FONT_SIZE, _LARGEST_FONT_SIZE = 9.0, 12.0
_LETTER_WIDTH, _ROW_HEIGHT = 0.62, 3.5  # in font sizes
_GAP = 7  # letters between two columns of boxes
_MOST_INCHES = 40  # of a new figure; a larger tree gets smaller text
_CATEGORY_LINES = 3


def tree(
    model: Any, *, max_depth: int | None = 5, ax: Axes | None = None, colors: Any = None
) -> Axes:
    """Draw a tree's tests and leaves. A dot marks the branch that missing values take.

    Parameters
    ----------
    model : estimator
        A fitted stump or tree, such as a member `ensemble[0]`.
    max_depth : int or None, default=5
        Deeper branches are drawn as one box, which counts their leaves. None draws all.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default a new figure of the size that the tree needs.
    colors : list, dict, str or Colormap, optional
        A colour for each class, or a regressor's colour map.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from fastboost import DecisionStump, plot
    >>> ax = plot.tree(DecisionStump().fit([[1], [2], [5]], ["low", "low", "high"]))
    >>> ax.texts[0].get_text().splitlines()
    ['x[0]', '≤ 3.5']
    """
    if hasattr(model, "fit"):
        check_is_fitted(model)
    if not hasattr(model, "tree_"):
        raise ValueError(
            "plot.tree takes one tree, such as an ensemble's model[0], or its model[0][0] if a "
            "round has a tree for each class"
        )
    nodes, limit = model.tree_, math.inf if max_depth is None else as_count(max_depth, "max_depth")
    depths, rows = _lay_out(nodes, limit)
    splits = {node for node in depths if nodes.children_left[node] in depths}
    labels = {
        node: (_describe_test if node in splits else _describe_end)(model, node) for node in depths
    }
    fills = _fill_leaves(model, colors)

    # Across, the unit is a letter. Down, it is a row, and the last row holds the key.
    letters = np.zeros(max(depths.values()) + 1)
    for node, depth in depths.items():
        letters[depth] = max(letters[depth], *map(len, labels[node].splitlines()))
    starts, last_row = np.cumsum([1, *(letters + _GAP)]), max(rows.values())
    width, height = starts[-1] - _GAP + 1, last_row + 1.5
    inches = np.array([width * _LETTER_WIDTH, height * _ROW_HEIGHT]) * _FONT_SIZE / 72 + 0.1
    ax = axes_or_new(ax, tuple(np.minimum(inches, _MOST_INCHES)))
    ax.set(xlim=(0, width), ylim=(height - 0.5, -0.5))
    ax.set_axis_off()

    for node, depth in depths.items():
        is_leaf = nodes.children_left[node] < 0
        box = {"boxstyle": "round", "fc": fills[node] if is_leaf else "white", "ec": INK, "lw": 0.6}
        box["ls"] = "-" if is_leaf or node in splits else ":"
        _Label(ax, starts[depth], rows[node], labels[node], 1.0, bbox=box)
    branches, dots = [], []
    for node in sorted(splits):
        start, end = starts[depths[node] : depths[node] + 2]
        fork, ends = end - _GAP + 2, [rows[child] for child in _children(nodes, node)]
        for row, word in zip(ends, ("yes", "no"), strict=True):
            branches.append([(start, rows[node]), (fork, rows[node]), (fork, row), (end, row)])
            _Label(ax, fork + 1, row - 0.2, word, 0.85)
        dots.append((fork, ends[0 if nodes.missing_go_to_left[node] else 1]))
    ax.add_collection(LineCollection(branches, colors="gray", linewidths=0.8), autolim=False)
    if dots:
        ax.plot(*np.transpose(dots), "o", color=INK, ms=3)
        _Label(ax, 1, last_row + 0.7, "● missing values", 0.85)
    return ax


class _Label(Text):
    """Text that takes its size from the axes, so that it fits after any layout or zoom."""

    def __init__(self, ax: Axes, x: float, y: float, text: str, scale: float, **style: Any) -> None:
        super().__init__(x, y, text, va="center", in_layout=False, **LITERAL, **style)
        self._scale = scale
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        points_per_unit = np.abs(ax.bbox.size / ax.viewLim.size) * 72 / ax.figure.dpi
        size = min(_LARGEST_FONT_SIZE, *points_per_unit / (_LETTER_WIDTH, _ROW_HEIGHT))
        if (size := max(1.0, self._scale * size)) != self.get_fontsize():
            self.set_fontsize(size)
        super().draw(renderer)


def _lay_out(nodes: Any, max_depth: float) -> tuple[dict[int, int], dict[int, float]]:
    """Each shown node's depth and row. The ends take a row each, and a split stands between."""
    depths: dict[int, int] = {}
    rows: dict[int, float] = {}
    waiting = [(0, 0)]
    while waiting:
        node, depths[node] = waiting.pop()
        if nodes.children_left[node] < 0 or depths[node] >= max_depth:
            rows[node] = len(rows)
        else:
            waiting += [(child, depths[node] + 1) for child in _children(nodes, node)[::-1]]
    for node in reversed(depths):
        if node not in rows:
            rows[node] = sum(rows[child] for child in _children(nodes, node)) / 2
    return depths, rows


def _children(nodes: Any, node: int) -> tuple[int, int]:
    return int(nodes.children_left[node]), int(nodes.children_right[node])


def _count_leaves(nodes: Any, top: int) -> int:
    count, waiting = 0, [top]
    while waiting:
        node = waiting.pop()
        if nodes.children_left[node] < 0:
            count += 1
        else:
            waiting += _children(nodes, node)
    return count


def _describe_test(model: Any, node: int) -> str:
    nodes = model.tree_
    name, threshold = shorten(feature_name(model, nodes.feature[node]), 32), nodes.threshold[node]
    if node in getattr(nodes, "left_categories", ()):
        test = _describe_sides(nodes.left_categories[node], nodes.right_categories[node])
    elif math.isinf(threshold):
        test = "is not missing" if threshold > 0 else "is missing"
    else:
        test = f"≤ {threshold:.5g}" if abs(threshold) < 1e4 else f"≤ {threshold:.11g}"
    return f"{name}\n{test}"


def _describe_sides(left: list[Any], right: list[Any]) -> str:
    """By the side that has fewer categories, with a line for each."""
    lines = [shorten(category, 20) for category in min(left, right, key=len)] or ["missing"]
    if len(lines) > _CATEGORY_LINES:
        lines[_CATEGORY_LINES - 1 :] = [f"{len(lines) - _CATEGORY_LINES + 1:,} more"]
    if len(left) <= len(right):
        return "is " + "\nor ".join(lines)
    return "is not " + "\nnor ".join(lines)


def _describe_end(model: Any, node: int) -> str:
    """A leaf, or a branch that is not drawn."""
    nodes = model.tree_
    n_leaves = _count_leaves(nodes, node)
    size = f"{n_leaves:,} leaves" if n_leaves > 1 else ""
    value = nodes.value[node, 0]
    if not hasattr(model, "classes_"):
        return size or f"{value[0]:.6g}"
    weight = nodes.weighted_n_node_samples[node] / nodes.weighted_n_node_samples[0]
    size = size or (f"{weight:.1%} of weight" if weight >= 0.001 else "< 0.1% of weight")
    return f"{shorten(model.classes_[value.argmax()])} ({value.max():.0%})\n{size}"


def _fill_leaves(model: Any, colors: Any) -> Any:
    """[node, RGB]: the leading class by its purity, or the value by its place among the leaves'."""
    values = model.tree_.value[:, 0]
    if hasattr(model, "classes_"):
        palette = choose_colors(colors, list(model.classes_))
        return tint(palette[values.argmax(axis=1)], 0.55 * values.max(axis=1, keepdims=True) ** 2)
    leaves = values[model.tree_.children_left < 0]
    places = (values[:, 0] - leaves.min()) / (np.ptp(leaves) or 1.0)
    return tint(choose_colormap("viridis" if colors is None else colors)(places)[:, :3], 0.5)
