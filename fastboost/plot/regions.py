"""Decision regions and score surfaces."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colorbar import Colorbar
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ..data.targets import read_targets
from ..ops import _checks as checks
from . import surfaces, svm
from .category_axis import inches_to_name
from .colors import choose_colormap, choose_colors
from .live_image import LiveImage, LiveLine
from .models import after_rounds, choose_response, last_step, rows_for_last_step
from .plane import Plane
from .points import Groups, draw_legend, draw_points, group_rows, place_rows, point_area
from .style import add_colorbar, axes_or_new

_GRAY = (0.5, 0.5, 0.5)


@dataclass(eq=False)
class DecisionRegions:
    """What `decision_regions` drew.

    Attributes
    ----------
    ax : matplotlib.axes.Axes
    image : matplotlib.image.AxesImage or None
        The regions or surface. A regressor has none along one feature.
    boundary : matplotlib.lines.Line2D or None
        The line between classes.
    curves : list of matplotlib.lines.Line2D
        The response along one feature.
    points : list of matplotlib.collections.PathCollection
        The rows of each class.
    margins : matplotlib.lines.Line2D or None
    support_vectors : matplotlib.collections.PathCollection or None
    legend : matplotlib.legend.Legend or None
    colorbar : matplotlib.colorbar.Colorbar or None
    """

    ax: Axes
    image: LiveImage | None = None
    boundary: Line2D | None = None
    curves: Sequence[LiveLine] = ()
    points: Sequence[PathCollection] = ()
    margins: LiveLine | None = None
    support_vectors: PathCollection | None = None
    legend: Legend | None = None
    colorbar: Colorbar | None = None
    _plane: Plane = field(init=False, repr=False)
    _groups: Groups = field(init=False, repr=False)

    def update(self, model: Any, weights: Any = None) -> None:
        """Show another model in place, which is quicker than a new plot and keeps the scales.

        Parameters
        ----------
        model : estimator
            Fitted to the same columns and classes.
        weights : array-like of shape (n_rows,), optional
            Each point's area follows its weight, between 0.05 and 40 times the mean.
        """
        for name in ("n_features_in_", "classes_"):
            if not np.array_equal(getattr(model, name, ()), getattr(self._plane.model, name, ())):
                raise ValueError(f"model must have the same {name} as the one that was drawn")
        if weights is not None:
            weights = checks.as_weights(weights, "weights", len(self._plane.points))
            scale = point_area(self._groups)
            for points, rows in zip(self.points, self._groups.values(), strict=True):
                points.set_sizes(scale * np.clip(weights[rows] / weights.mean(), 0.05, 40))
        self._plane.model = model
        for artist in (self.image, self.margins, *self.curves):
            if artist is not None:
                artist.expire()


def decision_regions(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    features: Sequence[int | str] | int | str | None = None,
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
    colors: Any = None,
    margins: bool = False,
    support_vectors: bool = False,
) -> DecisionRegions:
    """Draw what a fitted model predicts over one or two features, and the rows of `X` on top.

    The picture is computed again whenever the view is zoomed, panned or resized.

    Parameters
    ----------
    model : estimator
        Any fitted estimator or pipeline. Another library's gets rows in the dtypes of `X`.
    X : table
        The rows to draw, with all the model's features.
    y : array-like of shape (n_rows,), optional
        Their labels or targets, which colour them.
    features : int, str or pair of them, optional
        Indices or names; by default the two that matter most to the model. One gives a line plot.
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
    colors : list, dict, str or Colormap, optional
        A colour for each class, in order or by label, or a colour map to take them from.
    margins : bool, default=False
        Draw an SVM's margins, where a class's decision value is 1.
    support_vectors : bool, default=False
        Ring an SVM's `support_vectors_`.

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
    if (n_rounds is not None or size_by_weight) and not hasattr(last_step(model), "truncated"):
        raise ValueError("n_rounds and size_by_weight need one of fastboost's ensembles")
    if size_by_weight and y is None:
        raise ValueError("size_by_weight needs y")
    model = model if n_rounds is None else after_rounds(model, n_rounds)
    response, classes = choose_response(model, response), list(getattr(model, "classes_", ()))
    plane = Plane(model, X, features, at)
    is_line = plane.is_line
    if margins:
        svm.check_margins(model, plane)
    support = svm.find_support(model, X, plane) if support_vectors else None
    y = None if y is None else read_targets(y, len(plane.points), bool(classes))
    padding = checks.as_real(padding, "padding", at_least=0.0)
    xlim = _limits(xlim, plane.limits(0, padding))
    ys = np.linspace(*_limits(ylim, plane.limits(-1, padding)), 32)
    preview = plane.predict(np.linspace(*xlim, 1024 if is_line else 32), ys, response)
    if preview.shape[2:] not in ((), (len(classes),)):
        raise ValueError(f"response={response!r} must have one column per class to be drawn")
    shape = _read_resolution(resolution)
    groups = group_rows(y, classes, plane, checks.as_count(max_points, "max_points"))
    labels = classes if y is None or not classes else list(groups)
    palette = _choose_palette(colors, labels, is_line)

    ax = axes_or_new(ax, _figure_size(plane))
    drawn = DecisionRegions(ax)
    drawn._plane, drawn._groups = plane, groups
    _label_axes(ax, plane, xlim)
    rng = np.random.default_rng(0)
    places = [place_rows(plane, rows, rng) for rows in groups.values()]
    if is_line:
        heights = surfaces.scale_heights(ax, response, preview, labels, groups, y)
        ax.set_ylim(_limits(ylim, ax.get_ylim()))
        drawn.curves = surfaces.draw_curves(ax, plane, response, classes, palette)
        places = [np.insert(xs, 1, h, axis=1) for xs, h in zip(places, heights, strict=True)]
    else:
        ax.set_ylim(ys[0], ys[-1])
    if classes or not is_line:
        shown = "class" if is_line else response
        drawn.image = surfaces.draw_image(ax, plane, shown, preview, palette, y, shape)
        drawn.boundary = drawn.image.boundary
    drawn.points = draw_points(ax, groups, places, _fills(drawn.image, palette, groups, y))

    if size_by_weight:
        stages = last_step(model).staged_sample_weights(rows_for_last_step(model, X), y)
        last_stage = deque(stages, maxlen=1)  # empty if the model has no rounds
        drawn.update(model, *last_stage)
    if margins:
        drawn.margins = svm.draw_margins(ax, plane)
    if support is not None:
        drawn.support_vectors = svm.draw_support(ax, support, point_area(groups))
    if legend and classes:
        others = [each for each in (drawn.margins, drawn.support_vectors) if each is not None]
        drawn.legend = draw_legend(ax, labels, palette, groups, len(plane.points), others)
    if legend and response != "class" and len(classes) <= 2 and not is_line:
        drawn.colorbar = add_colorbar(ax, drawn.image, surfaces.name_response(response, classes))
    return drawn


