"""The rivals, at their defaults apart from depth, rounds and threads."""

from typing import Any

from sklearn import ensemble, tree

import fastboost


def booster(name: str, depth: int, rounds: int, **options: Any) -> Any:
    """An unfitted ensemble of trees. `options` are for fastboost alone."""
    threads = fastboost.get_num_threads()
    if name == "LightGBM":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(
            max_depth=depth, num_leaves=2**depth, n_estimators=rounds, n_jobs=threads, verbose=-1
        )
    if name == "XGBoost":
        from xgboost import XGBClassifier

        return XGBClassifier(
            max_depth=depth, n_estimators=rounds, n_jobs=threads, enable_categorical=True
        )
    if name == "CatBoost":
        from catboost import CatBoostClassifier

        return CatBoostClassifier(
            depth=depth,
            iterations=rounds,
            thread_count=threads,
            verbose=0,
            allow_writing_files=False,
        )
    if name == "HistGradientBoosting":
        return ensemble.HistGradientBoostingClassifier(
            max_depth=depth, max_iter=rounds, early_stopping=False
        )
    if name == "scikit-learn":
        return ensemble.AdaBoostClassifier(
            tree.DecisionTreeClassifier(max_depth=depth), n_estimators=rounds
        )
    return fastboost.AdaBoostClassifier(
        fastboost.DecisionTree(depth), n_estimators=rounds, **options
    )


def kernel_svm(name: str) -> Any:
    if name == "oneDAL":
        from sklearnex.svm import SVC
    else:
        from sklearn.svm import SVC
    return fastboost.SmoothSVC(random_state=0) if name == "fastboost" else SVC()
