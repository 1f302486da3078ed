"""From votes to probabilities, softmax(2 tau votes), and the temperature tau that fits best.

Two classes have one column of scores, f, which stands for the votes (-f / 2, f / 2).
"""

from functools import partial

import numpy as np

from ._runtime import (
    Array,
    exp,
    greater,
    inline,
    kernel,
    lesser,
    run_bands,
    run_ranges,
    wide_vectors,
)

_BLOCK_CELLS = 2**14
_LEAST_TEMPERATURE = 1e-6  # 0 would make all classes equal, and argmax disagree with `predict`
_LARGEST_COUNT = 1e12


def softmax(scores: Array, temperature: float) -> Array:
    """Probabilities [row, class] for C-ordered scores [row, column]."""
    out = np.empty((len(scores), max(2, scores.shape[1])))
    run_ranges(_softmax_rows, len(scores), scores, 2 * temperature, out, cost=2 * out.size)
    return out


def log_softmax(scores: Array, temperature: float) -> Array:
    """The logarithm of `softmax`, which is safe to take of the likeliest class."""
    logits = 2 * temperature * (scores * [0.0, 1.0] if scores.shape[1] == 1 else scores)
    likeliest = logits.argmax(axis=1)[:, None]
    logits -= np.take_along_axis(logits, likeliest, axis=1)
    return logits + np.log(np.take_along_axis(softmax(scores, temperature), likeliest, axis=1))


@kernel()
def _softmax_rows(first: int, stop: int, scores: Array, slope: float, out: Array) -> None:
    wide_vectors()
    n_classes = out.shape[1]
    for start in range(first, stop, 256):
        block = scores[start : lesser(start + 256, stop)]
        shares = out[start : lesser(start + 256, stop)]
        flat = shares.reshape(shares.size)
        if n_classes == 2:
            leads = block.reshape(len(block))
            for row in range(len(leads)):
                flat[2 * row], flat[2 * row + 1] = logistic_pair(slope * leads[row])
            continue
        for row in range(len(block)):
            highest = block[row, 0]
            for label in range(n_classes):
                highest = greater(highest, block[row, label])
            for label in range(n_classes):
                shares[row, label] = slope * (block[row, label] - highest)
        for i in range(len(flat)):
            flat[i] = exp(flat[i])
        for row in range(len(block)):
            total = 0.0
            for label in range(n_classes):
                total += shares[row, label]
            for label in range(n_classes):
                shares[row, label] /= total


@inline()
def logistic_pair(log_odds: float) -> tuple[float, float]:
    """1 - p and p, each to full relative precision."""
    tail = exp(-abs(log_odds))
    likely = 1 / (1 + tail)
    return (tail * likely if log_odds > 0 else likely), (likely if log_odds > 0 else tail * likely)


def smoothed_log_loss(
    scores: Array, labels: Array, weights: Array, total_weight: float, temperature: float
) -> float:
    """The loss that `fit_temperature` minimises."""
    logs = log_softmax(scores, temperature)
    smoothing = _platt_smoothing(labels, weights * total_weight, logs.shape[1])[labels]
    own = logs[np.arange(len(logs)), labels]
    return float(-(weights * (own + smoothing * (logs - own[:, None]).sum(axis=1))).sum())


def _platt_smoothing(labels: Array, weights: Array, n_classes: int) -> Array:
    """[class]: the target that its rows give to each other class."""
    counts = np.maximum(
        np.bincount(labels, weights, n_classes), np.bincount(labels, None, n_classes)
    )
    return 1 / (np.minimum(counts, _LARGEST_COUNT) + 2) / (n_classes - 1)


def fit_temperature(scores: Array, labels: Array, weights: Array, total_weight: float) -> float:
    """The tau <= 1 with the least log loss against Platt's smoothed targets.

    The weights are positive and sum to 1. The loss is convex in tau, so Newton's method inside a
    shrinking bracket finds it.
    """
    n_classes = max(2, scores.shape[1])
    smoothing = _platt_smoothing(labels, weights * total_weight, n_classes)
    height = max(1, _BLOCK_CELLS // n_classes)
    parts = np.empty((-(-len(scores) // height), 2))

    def sum_band(temperature: float, rows: slice) -> None:
        band, arguments = scores[rows], (labels[rows], weights[rows], smoothing)
        if n_classes == 2:
            slopes = _two_class_slopes(band.ravel(), temperature, *arguments)
        else:
            slopes = _loss_slopes(band, softmax(band, temperature), *arguments)
        parts[rows.start // height] = slopes

    low, high, temperature = _LEAST_TEMPERATURE, 1.0, 1.0
    for _ in range(100):
        run_bands(partial(sum_band, temperature), len(scores), height, 2 * n_classes * len(scores))
        slope, curvature = parts.sum(axis=0).tolist()
        low, high = (temperature, high) if slope <= 0 else (low, temperature)
        step = slope / curvature if curvature > 0 else high
        if abs(step) < 1e-7 * temperature:
            return min(temperature - step, 1.0)
        if high - low < 1e-12 * high:
            break
        temperature = temperature - step if low < temperature - step < high else (low + high) / 2
    return temperature


@kernel()
def _loss_slopes(
    scores: Array, shares: Array, labels: Array, weights: Array, smoothing: Array
) -> tuple[float, float]:
    """Half the first and second derivatives of the log loss in tau."""
    slope = curvature = 0.0
    for row in range(len(scores)):
        own = scores[row, labels[row]]
        total = mean = square = 0.0
        for label in range(shares.shape[1]):
            lead = scores[row, label] - own
            total += lead
            mean += shares[row, label] * lead
            square += shares[row, label] * lead * lead
        slope += weights[row] * (mean - smoothing[labels[row]] * total)
        curvature += weights[row] * 2 * (square - mean * mean)
    return slope, curvature


@kernel("reassoc")
def _two_class_slopes(
    scores: Array, temperature: float, labels: Array, weights: Array, smoothing: Array
) -> tuple[float, float]:
    """`_loss_slopes` in a form that vectorises."""
    wide_vectors()
    slope = curvature = 0.0
    first_smoothing, second_smoothing = smoothing[0], smoothing[1]
    for row in range(len(scores)):
        rest, share = logistic_pair(2 * temperature * scores[row])
        slope += (
            weights[row]
            * scores[row]
            * (second_smoothing - rest if labels[row] else share - first_smoothing)
        )
        curvature += weights[row] * 2 * scores[row] ** 2 * share * rest
    return slope, curvature
