"""Generated inputs that several test files share."""

import numpy as np
from hypothesis import strategies as st
from sklearn.datasets import make_classification

seeds = st.integers(0, 2**32 - 1)
rngs = seeds.map(np.random.default_rng)
# Either side of the vector widths, unrolled groups and blocks.
sizes = st.sampled_from([1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 63, 64, 65, 127, 129, 255, 256, 257])


def one_of(rng, *choices):
    """Unlike `rng.choice`, it leaves each choice its type."""
    return choices[rng.integers(len(choices))]


def awkward_table(rng, n_rows, n_features, missing=False):
    """Columns that are continuous, few-valued, mostly zero, timestamps or copies."""
    X = rng.standard_normal((n_rows, n_features))
    for column in X.T:
        match rng.integers(7):
            case 0:
                column[:] = np.round(3 * column)
            case 1:
                column[rng.random(n_rows) < 0.7] = 0
            case 2:
                column[:] = 1.7e9 + column * 1e-3
            case 3:
                column[:] = X[:, 0]
        if missing and rng.random() < 0.3:
            column[rng.random(n_rows) < 0.2] = np.nan
    return X


def awkward_weights(rng, n_rows):
    """Equal, uneven, counts with zeros, or spanning twenty orders of magnitude."""
    kinds = np.ones(n_rows), rng.random(n_rows), rng.poisson(1, n_rows), rng.lognormal(0, 8, n_rows)
    weights = kinds[rng.integers(4)].astype(float)
    weights[0] = 1
    return weights


def noisy_labels(rng, X, n_classes):
    signal = X[:, 0] > np.median(np.nan_to_num(X[:, 0]))
    return (signal + rng.integers(n_classes, size=len(X)) * (rng.random(len(X)) < 0.5)) % n_classes


def noisy_classes(n_classes):
    return make_classification(
        400, 6, n_informative=4, n_classes=n_classes, flip_y=0.15, random_state=0
    )
