"""Finding the model inside a pipeline or a search, and what a fastboost model has learned."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
lazy from sklearn.model_selection import GridSearchCV, RandomizedSearchCV

from ..data import Schema


def own_fit(model: Any) -> Any:
    """What a model has learned, if it and its learner are fastboost's.

    Parameters
    ----------
    model : estimator
        Any fitted estimator.

    Returns
    -------
    object or None
        The fitted value, or None if the model must be asked through its public methods.
    """
    fitted = getattr(model, "_fitted", None)
    schema = getattr(fitted, "schema", None)  # another library may use the name too
    return fitted if isinstance(schema, Schema) and schema.accepts != "raw" else None


def split_pipeline(model: Any) -> tuple[list[Any], Any]:
    """The transformers that a row passes through, and the estimator that then takes it.

    A subclass may do anything, so only scikit-learn's very classes are opened.
    """
    if type(model) is Pipeline:
        parts = [split_pipeline(step) for _, step in model.steps]
        *steps, last = (step for inner, final in parts for step in (*inner, final))
        return [step for step in steps if step not in (None, "passthrough")], last
    if type(model) is FrozenEstimator:
        return split_pipeline(model.estimator)
    if hasattr(model, "best_estimator_") and type(model) in (GridSearchCV, RandomizedSearchCV):
        return split_pipeline(model.best_estimator_)
    return [], model
