"""Colours, markers and text that every plot shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import hsv_to_rgb, to_rgb
from matplotlib.legend import Legend
from numpy.typing import NDArray
lazy from matplotlib import pyplot  # it picks a backend, which callers with axes may not want

INK = "#222222"
MARKERS = "o^sDvP<X>p"
# Settings under which Matplotlib shows text as typed, dollar signs and all.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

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
    seen = _as_seen(candidates)

    def distances(color: Any) -> NDArray[Any]:
        return np.linalg.norm(seen - _as_seen(np.array([color])), axis=2).min(axis=0)

    if n_classes > len(colors):
        nearest = np.min([distances(color) for color in [*colors, (1, 1, 1)]], axis=0)
        while len(colors) < n_classes:
            colors.append(tuple(candidates[nearest.argmax()]))
            nearest = np.minimum(nearest, distances(colors[-1]))
    return np.array(colors)


def _as_seen(colors: NDArray[Any]) -> NDArray[Any]:
    return np.clip(colors**2.2 @ _VISIONS.transpose(0, 2, 1), 0, 1) ** (1 / 2.2)


def tint(colors: NDArray[Any], strength: Any) -> NDArray[Any]:
    return 1 - (1 - colors) * strength


def axes_or_new(ax: Axes | None) -> Axes:
    return pyplot.subplots(layout="constrained")[1] if ax is None else ax


def add_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[Any], **options: Any) -> Legend:
    legend = ax.legend(handles, [" "] * len(labels), fontsize="small", framealpha=0.9, **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), **LITERAL)  # given directly, "_other" could be left out
    return legend


def feature_name(model: Any, feature: int) -> str:
    names = getattr(model, "feature_names_in_", None)
    return f"x[{feature}]" if names is None else str(names[feature])
