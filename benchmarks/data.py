"""Seeded inputs. They are remembered, because ASV sets up again before every timed call."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.datasets import make_classification, make_friedman1, make_moons

TABLES = Path(os.environ["FASTBOOST_TABLES"]) if "FASTBOOST_TABLES" in os.environ else None
REGRESSIONS = ("abalone", "california_housing")


class Split(NamedTuple):
    X: Any
    y: Any
    X_test: Any
    y_test: Any

    def accuracy(self, model: Any) -> float:
        """On the held-out rows, and R² for regression."""
        if self.y.dtype.kind == "f":
            return float(model.score(self.X_test, self.y_test))
        return float(np.mean(np.ravel(model.predict(self.X_test)) == self.y_test))


def _split(X: Any, y: Any, n_rows: int) -> Split:
    return Split(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:])


@lru_cache(2)
def spheres(n_rows: int, n_features: int) -> Split:
    """Hastie's ten-dimensional spheres, plus a linear term in any further features."""
    X = np.random.default_rng(0).standard_normal((n_rows + 5000, n_features))
    return _split(X, ((X[:, :10] ** 2).sum(1) + X[:, 10:].sum(1) / 2 > 9.34).astype(int), n_rows)


@lru_cache(2)
def clusters(n_rows: int, n_features: int, n_classes: int = 2) -> Split:
    shape = {"n_informative": min(n_features, 12), "n_redundant": 0, "n_classes": n_classes}
    return _split(*make_classification(n_rows + 5000, n_features, **shape, random_state=0), n_rows)


@lru_cache(2)
def moons(n_rows: int) -> Split:
    return _split(*make_moons(n_rows + 5000, noise=0.3, random_state=0), n_rows)


@lru_cache(2)
def friedman(n_rows: int) -> Split:
    return _split(*make_friedman1(n_rows + 5000, 8, noise=1.0, random_state=0), n_rows)


@lru_cache(2)
def categories(n_rows: int, n_features: int, n_categories: int) -> Split:
    """A frame of categorical columns, in which every category has a random effect."""
    import pandas as pd

    rng = np.random.default_rng(0)
    codes = rng.integers(n_categories, size=(n_rows + 5000, n_features))
    effects = rng.standard_normal((n_features, n_categories))[np.arange(n_features), codes]
    frame = pd.DataFrame(codes).add_prefix("x").astype("category")
    return _split(frame, _noisy_signs(rng, effects.sum(1)), n_rows)


@lru_cache(2)
def word_counts(n_rows: int, n_words: int) -> Split:
    """A sparse matrix of 60 words a row, whose frequencies follow Zipf's law."""
    rng, rows = np.random.default_rng(0), np.repeat(np.arange(n_rows + 5000), 60)
    words = (n_words ** rng.random(len(rows))).astype(int)
    X = sparse.csr_matrix((np.ones(len(rows)), (rows, words)), (n_rows + 5000, n_words))
    return _split(X, _noisy_signs(rng, X @ rng.standard_normal(n_words)), n_rows)


def _noisy_signs(rng: np.random.Generator, scores: Any) -> Any:
    noise = rng.normal(0, scores.std() / 2, len(scores))
    return (scores + noise > np.median(scores)).astype(int)


def has_table(name: str) -> bool:
    return TABLES is not None and (TABLES / f"{name}.csv.gz").exists()


@lru_cache(2)
def table(name: str, encoding: str = "one-hot", copies: int = 1) -> Split:
    """A CSV file from the folder of extra tables, whose last column is the target.

    A fifth of the rows is kept for testing. `encoding` is "one-hot", "standardised" or "frame".
    """
    import pandas as pd

    frame = pd.read_csv(f"{TABLES}/{name}.csv.gz").sample(frac=1, random_state=0)
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    y = y.to_numpy(float) if name in REGRESSIONS else y.factorize(sort=True)[0]
    if encoding == "frame":
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        return _split(X, y, len(y) * 4 // 5)
    X = np.ascontiguousarray(pd.get_dummies(X).fillna(0), dtype=float)
    if encoding == "standardised":
        X = (X - X.mean(0)) / np.where(X.std(0) > 0, X.std(0), 1)
    X, y, X_test, y_test = _split(X, y, len(y) * 4 // 5)
    if copies > 1:  # jitter makes the copies distinct rows
        X, y = np.tile(X, (copies, 1)), np.tile(y, copies)
        X *= 1 + 1e-3 * np.random.default_rng(0).standard_normal(X.shape)
    return Split(X, y, X_test, y_test)
