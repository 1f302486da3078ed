"""Filling the kernel cache ahead of time, by doing each common job once on a small table."""

import pickle
import warnings
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier

import fastboost

from . import ops
from .ops._runtime import Array
from .ops._runtime.spin import compile_waiting

_N_ROWS, _N_FEATURES = 1200, 8  # enough for deep levels, ranks and an SVM's sketch
_COPIES = 25  # of those rows, for threads to share


def precompile() -> None:
    """Compile the kernels for every learner and the common kinds of input into the disk cache.

    It takes a few minutes. Call it while building a container image, on the kind of processor that
    will run it. It covers float64 and float32 in either order, int64, sparse matrices and data
    frames. Rarer input, Dask, or over 256 classes, still compiles a few kernels on first use.

    Examples
    --------
    >>> import fastboost
    >>> fastboost.precompile()  # doctest: +SKIP
    """
    rng = np.random.default_rng(0)
    X, labels = 3 * rng.standard_normal((_N_ROWS, _N_FEATURES)), rng.integers(6, size=_N_ROWS)
    compile_waiting()
    with warnings.catch_warnings(action="ignore"):
        for y in (labels % 2, labels % 3):
            for model, table in product(_tree_models(), _tree_tables(X)):
                _rehearse(model, table, y)
            for model, table in product(_plane_models(), _dense_tables(X)):
                _rehearse(model, table, y)
                _rehearse(model, table[:100, :2].copy("K"), y[:100])
        _rehearse_scikit_learn(X, labels)
        _rehearse_threads(np.tile(X, (_COPIES, 1)), np.tile(labels, _COPIES))
    fastboost.DecisionTree().fit(X, labels).explain(X, X)
    _rehearse_ops(X[:300, :2], 2 * (labels[:300] % 2) - 1)


def _dense_tables(X: Array) -> list[Array]:
    kinds = product((np.float64, np.float32, np.int64), ("C", "F"))
    return [X.astype(dtype, order) for dtype, order in kinds]  # type: ignore[call-overload]


def _tree_tables(X: Array) -> list[Any]:
    """A frame becomes a dense array, and one with text the same as this array of objects."""
    mixed, mostly_zero = X.astype(object), X * (X > 2)
    mixed[:, 0], mixed[::2, 1] = X[:, 0].round().astype(str), 0.0
    mixed[:, 2] = [f"one of many {row % 40}" for row in range(len(X))]
    matrices = [sparse.csr_array(mostly_zero, dtype=dtype) for dtype in (np.float64, np.float32)]
    return [*_dense_tables(X), mixed, *matrices]


def _tree_models() -> list[Any]:
    trees = [fastboost.DecisionStump(), fastboost.DecisionStump("error")]
    models: list[Any] = []
    for depth, min_leaf in product((3, None), (1, 2)):
        trees.append(fastboost.DecisionTree(depth, min_samples_leaf=min_leaf))
        regression_tree = fastboost.RegressionTree(depth, min_samples_leaf=min_leaf)
        models += [regression_tree, fastboost.AdaBoostRegressor(regression_tree, n_estimators=12)]
    models += [*trees, *(fastboost.AdaBoostClassifier(tree, n_estimators=12) for tree in trees)]
    for tree, variant in product((trees[0], trees[2], trees[-1]), ("SAMME.R", "gentle", "logit")):
        models.append(fastboost.AdaBoostClassifier(tree, n_estimators=12, algorithm=variant))
    models.append(fastboost.DecisionTree(None, max_leaf_nodes=9, max_features=0.5))
    models += [fastboost.DecisionTree(depth, criterion="entropy") for depth in (3, None)]
    for variant in ("least_squares", "quantile"):
        models.append(fastboost.AdaBoostRegressor(algorithm=variant, n_estimators=12))
    return [*models, fastboost.AdaBoostClassifier(resample=True, n_iter_no_change=2)]


def _plane_models() -> list[Any]:
    learners: list[Any] = [fastboost.Perceptron(max_iter=3)]
    for kernel, solver in product(("linear", "rbf", "poly"), ("newton", "bfgs")):
        learners.append(
            fastboost.SmoothSVC(kernel=kernel, solver=solver, n_centers=200, max_iter=9)
        )
    learners.append(fastboost.SmoothSVC(penalty="norm", probability=True))
    learners.append(fastboost.SmoothSVC(penalty="norm", kernel="poly"))
    return [*learners, *(fastboost.AdaBoostClassifier(each, n_estimators=2) for each in learners)]


def _rehearse(model: Any, X: Any, y: Array) -> None:
    model = pickle.loads(pickle.dumps(clone(model).fit(X, y)))
    for rows in (X, X[:1]):
        getattr(model, "predict_proba", model.predict)(rows)
        model.predict(rows)
    if hasattr(model, "staged_predict"):
        list(model.staged_predict(X))
    if isinstance(X, np.ndarray) and X.dtype == np.float64:
        axis, response = np.linspace(-1, 1, 40), "class" if is_classifier(model) else "value"
        fastboost.predict_grid(model, axis, axis, at=X[0], response=response)


def _rehearse_threads(X: Array, labels: Array) -> None:
    """The machine that fills the cache may have fewer cores than the one that reads it."""
    n_threads = fastboost.get_num_threads()
    fastboost.set_num_threads(2)
    try:
        for min_leaf in (1, 2):
            fastboost.RegressionTree(6, min_samples_leaf=min_leaf).fit(X, labels)
            for n_classes in (2, 3):
                fastboost.DecisionTree(6, min_samples_leaf=min_leaf).fit(X, labels % n_classes)
    finally:
        fastboost.set_num_threads(n_threads)


def _rehearse_scikit_learn(X: Array, y: Array) -> None:
    axis, forest = np.linspace(-1, 1, 50), RandomForestClassifier(2).fit(X, y)
    for response in ("class", "proba"):
        fastboost.predict_grid(forest, axis, axis, at=X[0], response=response)


def _rehearse_ops(X: Array, y: Array) -> None:
    K, ones, axis = ops.gram(X, kernel="rbf"), np.ones(2), np.linspace(-1, 1, 5)
    ops.gram(np.tile(X, 30))
    ops.ssvm_objective(ops.solve_ssvm(K, y).theta, K, y)
    for table in (X, np.tile(X, 30)):
        ops.gram(table, kernel="rbf", dtype=np.float32)
    ops.solve_ssvm(K, y, solver="bfgs")
    ops.bfgs_update(np.eye(2), ones, ones)
    ops.best_stump(X, y)
    ops.train_perceptron(X, y)
    for predict, grid, ensemble in (
        (ops.predict_stumps, ops.grid_stumps, ([0, 1], ones, ones, ones)),
        (ops.predict_linear, ops.grid_linear, (X[:2], ones, ones)),
        (ops.predict_gaussian, ops.grid_gaussian, (X[:2], X[:2], ones, ones)),
    ):
        predict(X, *ensemble)
        grid(axis, axis, *ensemble)
