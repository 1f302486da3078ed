"""Plots of fitted models. Each function takes `ax` and returns what it drew."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError(
        "plots need Matplotlib: run `pip install matplotlib`, or `pip install '.[plot]'` in a clone"
    ) from error

from .curves import error_curve, margin_distribution, step_functions
from .regions import DecisionRegions, decision_regions

__all__ = [
    "DecisionRegions",
    "decision_regions",
    "error_curve",
    "margin_distribution",
    "step_functions",
]
