"""A random table, and a random ensemble whose options suit it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone

import fastboost as fb

from .strategies import awkward_table, awkward_weights, noisy_labels, one_of

N_FEATURES = 4  # in a frame, the last holds categories
N_NEW = 40
_FIRST_ROWS = 30  # they have weight and every class, so that some can be held out


class Case(NamedTuple):
    model: Any  # unfitted
    X: Any
    y: Any
    arguments: dict  # the rest of `fit`'s
    X_new: Any
    y_new: Any
    has_trees: bool

    def fit(self, **settings):
        return clone(self.model).set_params(**settings).fit(self.X, self.y, **self.arguments)


def random_case(rng, container=None):
    has_trees = container is not None or rng.random() < 0.8
    container = container or (one_of(rng, "array", "sparse", "frame") if has_trees else "array")
    n_classes = one_of(rng, 0, 2, 2, 3) if has_trees else one_of(rng, 2, 3)
    n_rows = one_of(rng, 60, 150, 400)
    if has_trees:
        X = awkward_table(rng, n_rows + N_NEW, N_FEATURES, missing=True)
    else:
        X = rng.standard_normal((n_rows + N_NEW, N_FEATURES))
    codes = rng.integers(one_of(rng, 3, 12, 40), size=len(X))
    y = _targets(rng, X, codes, n_classes)
    if container == "sparse":
        X = sparse.csr_array(np.where(rng.random(X.shape) < 0.5, 0, X))
    elif container == "frame":
        names = np.where(rng.random(len(X)) < 0.1, None, [f"kind {code}" for code in codes])
        names[-1] = "a new kind"
        X = pd.DataFrame(X[:, :-1], columns=["a", "b", "c"]).assign(kind=names)
    X, X_new, y, y_new = X[:n_rows], X[n_rows:], y[:n_rows], y[n_rows:]

    learner = _tree(rng, n_classes, container) if has_trees else _planes(rng)
    model = _ensemble(rng, learner, n_classes, has_trees)
    arguments = {}
    if rng.random() < 0.4:
        weights = awkward_weights(rng, n_rows) if has_trees else rng.integers(4, size=n_rows)
        weights[:_FIRST_ROWS] = 1
        arguments["sample_weight"] = weights
    if rng.random() < 0.3:
        arguments |= {"X_val": X_new, "y_val": y_new}
        arguments |= _sometimes(rng, sample_weight_val=[rng.integers(1, 4, N_NEW)])
    return Case(model, X, y, arguments, X_new, y_new, has_trees)


def _targets(rng, X, codes, n_classes):
    if not n_classes:
        return (X[:, 0] > X[0, 0]) + codes % 2 + rng.standard_normal(len(X))
    labels = (noisy_labels(rng, np.nan_to_num(X), n_classes) + (codes % 4 == 1)) % n_classes
    labels[:_FIRST_ROWS] = np.arange(_FIRST_ROWS) % n_classes
    return np.array(["x", "y", "z"])[labels]


def _sometimes(rng, **options):
    """A third of the options, each with one of its values."""
    return {name: one_of(rng, *values) for name, values in options.items() if rng.random() < 1 / 3}


def _tree(rng, n_classes, container):
    limits = _sometimes(
        rng,
        min_samples_leaf=(3, 0.05),
        min_weight_fraction_leaf=(0.05,),
        max_leaf_nodes=(2, 5),
        max_features=(1, 0.5),
        min_impurity_decrease=(1e-3,),
    )
    if n_classes <= 2 and rng.random() < 0.4:
        directions = [one_of(rng, -1, 1), *rng.integers(-1, 2, N_FEATURES - 1).tolist()]
        limits["monotonic_cst"] = [*directions[:-1], 0] if container == "frame" else directions
    depth = one_of(rng, 1, 1, 2, 3, 6)
    if not n_classes:
        return fb.RegressionTree(depth, **limits)
    return fb.DecisionTree(depth, **limits, **_sometimes(rng, class_weight=("balanced", {"x": 2})))


def _planes(rng):
    if rng.random() < 0.3:
        return fb.Perceptron(max_iter=5)
    options = _sometimes(rng, n_centers=(20,), class_weight=("balanced",))
    kernel, penalty = one_of(rng, "linear", "rbf", "poly"), one_of(rng, "coefficients", "norm")
    return fb.SmoothSVC(C=0.1, kernel=kernel, penalty=penalty, **options)


def _ensemble(rng, learner, n_classes, has_trees):
    options = _sometimes(
        rng,
        learning_rate=(0.3, 0.3, 1.7),
        subsample=(0.5, 0.9),
        resample=(True, False, "balanced") if n_classes else (True, False),
        n_iter_no_change=(1, 3),
        scoring=(None, "balanced_accuracy" if n_classes else "neg_mean_absolute_error"),
    )
    if not n_classes:
        algorithm = one_of(rng, "R2", "least_squares", "quantile")
        options |= _sometimes(rng, quantile=(0.2,), loss=("square",))
    else:
        weightless = {"x": 0} if n_classes > 2 else None
        algorithm = one_of(rng, "SAMME", "SAMME.R", "gentle", "logit") if has_trees else "SAMME"
        options |= _sometimes(rng, class_weight=("balanced", {"y": 3}, weightless))
        options |= _sometimes(rng, target_error=(0.2,), max_error=(0.3, 0.45))
    if algorithm not in ("SAMME", "R2"):
        options |= _sometimes(rng, l2_regularization=(5.0,))
    if has_trees and algorithm in ("SAMME", "SAMME.R"):
        learner.set_params(**_sometimes(rng, criterion=("entropy",)))
    kind = fb.AdaBoostClassifier if n_classes else fb.AdaBoostRegressor
    seed, n_rounds = int(rng.integers(1000)), int(rng.integers(2, 9))
    return kind(learner, algorithm=algorithm, n_estimators=n_rounds, random_state=seed, **options)
