"""One model of each kind. Run as a module to store them under a new format version."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.tree import DecisionTreeClassifier

import fastboost as fb
from fastboost._state import FORMAT_VERSION

FOLDER = Path(__file__).parent / "data" / "models"
STEPS = np.arange(60)
NUMBERS = np.column_stack((np.sin(STEPS), np.cos(STEPS * 1.7)))
FRAME = pd.DataFrame(
    {"u": np.where(STEPS % 9, NUMBERS[:, 0], np.nan), "kind": np.array([*"pqrs", None])[STEPS % 5]}
)
LABELS = np.array(["a", "b", "c"])[
    (NUMBERS[:, 0] > 0) * 1 + (STEPS % 5 == 1) + (STEPS % 7 == 0) * (STEPS % 5 != 1)
]
FEW = {"n_estimators": 4, "random_state": 0}
MODELS = {
    "stump": (fb.DecisionStump(), FRAME),
    "tree": (fb.DecisionTree(), FRAME),
    "regression_tree": (fb.RegressionTree(), FRAME),
    "perceptron": (fb.Perceptron(random_state=np.random.RandomState(0)), NUMBERS),
    "linear_svm": (fb.SmoothSVC(kernel="linear"), NUMBERS),
    "polynomial_svm": (
        fb.SmoothSVC(kernel="poly", n_centers=9, random_state=np.random.default_rng(0)),
        NUMBERS,
    ),
    "samme": (
        fb.AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), class_weight={"a": 2}, **FEW),
        FRAME,
    ),
    "real": (fb.AdaBoostClassifier(algorithm="SAMME.R", n_iter_no_change=3, **FEW), FRAME),
    "gentle": (fb.AdaBoostClassifier(algorithm="gentle", **FEW), FRAME),
    "logit": (fb.AdaBoostClassifier(algorithm="logit", **FEW), NUMBERS),
    "boosted_perceptrons": (fb.AdaBoostClassifier(fb.Perceptron(), **FEW), NUMBERS),
    "boosted_svms": (fb.AdaBoostClassifier(fb.SmoothSVC(n_centers=9), **FEW), NUMBERS),
    "regressor": (fb.AdaBoostRegressor(**FEW), FRAME),
    "least_squares": (fb.AdaBoostRegressor(algorithm="least_squares", subsample=0.8, **FEW), FRAME),
    "quantile": (
        fb.AdaBoostRegressor(fb.RegressionTree(monotonic_cst=[1, 0]), algorithm="quantile", **FEW),
        FRAME,
    ),
    "standard_svm": (fb.SmoothSVC(penalty="norm", probability=True, random_state=0), NUMBERS),
}


def fit(name):
    model, X = MODELS[name]
    return model.fit(X, LABELS if is_classifier(model) else NUMBERS[:, 0] + (STEPS % 5 == 1))


def answers(name, model):
    methods = ("predict_proba", "decision_function", "predict")
    return next(getattr(model, m) for m in methods if hasattr(model, m))(MODELS[name][1])


if __name__ == "__main__":
    folder = FOLDER / f"v{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    for name in MODELS:
        model = fit(name)
        fb.save(model, folder / f"{name}.fastboost")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
    np.savez(folder / "answers.npz", **{name: answers(name, MODELS[name][0]) for name in MODELS})
