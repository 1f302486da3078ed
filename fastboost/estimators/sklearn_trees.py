"""scikit-learn's trees as stored parameters: a class name, and the settings that are not default.

Its other releases have other parameters, and cannot use a tree that this one has pickled.
"""

import warnings
from typing import Any

import numpy as np
lazy from sklearn import tree

NAMES = ("DecisionTreeClassifier", "DecisionTreeRegressor")


def is_unfitted_tree(value: Any) -> bool:
    name = type(value).__name__
    return name in NAMES and type(value) is getattr(tree, name) and not hasattr(value, "tree_")


def changed_settings(estimator: Any) -> dict[str, Any]:
    """Those that are not default. A tree from another release may lack some attributes."""
    defaults = vars(type(estimator)())
    settings = {name: getattr(estimator, name, default) for name, default in defaults.items()}
    return {
        name: value for name, value in settings.items() if np.ndim(value) or value != defaults[name]
    }


def describe_tree(estimator: Any) -> list[Any]:
    return [type(estimator).__name__, changed_settings(estimator)]


def rebuild_tree(name: str, settings: dict[str, Any]) -> Any:
    estimator = getattr(tree, name)()
    known = estimator.get_params()
    if lost := [key for key, value in settings.items() if key not in known and value is not None]:
        warnings.warn(
            f"this scikit-learn's {name} has no {lost[0]}, so a refit will go without it; "
            "the stored model's answers do not change",
            stacklevel=2,
        )
    return estimator.set_params(**{key: value for key, value in settings.items() if key in known})
