"""An image and a line that are computed for whatever their axes show."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.transforms import BboxTransform
from numpy.typing import NDArray

from .style import INK

# From the pixel centres along both axes, to the picture and each pixel's class, if there are any.
type Paint = Callable[[NDArray[Any], NDArray[Any]], tuple[NDArray[Any], NDArray[Any] | None]]
# From points along both axes, to the x and y of a line.
type Trace = Callable[[NDArray[Any], NDArray[Any]], Any]


class LiveImage(AxesImage):
    """Paints itself again, with its boundary line, when the limits or the size have changed.

    It checks only when it is drawn or read, so a zoom, which moves both axes, paints once. It
    covers the axes whatever their scales, so logarithmic and inverted axes work too.
    """

    def __init__(
        self, ax: Axes, paint: Paint, shape: tuple[int, int] | None, **options: Any
    ) -> None:
        super().__init__(
            ax, origin="lower", interpolation="nearest", interpolation_stage="data", **options
        )
        self._paint, self._fixed_shape = paint, shape
        self._view: tuple[Any, ...] | None = None
        self.boundary = Line2D(
            [], [], color=INK, linewidth=0.7, zorder=0.5, solid_capstyle="round", snap=False
        )
        for artist in (self, self.boundary):
            artist.set_in_layout(False)
        ax.add_artist(self.boundary)
        ax.add_image(self)

    def get_array(self) -> Any:
        self._refresh()
        return super().get_array()

    def get_extent(self) -> Any:
        return (*self.axes.get_xlim(), *self.axes.get_ylim())

    def get_window_extent(self, renderer: Any = None) -> Any:
        return self.axes.bbox.frozen()

    def get_transform(self) -> Any:
        return BboxTransform(self.axes.viewLim, self.axes.bbox)

    def draw(self, renderer: Any) -> None:
        self._refresh()
        super().draw(renderer)

    def make_image(self, renderer: Any, magnification: float = 1.0, unsampled: bool = False) -> Any:
        self._refresh()
        return super().make_image(renderer, magnification, unsampled)

    def expire(self) -> None:
        """Paint again, though the view is the same."""
        self._view, self.stale = None, True

    def _refresh(self) -> None:
        ax = self.axes
        width, height = self._fixed_shape or np.maximum(np.round(ax.bbox.size), 2).astype(int)
        view = (*_view_of(ax), width, height)
        if view == self._view:
            return
        # Edges and centres alternate, evenly spaced on the screen.
        xs, ys = _spread(ax.xaxis, 2 * width + 1), _spread(ax.yaxis, 2 * height + 1)
        picture, classes = self._paint(xs[1::2], ys[1::2])
        self._view = view
        self.set_data(picture)
        if classes is not None:
            across_x, across_y = _edges(classes, xs[::2], ys[::2])
            along_y, along_x = _edges(classes.T, ys[::2], xs[::2])
            self.boundary.set_data(np.append(across_x, along_x), np.append(across_y, along_y))


class LiveLine(Line2D):
    """Traces itself again when it is drawn and the limits have changed."""

    def __init__(self, ax: Axes, trace: Trace, n_points: int, **options: Any) -> None:
        super().__init__([], [], **options)
        self._trace, self._n_points = trace, n_points
        self.set_in_layout(False)
        ax.add_line(self)
        self.expire()

    def draw(self, renderer: Any) -> None:
        if self._view != _view_of(self.axes):
            self.expire()
        super().draw(renderer)

    def expire(self) -> None:
        """Trace again now."""
        ax: Any = self.axes
        self.set_data(*self._trace(*(_spread(a, self._n_points) for a in (ax.xaxis, ax.yaxis))))
        self._view = _view_of(ax)


def _view_of(ax: Any) -> tuple[Any, ...]:
    return *ax.get_xlim(), *ax.get_ylim(), ax.get_xscale(), ax.get_yscale()


def _spread(axis: Any, count: int) -> NDArray[Any]:
    scale = axis.get_transform()
    start, stop = scale.transform(axis.get_view_interval())
    return scale.inverted().transform(np.linspace(start, stop, count))


def _edges(
    classes: NDArray[Any], xs: NDArray[Any], ys: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The horizontal stretches of boundary, as x and y of segments with NaN between them."""
    differs = classes[1:] != classes[:-1]
    if differs.flags.c_contiguous:
        rows, columns = np.divmod(np.flatnonzero(differs), differs.shape[1])
    else:  # scan in the order of memory, then sort the few hits
        columns, rows = np.divmod(np.flatnonzero(differs.T), differs.shape[0])
    places = np.sort(rows * len(xs) + columns)
    rows, firsts = np.divmod(places[np.diff(places, prepend=-2) > 1], len(xs))
    lasts = places[np.diff(places, append=len(xs) * len(ys)) > 1] % len(xs)
    gaps = np.full(len(rows), np.nan)
    return (
        np.column_stack((xs[firsts], xs[lasts + 1], gaps)).ravel(),
        np.column_stack((ys[rows + 1], ys[rows + 1], gaps)).ravel(),
    )
