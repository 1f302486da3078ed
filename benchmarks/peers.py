"""The rivals in this process, at their defaults apart from depth, leaves, rounds and threads."""

from typing import Any

from sklearn import ensemble, svm, tree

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
    if name == "HistGradientBoosting":
        return ensemble.HistGradientBoostingClassifier(
            max_depth=depth, max_leaf_nodes=None, max_iter=rounds, early_stopping=False
        )
    if name == "scikit-learn":
        return ensemble.AdaBoostClassifier(
            tree.DecisionTreeClassifier(max_depth=depth), n_estimators=rounds
        )
    return fastboost.AdaBoostClassifier(
        fastboost.DecisionTree(depth), n_estimators=rounds, **options
    )


def kernel_svm(name: str) -> Any:
    return fastboost.SmoothSVC(random_state=0) if name == "fastboost" else svm.SVC()
