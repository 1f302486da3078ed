"""What every fastboost estimator shares: reading its input, answering, and being pickled."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import validate_data

from .._sklearn_trees import describe_tree, is_unfitted_tree, rebuild_tree
from .._state import FORMAT_VERSION, State, check_version, require, revive
from ..data.tables import Categories, Table, read_table, require_finite_numbers, take_rows
from ..data.targets import accuracy, encode_classes, read_targets, weigh_classes
from ..ops._checks import as_weights
from ..ops._runtime import Array
from .protocol import Committee, Member, Surface, Task, Trainer, score_columns


class Training(NamedTuple):
    """The rows of positive weight."""

    table: Table
    targets: Array
    weights: Array  # they sum to 1
    total_weight: float

    def task(self, classes: Array | None, seed: int) -> Task:
        return Task(
            "value" if classes is None else "class",
            self.targets,
            classes,
            self.weights,
            self.total_weight,
            seed,
        )

    def take(self, rows: Array) -> Training:
        weights = self.weights[rows]
        return Training(
            self.table._replace(values=take_rows(self.table.values, rows)),
            self.targets[rows],
            weights / weights.sum(),
            self.total_weight * weights.sum(),
        )


class Model(BaseEstimator):
    """A fitted model is a committee, whose scores [row, column] answer every question."""

    _committee: Any
    _categories: Categories
    classes_: Array
    n_features_in_: int

    def __sklearn_is_fitted__(self) -> bool:
        return "_committee" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = self._takes_any_table()
        return tags

    # Input

    def _takes_any_table(self) -> bool:
        """Whether missing values, categories and sparse matrices are welcome."""
        return False

    def _convert(self, X: Any, categories: Categories | None) -> Table:
        table = read_table(X, categories, accept_sparse=self._takes_any_table())
        if not self._takes_any_table():
            require_finite_numbers(table, "a perceptron or smooth SVM")
        return table

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")

    def _read(self, X: Any) -> Any:
        """The values of a table to predict for."""
        self._check_fitted()
        if hasattr(X, "columns"):  # a wrong name explains more than a wrong value would
            validate_data(self, X, reset=False, skip_check_array=True)
        values = self._convert(X, self._categories).values
        is_unnamed = not hasattr(X, "columns")
        if is_unnamed and (
            values.shape[1] != self.n_features_in_ or hasattr(self, "feature_names_in_")
        ):
            validate_data(self, values, reset=False, skip_check_array=True)
        return values

    def _read_training(
        self, X: Any, y: Any, sample_weight: Any, class_weight: Any = None, reset: bool = True
    ) -> Training:
        """Check the input of `fit`, and set the attributes that describe it."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        table = self._convert(X, None if reset else self._categories)
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif reset:  # scikit-learn's search for names would be a tenth of a small fit
            self.n_features_in_ = len(table.names)
            self.__dict__.pop("feature_names_in_", None)
        else:
            validate_data(self, table.values, reset=False, skip_check_array=True)
        are_classes = is_classifier(self)
        self._categories = table.categories
        y = read_targets(y, table.values.shape[0], are_classes)
        weights = as_weights(sample_weight, "sample_weight", len(y))
        weights = weigh_classes(y, weights, class_weight)
        total = float(weights.sum())
        weights = weights / total
        if not weights.all():
            rows = np.flatnonzero(weights)
            table, y = table._replace(values=take_rows(table.values, rows)), y[rows]
            weights = weights[rows]
        if are_classes:
            self.classes_, y = encode_classes(y)
        return Training(table, y, weights, total)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Put every attribute back if fitting fails or is interrupted."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__.clear()
            self.__dict__.update(before)
            raise

    def _draw_seed(self) -> int:
        source = getattr(self, "random_state", 0)
        if isinstance(source, np.random.Generator):
            return int(source.integers(2**31))
        if isinstance(source, int | np.integer) and 0 <= source < 2**32:
            return int(source)
        return int(check_random_state(source).randint(2**31))

    # Output

    @property
    def _n_columns(self) -> int:
        return score_columns(len(getattr(self, "classes_", ())))

    def _scores(self, X: Any) -> Array:
        raise NotImplementedError

    def _respond(self, scores: Array, response: str) -> Array:
        """Turn scores into "class" indices, "decision" values, "proba" or a "value"."""
        if scores.shape[1] == 1:
            return (scores[:, 0] > 0).view(np.uint8) if response == "class" else scores[:, 0]
        return scores.argmax(axis=1) if response == "class" else scores

    def _surface(self, at: Array, features: tuple[int, int], xs: Array) -> Surface | None:
        return None

    # Storage

    def _fitted_state(self) -> State:
        return {
            "n_features": self.n_features_in_,
            "feature_names": getattr(self, "feature_names_in_", None),
            "categories": [[column, known] for column, known in self._categories.items()],
            "classes": getattr(self, "classes_", None),
            "committee": {"kind": self._committee.kind, **self._committee.state()},
        }

    def _restore(self, state: State) -> None:
        """Set the attributes that describe the input. Subclasses go on to the committee."""
        n_features, names, classes = state["n_features"], state["feature_names"], state["classes"]
        require(type(n_features) is int and n_features > 0, "n_features")
        self.n_features_in_, self._categories = n_features, dict(state["categories"])
        require(all(0 <= column < n_features for column in self._categories), "categories")
        if names is not None:
            require(np.shape(names) == (n_features,), "feature_names")
            self.feature_names_in_ = names
        if is_classifier(self):
            require(
                isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes), "classes"
            )
            self.classes_ = classes

    _FITTED: ClassVar = {
        "_committee",
        "_categories",
        "classes_",
        "n_features_in_",
        "feature_names_in_",
    }

    def __getstate__(self) -> State:
        fitted = self._fitted_state() if self.__sklearn_is_fitted__() else None
        attributes = {name: value for name, value in vars(self).items() if name not in self._FITTED}
        state = {"version": FORMAT_VERSION, "attributes": attributes, "fitted": fitted}
        if is_unfitted_tree(attributes.get("estimator")):
            state["sklearn_tree"] = describe_tree(attributes.pop("estimator"))
        return state

    def __setstate__(self, state: State) -> None:
        check_version(state["version"])
        self.__dict__.update(state["attributes"])
        if "sklearn_tree" in state:
            self.estimator = rebuild_tree(*state["sklearn_tree"])
        elif is_unfitted_tree(getattr(self, "estimator", None)):  # version 1 pickled the object
            self.estimator = rebuild_tree(*describe_tree(self.estimator))
        if state["fitted"] is not None:
            self._restore(state["fitted"])

    def __copy__(self) -> Self:
        twin = revive(type(self))
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        cls = type(self)
        is_ours = cls.__module__.partition(".")[0] == "fastboost"
        return revive, (cls.__name__ if is_ours else cls,), self.__getstate__()


