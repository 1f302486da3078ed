"""Reading scikit-learn's fitted kernel SVMs, through their public attributes."""

import copy
import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from ..ops._runtime import Array
from ..ops.gram_matrix import Centers, KernelFunction
from .unwrap import NotConvertibleError

_N_PROBES = 8
_SCAN = 2.0 ** np.arange(-12, 12, 0.25)  # factors on a first guess at gamma
_MOST_STEPS = 20


class ReadPlanes(NamedTuple):
    """One learner, with a plane for each pair of classes, or a regressor's single plane."""

    coef: Array  # [1, plane, feature or centre]
    intercept: Array  # [1, plane]
    centers: Centers | None  # None for the linear kernel


def read_planes(model: Any) -> ReadPlanes:
    points = model.support_vectors_
    if model.kernel not in ("linear", "rbf", "poly") or sparse.issparse(points) or not len(points):
        raise NotConvertibleError(f"{model!r} has another kernel, or no dense support vectors")
    coef, intercept = _pairwise_coefficients(model), np.array(model.intercept_, np.float64)[None]
    if model.kernel == "linear":
        return ReadPlanes((coef @ points)[None], intercept, None)
    gamma = model.gamma
    if isinstance(gamma, str):
        gamma = 1 / model.n_features_in_ if gamma == "auto" else _recover_gamma(model, coef)
    function = KernelFunction(model.kernel, float(gamma), int(model.degree), float(model.coef0))
    return ReadPlanes(coef[None], intercept, Centers(points, function))


def _pairwise_coefficients(model: Any) -> Array:
    """[plane, centre]. In `dual_coef_`, a support vector has one for each other class."""
    packed = np.array(model.dual_coef_, np.float64)
    if len(packed) == 1:
        return packed
    labels = np.repeat(np.arange(len(packed) + 1), model.n_support_)
    return np.array(
        [
            packed[second - 1] * (labels == first) + packed[first] * (labels == second)
            for first, second in combinations(range(len(packed) + 1), 2)
        ]
    )


def _recover_gamma(model: Any, coef: Array) -> float:
    """The value that gamma="scale" stood for, which is private.

    It is the one that gives the model's own decision values, up to rounding, at a few points.
    """
    points = model.support_vectors_
    probes = points[:: math.ceil(len(points) / _N_PROBES)]
    target = _decision_values(model, probes) - model.intercept_
    is_gaussian, degree = model.kernel == "rbf", model.degree
    pairs = -cdist(probes, points, "sqeuclidean") if is_gaussian else probes @ points.T

    def kernel_values(gamma: float) -> Array:
        return np.exp(gamma * pairs) if is_gaussian else (gamma * pairs + model.coef0) ** degree

    def misses(gamma: float) -> Array:
        return (kernel_values(gamma) @ coef.T - target).ravel()

    with np.errstate(all="ignore"):
        guesses = _SCAN / (points.shape[1] * points.var() or 1.0)
        distances = [np.linalg.norm(misses(guess)) for guess in guesses]
        gamma = guesses[np.nan_to_num(distances, nan=np.inf).argmin()]
        for _ in range(_MOST_STEPS):  # of Gauss and Newton, on log(gamma)
            now = misses(gamma)
            slopes = (misses(gamma * (1 + 1e-6)) - now) / 1e-6
            step = (slopes @ now) / (slopes @ slopes)
            gamma -= gamma * np.clip(step, -0.5, 0.5)
            if not abs(step) > 1e-15:
                break
        sizes = np.abs(kernel_values(gamma)) @ np.abs(coef.T) + np.abs(model.intercept_)
        rounding = 1e-14 * sizes.max()
        # Where the decision values hardly depend on gamma, a match says nothing about it.
        is_found = np.abs(misses(gamma)).max() < rounding < 1e-8 * np.abs(slopes).max()
    if not is_found:
        raise NotConvertibleError(f"the gamma of {model!r} cannot be told from its answers")
    return float(gamma)


def _decision_values(model: Any, points: Array) -> Array:
    """[row, plane], from a copy that takes arrays and answers for each pair of classes."""
    twin = copy.copy(model)
    if hasattr(twin, "feature_names_in_"):
        del twin.feature_names_in_
    if not hasattr(twin, "classes_"):
        return twin.predict(points)[:, None]
    twin.set_params(decision_function_shape="ovo")
    return twin.decision_function(points).reshape(len(points), -1)
