"""Grids of scikit-learn's models, from their public attributes.

Whatever is unusual about a model or a request is left to the model itself, point by point.
"""

from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from ..interop import scikit_svm, scikit_trees
from ..interop.scikit_adaboost import from_sklearn
from ..interop.unwrap import NotConvertibleError, sklearn_name
from ..ops import tuning
from ..ops._runtime import Array
from ..ops.decisions import choose_classes
from ..ops.grids.linear import LinearGrid
from ..ops.grids.planes import find_grid
from ..ops.grids.rectangles import RectangleGrid
from ..ops.probabilities import softmax
from ..ops.reweighting import index_type
from .own import OwnSource
from .request import Request
from .sources import Painter, Source, StructuredSource

_LARGEST = float(np.finfo(np.float32).max)  # trees refuse more


def is_known(model: Any) -> bool:
    return sklearn_name(model) in _SOURCES


def choose_source(request: Request) -> Source:
    if is_known(request.model):
        try:
            return _SOURCES[sklearn_name(request.model)](request)
        except NotConvertibleError:
            pass
    return Source(request)


def _require(condition: Any) -> None:
    """Otherwise the model is asked point by point."""
    if not condition:
        raise NotConvertibleError


class _Numeric(StructuredSource):
    """Leaves text, and values that the model may refuse, to the model and its own errors."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        _require(self.xs.dtype == self.ys.dtype == np.float64)
        _require(all(isinstance(value, Real | np.bool_) for value in self.row))
        self.row = self.row.astype(np.float64)
        _require(not (np.abs(np.concatenate((self.row, self.xs, self.ys))) > _LARGEST).any())
        _require(not np.isnan(self.row).any() or get_tags(self.model).input_tags.allow_nan)
        _require(not hasattr(self.model, "classes_") or len(self.model.classes_) > 1)


class _Trees(_Numeric):
    """The trees' values are added in scikit-learn's order, so the sums are the same to the bit."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        trees = scikit_trees.list_trees(self.model)
        n_nodes = sum(tree.tree_.node_count for tree in trees)
        _require(tuning.rectangles_pay(self.n_pixels, len(trees), n_nodes))
        self._forest, self._values, _ = scikit_trees.read_trees(trees)
        self.row, self.xs, self.ys = (
            each.astype(np.float32).astype(np.float64) for each in (self.row, self.xs, self.ys)
        )
        self._find_thresholds(self._forest, self.pair, self._forest if len(trees) == 1 else None)


class _Forest(_Trees):
    """The mean of its trees, of which there may be just one."""

    def painter(self, xs: Array) -> Painter:
        forest, values = self._forest, self._values
        if len(forest) == 1:
            return self._leaf_painter(forest, self._respond(values.T.copy()), xs)
        columns, base = np.zeros(len(forest), np.int64), np.zeros(values.shape[1])
        grid = RectangleGrid(forest, values, columns, self.row, self.pair, xs)
        return lambda ys: self._respond(grid.sums(ys, base))

    def _respond(self, sums: Array) -> Array:
        sums /= len(self._forest)
        if self.response == "class":
            return choose_classes(sums, len(sums))[0]
        return sums[0] if self.response == "value" else sums.T


class _GradientBoosting(_Trees):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._base = scikit_trees.starting_scores(self.model)
        self._values *= self.model.learning_rate

    def painter(self, xs: Array) -> Painter:
        columns = np.arange(len(self._forest)) % len(self._base)
        grid = RectangleGrid(self._forest, self._values, columns, self.row, self.pair, xs)
        return lambda ys: self._respond(grid.sums(ys, self._base))

    def _respond(self, sums: Array) -> Array:
        if self.response == "proba":
            temperature = 1.0 if self.model.loss == "exponential" else 0.5
            return softmax(np.ascontiguousarray(sums.T), temperature)
        if self.response == "class":
            return sums[0] >= 0 if len(sums) == 1 else choose_classes(sums, len(sums))[0]
        return sums[0] if len(sums) == 1 else sums.T


class _AdaBoost(OwnSource):
    def __init__(self, request: Request) -> None:
        _Numeric(request)  # for its checks, since our model would take more
        super().__init__(request._replace(model=from_sklearn(request.model)))

    def _respond(self, scores: Array) -> Array:
        answers = super()._respond(scores)
        if self.response != "decision":
            return answers
        # scikit-learn's decisions are the logits of its probabilities, times one less than K.
        return answers * (2 * self._fit.temperature * (len(self._fit.classes) - 1))


