"""Predictions over a grid, from the structure of the grid and of the model.

predict      `predict_grid`: choose a source, and fill the grid from it in tiles
request      what is asked: the model, the axes, and the row that fixes the other features
sources      asking any model point by point, and what the quicker sources share
own          fastboost's models
scikit       scikit-learn's trees, forests, boosters, SVMs and linear classifiers
pipelines    transformers that only change the axes
"""

from .predict import predict_grid

__all__ = ["predict_grid"]
