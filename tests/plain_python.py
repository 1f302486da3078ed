"""Small fits whose answers must not depend on whether the kernels are compiled."""

import numpy as np
from scipy import sparse

import fastboost as fb


def answers():
    X = np.random.default_rng(0).standard_normal((200, 3))
    two = (X[:, 0] + X[:, 1] ** 2 > 1) * 1
    three, mixed = two + (X[:, 2] > 1), X.astype(object)
    mixed[:, 2], mixed[::7, 0] = X[:, 2].round().astype(str), None
    few = {"n_estimators": 3, "random_state": 0}
    for model, table, y in (
        (fb.AdaBoostClassifier(**few), X, two),
        (fb.AdaBoostClassifier(algorithm="logit", **few), X, three),
        (
            fb.AdaBoostClassifier(fb.DecisionTree(5), n_estimators=11),
            X,
            two ^ (X[:, 2] * 9 % 1 > 0.8),
        ),
        (fb.AdaBoostClassifier(fb.DecisionTree(6), **few), mixed, three),
        (fb.AdaBoostRegressor(**few), sparse.csr_array(X * (X > 0)), X[:, 0]),
        (fb.AdaBoostClassifier(fb.Perceptron(max_iter=3), **few), X, three),
        (fb.SmoothSVC(n_centers=40, random_state=0), X, three),
        (fb.SmoothSVC(kernel="linear", solver="bfgs"), X, two),
        (fb.SmoothSVC(penalty="norm"), X[:60], two[:60]),
    ):
        model.fit(table, y)
        yield np.abs(getattr(model, "decision_function", model.predict)(table)).sum()