class _Linear(_Numeric):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        model, name = self.model, sklearn_name(self.model)
        _require(not sparse.issparse(model.coef_))
        self._coef = np.array(model.coef_, np.float64).reshape(1, -1, len(self.row))
        self._intercept = np.zeros(self._coef.shape[:2]) + model.intercept_
        _require(self.response != "proba" or name.startswith(("Logistic", "LinearDiscriminant")))
        if name.startswith("Ridge") and self._coef.shape[1] > 1:  # it may give rows many labels
            _require(model.predict(self.points(self.xs[:1], self.ys[:1])).ndim == 1)

    def painter(self, xs: Array) -> Painter:
        grid = LinearGrid(self._coef, self._intercept, self.row, self.pair, xs)
        if self.response == "class":
            return self._class_painter(grid)
        return lambda ys: self._respond(grid.decision_values(ys))

    def _respond(self, decisions: Array) -> Array:
        if self.response == "proba":
            return softmax(np.ascontiguousarray(decisions.T), 0.5)
        return decisions[0] if len(decisions) == 1 else decisions.T


class _SupportVectors(_Numeric):
    """A classifier has a plane for each pair of classes, and the most wins decide."""

    uses_blas = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        _require(self.response != "proba" and self.n_pixels >= tuning.SVM_GRID_FROM_PIXELS)
        self._by_class = getattr(self.model, "decision_function_shape", None) == "ovr"
        self._breaks_ties = getattr(self.model, "break_ties", False)
        _require(self._by_class or not self._breaks_ties)
        self._planes = scikit_svm.read_planes(self.model)
        _require(find_grid(*self._planes, self.row, self.pair, self.xs[:1]))
        self.width = max(1, self._planes.intercept.size // 4)

    def painter(self, xs: Array) -> Painter:
        grid = find_grid(*self._planes, self.row, self.pair, xs)
        assert grid
        return lambda ys: self._respond(grid.decision_values(ys))

    def _respond(self, decisions: Array) -> Array:
        if len(decisions) == 1:
            return decisions[0] >= 0 if self.response == "class" else decisions[0]
        if self.response == "decision" and not self._by_class:
            return decisions.T
        by_wins_alone = self.response == "class" and not self._breaks_ties
        first_wins = decisions > 0 if by_wins_alone else decisions >= 0
        n_classes = len(self.model.classes_)
        wins = np.zeros((n_classes, decisions.shape[1]), index_type(n_classes))
        signs = np.zeros((n_classes, len(decisions)))
        for plane, (first, second) in enumerate(combinations(range(n_classes), 2)):
            wins[first] += first_wins[plane]
            wins[second] += ~first_wins[plane]
            signs[first, plane], signs[second, plane] = 1.0, -1.0
        scores = wins.astype(np.float64)
        if not by_wins_alone:
            leads = signs @ decisions
            scores += leads / (3 * (np.abs(leads) + 1))  # too little to outweigh a win
        return choose_classes(scores, n_classes)[0] if self.response == "class" else scores.T


_SOURCES: dict[str, type[Source]] = {
    **dict.fromkeys(scikit_trees.TREES, _Forest),
    **dict.fromkeys(("RandomForestClassifier", "RandomForestRegressor"), _Forest),
    **dict.fromkeys(("ExtraTreesClassifier", "ExtraTreesRegressor"), _Forest),
    **dict.fromkeys(("GradientBoostingClassifier", "GradientBoostingRegressor"), _GradientBoosting),
    **dict.fromkeys(("AdaBoostClassifier", "AdaBoostRegressor"), _AdaBoost),
    **dict.fromkeys(("SVC", "NuSVC", "SVR", "NuSVR"), _SupportVectors),
    **dict.fromkeys(("LogisticRegression", "LogisticRegressionCV", "LinearSVC"), _Linear),
    **dict.fromkeys(("RidgeClassifier", "RidgeClassifierCV", "SGDClassifier"), _Linear),
    **dict.fromkeys(("Perceptron", "LinearDiscriminantAnalysis"), _Linear),
}
