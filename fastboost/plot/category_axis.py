"""An axis of categories, which names as many as fit."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import FuncFormatter, Locator

from .style import LITERAL, shorten

_MOST_TICKS = 100
_LETTER_WIDTH, _LINE_HEIGHT = 0.65, 1.25  # in font sizes


def label_categories(axis: Axis, categories: Sequence[Any]) -> None:
    """They stand at 0, 1, 2, ... Zooming in, or a larger figure, names more of them."""
    names = [shorten(category) for category in categories]
    if len(names) > 12:
        axis.set_tick_params(labelsize="small")
    size = float(axis.get_major_ticks(1)[0].label1.get_fontsize())
    spacing = _LINE_HEIGHT * size
    if isinstance(axis, XAxis):
        width = _LETTER_WIDTH * size * (max(map(len, names), default=0) + 1)
        if width * len(names) > _length(axis):
            axis.set_tick_params(labelrotation=90)
        else:
            spacing = width * 0.8  # the layout may yet take some of the axis
    axis.set_major_locator(_CategoryLocator(len(names), spacing))
    axis.set_major_formatter(FuncFormatter(partial(_name, names)))
    for tick in axis.get_major_ticks(min(len(names), _MOST_TICKS)):  # later ones would parse $
        tick.label1.set(**LITERAL)


def inches_to_name(n_categories: int) -> float:
    """How long a new figure's axis should be, if that is more than usual."""
    return min(0.155 * n_categories, 8.0)


def _name(names: list[str], place: float, _: Any) -> str:
    return names[round(place)] if 0 <= round(place) < len(names) else ""


def _length(axis: Any) -> float:
    """In points."""
    box = axis.axes.bbox
    return (box.width if isinstance(axis, XAxis) else box.height) * 72 / axis.figure.dpi


class _CategoryLocator(Locator):
    def __init__(self, count: int, spacing: float) -> None:
        self._count, self._spacing = count, spacing  # the points along the axis that a name takes

    def __call__(self) -> Any:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        n_fitting = np.clip(_length(self.axis) / self._spacing, 1, _MOST_TICKS - 1)
        step = max(1, math.ceil((high - low) / n_fitting))
        return np.arange(max(0, math.ceil(low / step) * step), min(self._count, high + 1e-9), step)