class Learner(Model):
    """An estimator that can be boosted. On its own it is a committee of one."""

    _committee_kind: ClassVar[str]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a table. A row of weight 0 is left out, and weight 2 is a repeated row."""
        with self._all_or_nothing():
            training = self._read_training(X, y, sample_weight)
            task = training.task(getattr(self, "classes_", None), self._draw_seed())
            trainer = self._prepare(training.table, task)
            self._adopt(trainer.assemble([Member(trainer.fit_alone(), np.zeros((0, 1)), 1.0)]))
        return self

    def _prepare(self, table: Table, task: Task) -> Trainer:
        raise NotImplementedError

    def _adopt(self, committee: Committee) -> None:
        """Become the only member of a committee."""
        self._committee = committee

    def _as_member(self, ensemble: Model, committee: Committee, classes: Array | None) -> Learner:
        """A fitted copy of this learner that stands for one member of an ensemble."""
        member = copy.copy(self)
        for name in ("_categories", "n_features_in_", "feature_names_in_"):
            if name in vars(ensemble):
                setattr(member, name, getattr(ensemble, name))
        if classes is not None:
            member.classes_ = classes
        member._adopt(committee)
        return member


class Classifier(ClassifierMixin, Model):
    def predict(self, X: Any) -> Array:
        """The class of each row; a tie goes to the first."""
        indices = self._respond(self._scores(self._read(X)), "class")
        return self.classes_.take(indices)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, or of their weight, that `predict` gets right."""
        return accuracy(y, self.predict(X), sample_weight)


def find_feature(model: Any, feature: Any) -> int:
    """The index of a fitted model's feature, given by index or name."""
    names, count = list(getattr(model, "feature_names_in_", ())), model.n_features_in_
    if isinstance(feature, int | np.integer) and -count <= feature < count:
        return int(feature) % count
    if isinstance(feature, str) and feature in names:
        return names.index(feature)
    raise ValueError(f"{feature!r} is not one of the model's {count} features")
