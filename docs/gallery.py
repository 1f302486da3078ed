"""Draw every picture in the docs: `python docs/gallery.py`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import load_iris, load_wine, make_blobs, make_hastie_10_2, make_moons
from sklearn.svm import SVC

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionTree,
    Perceptron,
    SmoothSVC,
    datasets,
    plot,
)
from fastboost.__main__ import main

IMAGES = Path(__file__).parent / "images"


def draw_regions() -> Figure:
    figure = Figure(figsize=(13.5, 8.2), dpi=90, layout="constrained")
    axes = figure.subplots(2, 3).ravel()[[0, 2, 1, 3, 5, 4]]  # colour bar and legend on the right
    X, y = make_moons(300, noise=0.25, random_state=0)
    stumps = AdaBoostClassifier().fit(X, y)
    plot.decision_regions(stumps, X, y, n_rounds=10, size_by_weight=True, ax=axes[0])
    perceptrons = AdaBoostClassifier(Perceptron(), n_estimators=100, random_state=0).fit(X, y)
    plot.decision_regions(perceptrons, X, y, response="proba", ax=axes[1])
    X, y = datasets.make_checkerboard(random_state=0)
    plot.decision_regions(SmoothSVC(C=100, gamma=30).fit(X, y), X, y, ax=axes[2])
    iris = load_iris(as_frame=True)
    X, y = iris.data, iris.target_names[iris.target]
    svm = SmoothSVC().fit(X, y)
    plot.decision_regions(svm, X, y, features=(2, 3), response="decision", ax=axes[3])
    X, y = make_blobs(1500, centers=26, cluster_std=0.45, random_state=3)
    plot.decision_regions(AdaBoostClassifier(DecisionTree(5)).fit(X, y), X, y, ax=axes[4])
    X, y = make_moons(1_000_000, noise=0.25, random_state=0)
    plot.decision_regions(AdaBoostClassifier(algorithm="gentle").fit(X, y), X, y, ax=axes[5])
    titles = (
        "Stumps after 10 rounds, points by weight",
        "Boosted perceptrons, probability",
        "One Gaussian SVM",
        "Iris, scores",
        "26 classes",
        "A million rows",
    )
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title, loc="left", fontsize="medium")
    return figure


def draw_curves() -> Figure:
    figure = Figure(figsize=(13.5, 3.8), dpi=90, layout="constrained")
    errors, margins, steps = figure.subplots(1, 3)
    X, y = make_hastie_10_2(6000, random_state=1)
    model = AdaBoostClassifier(n_estimators=400, algorithm="gentle").fit(X[:2000], y[:2000])
    plot.error_curve(model, X[:2000], y[:2000], X[2000:], y[2000:], ax=errors)
    plot.margin_distribution(model, X[:2000], y[:2000], n_rounds=[5, 40, 400], ax=margins)
    plot.step_functions(model, [0], X=X, ax=steps)
    return figure


def draw_lines_and_margins() -> Figure:
    figure = Figure(figsize=(13.5, 3.8), dpi=90, layout="constrained")
    scores, values, margins = figure.subplots(1, 3)
    X, y = datasets.make_ten_points()
    stumps = AdaBoostClassifier(n_estimators=3).fit(X, y)
    plot.decision_regions(stumps, X, y, response="decision", ax=scores)
    X = np.linspace(0, 6, 80)[:, None]
    y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.15, len(X))
    plot.decision_regions(AdaBoostRegressor(random_state=0).fit(X, y), X, y, ax=values)
    X, y = make_moons(100, noise=0.2, random_state=0)
    options = {"margins": True, "support_vectors": True, "colors": ["teal", "crimson"]}
    plot.decision_regions(SVC(C=10).fit(X, y), X, y, ax=margins, **options)
    return figure


def draw_penalties() -> Figure:
    figure = Figure(figsize=(9.5, 6), dpi=90, layout="constrained")
    blobs = make_blobs(80, centers=[(-2, 11), (2, 13)], cluster_std=0.35, random_state=2)
    rows = (
        ("Linear, far from the origin", *blobs, {"kernel": "linear"}),
        ("Gaussian", *make_moons(120, noise=0.15, random_state=0), {"gamma": 1.5}),
    )
    for axes, (title, X, y, settings) in zip(figure.subplots(2, 2), rows, strict=True):
        for ax, penalty in zip(axes, ("coefficients", "norm"), strict=True):
            model = SmoothSVC(C=10, penalty=penalty, **settings).fit(X, y)
            options = {"margins": True, "support_vectors": penalty == "norm", "legend": False}
            plot.decision_regions(model, X, y, ax=ax, **options)
            ax.set_aspect("equal")
            ax.set_title(f'{title}: penalty="{penalty}"', loc="left", fontsize="medium")
    return figure


def draw_explanations() -> Figure:
    figure = Figure(figsize=(12, 3.8), dpi=90, layout="constrained")
    one_row, all_rows = figure.subplots(1, 2)
    X, y = load_wine(return_X_y=True, as_frame=True)
    parts = AdaBoostClassifier(DecisionTree(2)).fit(X, y).explain(X, X)
    plot.explanation(parts, 70, max_features=7, ax=one_row)
    plot.explanation(parts, label=1, max_features=8, ax=all_rows)
    return figure


def draw_tree() -> Figure:
    iris = load_iris(as_frame=True)
    return plot.tree(DecisionTree().fit(iris.data, iris.target_names[iris.target])).figure


def write_animation(path: Path) -> None:
    X, y = make_moons(150, noise=0.2, random_state=0)
    axes = Figure(figsize=(7.6, 3.4), dpi=90, layout="constrained").subplots(1, 2)
    model = AdaBoostClassifier(n_estimators=40).fit(X, y)
    plot.animate(model, X, y, path=path, max_frames=16, fps=2, ax=axes, legend=False)


if __name__ == "__main__":
    main(["--output", str(IMAGES / "spirals.png")])
    draw_regions().savefig(IMAGES / "regions.png")
    draw_curves().savefig(IMAGES / "curves.png")
    draw_penalties().savefig(IMAGES / "penalties.png")
    draw_lines_and_margins().savefig(IMAGES / "lines.png")
    draw_explanations().savefig(IMAGES / "explanations.png")
    draw_tree().savefig(IMAGES / "tree.png")
    write_animation(IMAGES / "boosting.gif")
