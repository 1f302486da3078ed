"""What CatBoost and oneDAL do in the rivals' process, where fastboost cannot be imported.

The main process imports this file only to name a job, so each job imports its own library.
"""

from functools import partial
from typing import Any

from sklearn.base import clone

from .data import Split
from .run import Run


def _catboost(depth: int, rounds: int, threads: int) -> Any:
    from catboost import CatBoostClassifier

    return CatBoostClassifier(
        depth=depth, iterations=rounds, thread_count=threads, verbose=0, allow_writing_files=False
    )


def catboost_fit(depth: int, rounds: int, split: Split, *, threads: int) -> Run:
    return Run(partial(_catboost(depth, rounds, threads).fit, split.X, split.y), split.accuracy)


def catboost_predict(depth: int, rounds: int, split: Split, X: Any, *, threads: int) -> Run:
    model = _catboost(depth, rounds, threads).fit(split.X, split.y)
    return Run(partial(model.predict, X, thread_count=threads))


def _onedal_svm(threads: int) -> Any:
    from sklearnex.svm import SVC

    return SVC(n_jobs=threads)


def onedal_fit(split: Split, *, threads: int) -> Run:
    model = _onedal_svm(threads)
    return Run(lambda: clone(model).fit(split.X, split.y), split.accuracy)


def onedal_predict(split: Split, X: Any, scale: float, *, threads: int) -> Run:
    return Run(partial(_onedal_svm(threads).fit(split.X, split.y).predict, X), scale=scale)


def onedal_gram(gamma: float, X: Any, Y: Any, *, threads: int) -> Run:
    import daal4py

    daal4py.daalinit(threads)
    return Run(lambda: daal4py.kernel_function_rbf(sigma=(2 * gamma) ** -0.5).compute(X, Y).values)
