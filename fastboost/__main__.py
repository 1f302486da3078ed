"""Boost weak learners on the two spirals, and draw the data, the error and the regions."""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
lazy from matplotlib.figure import Figure

import fastboost
from fastboost import datasets

_LEARNERS = ("linear-svm", "gaussian-svm", "perceptron", "stump", "tree")
_LIMITS = (-0.5, 0.5)


def main(arguments: list[str] | None = None) -> None:
    parser = _make_parser()
    options = parser.parse_args(arguments)
    try:
        _run(options)
    except (ImportError, OSError, ValueError) as error:
        parser.exit(1, f"error: {error}\n")


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m fastboost",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument(
        "--learner", choices=_LEARNERS, default=_LEARNERS[0], help="the weak learner"
    )
    parser.add_argument("--rounds", type=_positive, default=200, help="the most rounds")
    parser.add_argument("--resolution", type=_positive, default=500, help="grid points a side")
    parser.add_argument("--seed", type=int, default=0, help="seeds the roulette")
    parser.add_argument(
        "--animate", action="store_true", help="write a GIF of the rounds, in place of the picture"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=argparse.SUPPRESS,
        help="the file to write (default: spirals.png, or spirals.gif)",
    )
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a positive integer, got {text!r}")
    return int(text)


def _make_model(options: argparse.Namespace) -> Any:
    learner = {
        "linear-svm": fastboost.SmoothSVC(kernel="linear", C=0.1, beta=100, solver="bfgs"),
        "gaussian-svm": fastboost.SmoothSVC(C=0.1, solver="bfgs"),
        "perceptron": fastboost.Perceptron(),
        "stump": fastboost.DecisionStump(),
        "tree": fastboost.DecisionTree(),
    }[options.learner]
    return fastboost.AdaBoostClassifier(
        learner,
        n_estimators=options.rounds,
        resample=True,
        max_error=0.49,
        random_state=options.seed,
    )


def _run(options: argparse.Namespace) -> None:
    plot = fastboost.plot  # a missing Matplotlib shows before any work
    X, y = datasets.make_spirals()
    axis = np.linspace(*_LIMITS, options.resolution)
    # A short rehearsal keeps compiling out of the times.
    fastboost.predict_grid(
        _make_model(options).set_params(n_estimators=5).fit(X, y), axis[:2], axis[:2]
    )
    started = time.perf_counter()
    model = _make_model(options).fit(X, y)
    fitted = time.perf_counter()
    fastboost.predict_grid(model, axis, axis)
    predicted = time.perf_counter()
    errors = [1 - score for score in model.staged_score(X, y)] or [1 - model.score(X, y)]

    output = getattr(options, "output", Path("spirals.gif" if options.animate else "spirals.png"))
    view: dict[str, Any] = {"xlim": _LIMITS, "ylim": _LIMITS, "resolution": options.resolution}
    if options.animate:
        axes = Figure(figsize=(7.6, 3.8), dpi=90, layout="constrained").subplots(1, 2)
        plot.animate(model, X, y, path=output, ax=axes, legend=False, **view)
    else:
        figure = _draw(model, X, y, options.learner, view)
        figure.savefig(output, format=output.suffix[1:] or "png")

    print(
        f"Training error: {errors[0]:.3f} after round 1, {errors[-1]:.3f} after round {len(model)}"
    )
    print(f"Fit: {(fitted - started) * 1e3:.1f} ms (stopped by {model.stop_reason_})")
    print(f"Grid of {len(axis)} x {len(axis)}: {(predicted - fitted) * 1e3:.1f} ms")
    print(f"Wrote {output}")


def _draw(model: Any, X: Any, y: Any, learner: str, view: dict[str, Any]) -> Figure:
    plot = fastboost.plot
    figure = Figure(figsize=(13.5, 4.6), dpi=130, layout="constrained")
    data, curve, regions = figure.subplots(1, 3)
    points_only: Any = plot.decision_regions(model, X, y, ax=data, **view)
    points_only.image.remove()
    points_only.boundary.remove()
    plot.error_curve(model, X, y, ax=curve)
    plot.decision_regions(model, X, y, ax=regions, legend=False, **view)
    titles = "The two spirals", "Error by round", f"{len(model)} rounds of {learner}"
    for ax, title in zip((data, curve, regions), titles, strict=True):
        ax.set(title=title, box_aspect=1)
    return figure


if __name__ == "__main__":
    main()