def _limits(given: Any, default: tuple[float, float]) -> tuple[float, float]:
    low, high = default if given is None else given
    return default[0] if low is None else low, default[1] if high is None else high


def _read_resolution(resolution: Any) -> tuple[int, int] | None:
    if resolution is None:
        return None
    width, height = np.broadcast_to(resolution, 2)
    return checks.as_count(width, "resolution", 1), checks.as_count(height, "resolution", 1)


def _choose_palette(colors: Any, labels: list[Any], is_line: bool) -> Any:
    """The classes' colours, at least two; a colour map for values; or one colour along a line."""
    if labels:
        return np.resize(choose_colors(colors, labels), (max(2, len(labels)), 3))
    if is_line:
        return choose_colors(colors, [None])
    return choose_colormap("viridis" if colors is None else colors)


def _figure_size(plane: Plane) -> NDArray[Any]:
    """The usual one, or larger to name many categories."""
    size = np.array(rcParams["figure.figsize"])
    for index in range(len(plane.features)):
        if known := plane.categories(index):
            size[index] = max(size[index], inches_to_name(len(known)) + 2.5)
    return size


def _label_axes(ax: Axes, plane: Plane, xlim: tuple[float, float]) -> None:
    ax.set_xlim(xlim)
    for index, axis in enumerate((ax.xaxis, ax.yaxis)[: len(plane.features)]):
        plane.label(axis, index)
    if plane.note:
        backing = {"color": "white", "alpha": 0.7, "pad": 1, "lw": 0}
        ax.text(
            0.99, 0.015, plane.note, transform=ax.transAxes, ha="right", size="small", bbox=backing
        )


def _fills(
    image: LiveImage | None, palette: Any, groups: Groups, y: NDArray[Any] | None
) -> list[dict[str, Any]]:
    """How to colour each group's points."""
    if y is None:
        return [{"color": _GRAY}]
    if image is not None and None in groups:
        return [{"c": y[groups[None]], "cmap": image.cmap, "norm": image.norm}]
    return [{"color": color} for color in palette[: len(groups)]]
