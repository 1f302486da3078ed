"""Plots of fitted models. Each function takes `ax` and `colors`."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        "plots need Matplotlib: run `pip install matplotlib`, or `pip install '.[plot]'` in a clone"
    ) from error

from .animation import animate
from .curves import error_curve, margin_distribution
from .diagram import tree
from .explanations import explanation
from .regions import DecisionRegions, decision_regions
from .steps import step_functions

__all__ = [
    "DecisionRegions",
    "animate",
    "decision_regions",
    "error_curve",
    "explanation",
    "margin_distribution",
    "step_functions",
    "tree",
]
