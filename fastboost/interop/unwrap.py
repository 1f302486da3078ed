"""Finding the model inside a pipeline or a search, and what a fastboost model has learned."""

from typing import Any

from ..data import Schema


class NotConvertibleError(ValueError):
    """Another library's model has something that fastboost's have no place for."""


def sklearn_name(model: Any) -> str:
    """The name of one of scikit-learn's very classes. A subclass may do anything, so has none."""
    return type(model).__name__ if type(model).__module__.startswith("sklearn.") else ""


def own_fit(model: Any) -> Any:
    """The fitted value, or None unless both the model and its learner are fastboost's."""
    fitted = getattr(model, "_fitted", None)
    schema = getattr(fitted, "schema", None)  # another library may use the name too
    return fitted if isinstance(schema, Schema) and schema.accepts != "raw" else None


def split_pipeline(model: Any) -> tuple[list[Any], Any]:
    """The transformers that a row passes through, and the estimator that then takes it."""
    name = sklearn_name(model)
    if name == "Pipeline":
        parts = [split_pipeline(step) for _, step in model.steps]
        *steps, last = (step for inner, final in parts for step in (*inner, final))
        return [step for step in steps if step not in (None, "passthrough")], last
    if name == "FrozenEstimator":
        return split_pipeline(model.estimator)
    if name.endswith("SearchCV") and hasattr(model, "best_estimator_"):
        return split_pipeline(model.best_estimator_)
    return [], model
