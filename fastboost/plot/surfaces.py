"""A model's response over a plane as an image, and along a line as curves."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import (
    CenteredNorm,
    Colormap,
    LinearSegmentedColormap,
    ListedColormap,
    Normalize,
)
from numpy.typing import NDArray

from .category_axis import label_categories
from .colors import tint
from .live_image import LiveImage, LiveLine
from .plane import Plane
from .points import Groups
from .style import INK, LITERAL

_REGION_TINT, _SURFACE_TINT, _BAND_TINT = 0.38, 0.7, 0.2  # pale enough for points to stand out
_CURVE_POINTS = 2000
_RUG_SHARE = 0.2  # of the height, for rows that have no place on the response's scale

type Shape = tuple[int, int] | None


def draw_image(
    ax: Axes, plane: Plane, response: str, preview: NDArray[Any], colors: Any, y: Any, shape: Shape
) -> LiveImage:
    """`colors` are the classes', or a colour map for values.

    The scale is fixed now, so that a colour keeps its meaning under zoom.
    """
    cmap: Colormap = colors
    if response == "class":
        cmap = ListedColormap(tint(colors, _BAND_TINT if plane.is_line else _REGION_TINT))
        norm = Normalize(-0.5, len(colors) - 0.5)
    elif response == "value":
        norm = Normalize(*_range_of(preview, y))
    else:
        first, second = tint(colors[:2], _SURFACE_TINT)
        cmap = LinearSegmentedColormap.from_list("classes", [first, "white", second])
        largest = np.abs(preview).max() or 1
        norm = Normalize(0, 1) if response == "proba" else CenteredNorm(0, largest)
    paint = partial(_paint, plane, response, colors, float(preview.max()))
    return LiveImage(ax, paint, shape, cmap=cmap, norm=norm)


def _paint(
    plane: Plane, response: str, colors: Any, largest: float, xs: NDArray[Any], ys: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any] | None]:
    grid = plane.predict(xs, ys, response)
    if len(grid) < len(ys):  # a line's classes become bands
        grid = grid.repeat(len(ys), axis=0)
    if response in ("class", "value"):
        return grid, grid if response == "class" and not plane.is_line else None
    if grid.ndim == 2:
        return grid, grid > 0
    leaders, n_classes = grid.argmax(axis=2), grid.shape[2]
    if n_classes <= 2:
        return grid[..., -1] if response == "proba" else grid[..., -1] - grid[..., 0], leaders
    top = np.take_along_axis(grid, leaders[..., None], axis=2)
    if response == "proba":
        strength = (top - 1 / n_classes) / (1 - 1 / n_classes)
    else:
        strength = top / max(largest, 1e-300)
    return tint(colors[leaders], _SURFACE_TINT * np.clip(strength, 0.05, 1)), leaders


def name_response(response: str, classes: list[Any]) -> str:
    if response != "proba":
        return response
    return f"probability of {classes[-1]}" if len(classes) <= 2 else "probability"


def draw_curves(
    ax: Axes, plane: Plane, response: str, classes: list[Any], colors: Any
) -> list[LiveLine]:
    """One curve, or one for each of more than two classes' scores."""
    ax.set_ylabel(name_response(response, classes), **LITERAL)
    if response == "decision":
        ax.axhline(0, color=INK, lw=0.6, ls=":")
    by_class = response != "class" and len(classes) > 2
    styles = dict(enumerate(colors[: len(classes)])) if by_class else {-1: INK}
    return [
        LiveLine(
            ax, partial(_trace, plane, response, column), _CURVE_POINTS, color=color, zorder=0.8
        )
        for column, color in styles.items()
    ]


def _trace(plane: Plane, response: str, column: int, xs: NDArray[Any], ys: NDArray[Any]) -> Any:
    return xs, plane.predict(xs, ys, response).reshape(len(xs), -1)[:, column]


def scale_heights(
    ax: Axes, response: str, preview: NDArray[Any], labels: list[Any], groups: Groups, y: Any
) -> list[Any]:
    """Set a line plot's vertical axis, and return the heights of each group's points.

    Points stand at their target, if the axis has a place for it, and otherwise below the curves.
    """
    if response == "class":
        label_categories(ax.yaxis, labels)
        low, high = -0.25, len(labels) - 0.75
    elif response == "proba":
        low, high = 0.0, 1.0
    else:
        low, high = _range_of(preview, y if response == "value" else None)
    span = high - low or abs(high) or 1.0
    heights: list[Any]
    if y is not None and response == "value":
        heights = [y[groups[None]]]
    elif y is not None and (response == "class" or (response == "proba" and len(labels) == 2)):
        heights = list(range(len(labels)))
    else:
        spacing = min(0.04, _RUG_SHARE / len(groups))
        heights = [low - span * (0.06 + spacing * index) for index in range(len(groups))]
        low = heights[-1]
    ax.set_ylim(low - 0.1 * span, high + 0.06 * span)
    return heights


def _range_of(preview: NDArray[Any], y: Any) -> tuple[float, float]:
    values = preview if y is None else np.append(preview, y)
    return float(values.min()), float(values.max())
