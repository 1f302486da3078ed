"""One round loop, a small rule for each variant, and the two estimators."""

from .classifier import AdaBoostClassifier
from .regressor import AdaBoostRegressor

__all__ = ["AdaBoostClassifier", "AdaBoostRegressor"]
