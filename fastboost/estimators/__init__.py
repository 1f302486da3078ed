"""The estimators, which check parameters, read a table, call a fit and hold the result."""

from .classifier import AdaBoostClassifier
from .planes import Perceptron
from .regressor import AdaBoostRegressor
from .svm import SmoothSVC
from .trees import DecisionStump, DecisionTree, RegressionTree

__all__ = [
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "DecisionStump",
    "DecisionTree",
    "Perceptron",
    "RegressionTree",
    "SmoothSVC",
]
