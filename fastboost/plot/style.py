"""Markers, text, legends and colour bars that every plot shares."""

import weakref
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.legend import Legend
lazy from matplotlib import pyplot  # it picks a backend, which callers with axes may not want

INK = "#222222"
MARKERS = "o^sDvP<X>p"
# Settings under which Matplotlib shows text as typed, dollar signs and all.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

# A colour bar outlives `ax.clear()`, so the next plot on those axes takes it over.
_colorbars: weakref.WeakKeyDictionary[Axes, weakref.ref[Colorbar]] = weakref.WeakKeyDictionary()


def axes_or_new(ax: Axes | None, size: Any = None) -> Axes:
    if ax is None:
        return pyplot.subplots(figsize=size, layout="constrained")[1]
    if (bar := _earlier_colorbar(ax)) is not None and bar.mappable.axes is None:
        bar.ax.set_visible(False)  # what it described has been cleared
    return ax


def add_legend(ax: Axes, handles: Sequence[Any], labels: Sequence[Any], **options: Any) -> Legend:
    legend = ax.legend(handles, [" "] * len(labels), fontsize="small", framealpha=0.9, **options)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=str(label), **LITERAL)  # given directly, "_other" could be left out
    return legend


def add_colorbar(ax: Axes, mappable: Any, label: str) -> Colorbar:
    if (bar := _earlier_colorbar(ax)) is None:
        bar = ax.figure.colorbar(mappable, ax=ax, shrink=0.85)
        _colorbars[ax] = weakref.ref(bar)
    else:
        bar.mappable.callbacks.disconnect(bar.mappable.colorbar_cid)
        bar.update_normal(mappable)
        mappable.colorbar = bar
        mappable.colorbar_cid = mappable.callbacks.connect("changed", bar.update_normal)
        bar.ax.set_visible(True)
    bar.set_label(label, **LITERAL)
    return bar


def _earlier_colorbar(ax: Axes) -> Any:
    bar = _colorbars[ax]() if ax in _colorbars else None
    return bar if bar is not None and bar.ax in ax.figure.axes else None


def shorten(value: Any, most: int = 24) -> str:
    """One line of at most so many characters, which keeps both ends."""
    text = " ".join(str(value).splitlines())
    return text if len(text) <= most else f"{text[: most - 1 - most // 3]}…{text[-(most // 3) :]}"


def feature_name(model: Any, feature: int) -> str:
    names = getattr(model, "feature_names_in_", None)
    return f"x[{feature}]" if names is None else str(names[feature])
