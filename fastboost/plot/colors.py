"""The default palette, and the user's choice in its place."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, LinearSegmentedColormap, hsv_to_rgb, to_rgb
from numpy.typing import NDArray

_MOST_DISTINCT = 20  # a colour map with more entries is a ramp, and not a palette
_PALEST = 0.7  # the most luminance of a colour that is added to the palette
_OKABE_ITO = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442")
# Linear RGB as it is, and as protanopes and deuteranopes see it (Viénot, Brettel and Mollon 1999).
_VISIONS = np.array(
    [
        np.eye(3),
        [[0.112, 0.888, 0.0], [0.112, 0.888, 0.0], [0.004, -0.004, 1.0]],
        [[0.293, 0.707, 0.0], [0.293, 0.707, 0.0], [-0.022, 0.022, 1.0]],
    ]
)


def class_colors(n_classes: int) -> NDArray[Any]:
    """Okabe and Ito's palette, extended by the colours that are hardest to confuse with it."""
    colors = [to_rgb(color) for color in _OKABE_ITO[:n_classes]]
    levels = np.linspace(0, 1, 24, endpoint=False), np.linspace(0.25, 1, 6), np.linspace(0.3, 1, 7)
    candidates = hsv_to_rgb(np.stack(np.meshgrid(*levels), axis=-1).reshape(-1, 3))
    candidates = candidates[luminance(candidates) <= _PALEST]
    seen = _as_seen(candidates)

    def distances(color: Any) -> NDArray[Any]:
        return np.linalg.norm(seen - _as_seen(np.array([color])), axis=2).min(axis=0)

    if n_classes > len(colors):
        nearest = np.min([distances(color) for color in [*colors, (1, 1, 1)]], axis=0)
        while len(colors) < n_classes:
            colors.append(tuple(candidates[nearest.argmax()]))
            nearest = np.minimum(nearest, distances(colors[-1]))
    return np.array(colors).reshape(-1, 3)


def _as_seen(colors: NDArray[Any]) -> NDArray[Any]:
    return np.clip(colors**2.2 @ _VISIONS.transpose(0, 2, 1), 0, 1) ** (1 / 2.2)


def tint(colors: NDArray[Any], strength: Any) -> NDArray[Any]:
    return 1 - (1 - colors) * strength


def luminance(colors: Any) -> Any:
    return np.asarray(colors) ** 2.2 @ (0.2126, 0.7152, 0.0722)


def choose_colors(colors: Any, labels: Sequence[Any]) -> NDArray[Any]:
    """[label, RGB] from None, a colour map or its name, a list, or a mapping from labels."""
    count = len(labels)
    if colors is None:
        return class_colors(count)
    if isinstance(colors, str | Colormap):
        cmap = choose_colormap(colors)
        is_palette = count <= cmap.N <= _MOST_DISTINCT
        return cmap(np.arange(count) if is_palette else np.linspace(0.1, 0.9, count))[:, :3]
    if isinstance(colors, Mapping):
        if unknown := [key for key in colors if key not in labels]:
            raise ValueError(f"colors names {unknown[0]!r}, which is not in this plot")
        pairs = zip(labels, class_colors(count), strict=True)
        colors = [colors.get(label, default) for label, default in pairs]
    if len(colors := _as_rgb(colors)) < count:
        raise ValueError(f"colors must hold at least {count} colours, got {len(colors)}")
    return colors[:count]


def choose_colormap(colors: Any) -> Colormap:
    """From a colour map, its name, or the colours to pass through."""
    if isinstance(colors, str) and colors not in colormaps:
        raise ValueError(f"colors={colors!r} is not a colour map; pass colours in a list")
    if isinstance(colors, str | Colormap):
        return colormaps.get_cmap(colors)
    if len(stops := _as_rgb(colors)) < 2:
        raise ValueError("colors must be a colour map, or at least two colours")
    return LinearSegmentedColormap.from_list("chosen", stops)


def _as_rgb(colors: Any) -> NDArray[Any]:
    try:
        return np.array([to_rgb(color) for color in colors])
    except (TypeError, ValueError) as error:
        raise ValueError(f"colors must be a colour map or a list of colours: {error}") from None
