"""The time to a good model: the guide's recipes, until they match LightGBM's defaults."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn import ensemble, metrics, tree
from sklearn.base import clone

import fastboost
from fastboost import AdaBoostClassifier, AdaBoostRegressor, DecisionTree, RegressionTree

from . import data
from .data import Split
from .fit_cases import Source
from .race import Case, missing_rivals
from .run import Run

TABLES = (
    *("abalone", "adult", "banana", "california_housing", "letter", "magic", "mnist_5k"),
    *("mushroom", "phoneme", "satimage", "spambase"),
)
_TOLERANCE = 1.02
_BUDGETS = (20, 80, 300)  # rounds; a recipe that needs more has failed

_CLASSIFIER = AdaBoostClassifier(
    DecisionTree(12, max_leaf_nodes=32, min_samples_leaf=5, max_features=0.4),
    algorithm="logit",
    learning_rate=0.25,
    l2_regularization=1,
    random_state=0,
)
_REGRESSOR = AdaBoostRegressor(
    RegressionTree(8, min_samples_leaf=10, max_features=0.5),
    algorithm="least_squares",
    learning_rate=0.2,
    random_state=0,
)


def _loss(y: Any, answers: Any) -> float:
    """1 - R² of predictions; of probabilities, 1 - AUC for two classes and log loss for more."""
    if answers.ndim == 1:
        return 1 - metrics.r2_score(y, answers)
    if answers.shape[1] == 2:
        return 1 - metrics.roc_auc_score(y, answers[:, 1])
    return metrics.log_loss(y, answers, labels=range(answers.shape[1]))


def _held_out_loss(split: Split, model: Any) -> float:
    return _loss(split.y_test, getattr(model, "predict_proba", model.predict)(split.X_test))


def _lightgbm(is_regression: bool, **settings: Any) -> Any:
    import lightgbm

    kind = lightgbm.LGBMRegressor if is_regression else lightgbm.LGBMClassifier
    return kind(n_jobs=fastboost.get_num_threads(), verbose=-1, **settings)


def _rounds_to_reach(model: Any, split: Split, goal: float) -> int | None:
    """A stage only suggests the number: a fit that ends there finds another temperature."""
    for budget in _BUDGETS:
        model.set_params(n_estimators=budget).fit(split.X, split.y)
        stages = getattr(model, "staged_predict_proba", model.staged_predict)(split.X_test)
        losses = [_loss(split.y_test, answers) for answers in stages]
        for n_rounds, loss in enumerate(losses, 1):
            if loss <= goal:
                model.set_params(n_estimators=n_rounds).fit(split.X, split.y)
                if _held_out_loss(split, model) <= goal:
                    return n_rounds
    return None


def _time_to_quality(name: str, contender: str) -> Run:
    split, is_regression = data.table(name, "frame"), name in data.REGRESSIONS
    model, scale = _lightgbm(is_regression), 1.0
    if contender == "fastboost":
        goal = _TOLERANCE * _held_out_loss(split, model.fit(split.X, split.y)) + 1e-12
        model = clone(_REGRESSOR if is_regression else _CLASSIFIER)
        n_rounds = _rounds_to_reach(model, split, goal)
        model.set_params(n_estimators=n_rounds or _BUDGETS[-1])
        scale = 1.0 if n_rounds else math.inf
    return Run(partial(model.fit, split.X, split.y), partial(_held_out_loss, split), scale)


def _least_squares(source: Source, contender: str) -> Run:
    split, model = source(), _lightgbm(True, max_depth=6, num_leaves=64)
    if contender == "fastboost":
        learner = RegressionTree(6, min_samples_leaf=20)
        model = AdaBoostRegressor(
            learner, algorithm="least_squares", n_estimators=100, learning_rate=0.1
        )
    return Run(partial(model.fit, split.X, split.y), split.accuracy)


def _tree_settings(settings: dict[str, Any], contender: str) -> Run:
    split, is_ours = data.clusters(20_000, 20), contender == "fastboost"
    learner = tree.DecisionTreeClassifier(**{"max_depth": 3} | settings)
    kind = AdaBoostClassifier if is_ours else ensemble.AdaBoostClassifier
    model = kind(learner, n_estimators=50 if is_ours else 5, random_state=0)
    return Run(partial(model.fit, split.X, split.y), scale=1 if is_ours else 10)


def quality_cases() -> Iterator[Case]:
    rival = ("LightGBM",)
    for name in filter(data.has_table, TABLES) if "LightGBM" not in missing_rivals() else ():
        prepare = partial(_time_to_quality, name)
        yield Case(f"time to LightGBM's quality, {name}", prepare, rival, {"LightGBM": 1}, True)
    sources: dict[str, Source] = {f"{n:,} × 8": partial(data.friedman, n) for n in (2000, 100_000)}
    if data.has_table("california_housing"):
        sources["California housing"] = partial(data.table, "california_housing", "frame")
    for name, source in sources.items():
        label = f"fit 100 least-squares trees of depth 6, {name}"
        yield Case(label, partial(_least_squares, source), rival, {"LightGBM": 1.5}, True)
    for settings in (
        {"criterion": "entropy"},
        {"max_depth": None, "max_leaf_nodes": 16},
        {"min_samples_split": 500, "min_impurity_decrease": 1e-4},
        {"class_weight": "balanced"},
        {"monotonic_cst": [1, -1, 0, 0] * 5},
        {"max_features": "sqrt"},
    ):
        label = f"fit 50 of scikit-learn's trees with {list(settings)[-1]}"
        prepare = partial(_tree_settings, settings)
        yield Case(label, prepare, ("scikit-learn",), {"scikit-learn": 20}, True)
