"""Weak learners. Each is an estimator in its own right, and can be boosted."""

from .perceptron import Perceptron
from .smooth_svc import SmoothSVC
from .tree import DecisionStump, DecisionTree, RegressionTree

__all__ = ["DecisionStump", "DecisionTree", "Perceptron", "RegressionTree", "SmoothSVC"]
