"""What every estimator shares: it holds one fitted value, and asks it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
lazy from sklearn.metrics import r2_score

from .._state import FORMAT_VERSION, State, check_version, migrate, require, revive
from ..data import Schema, count_rows, is_lazy, learn_table, take_rows
from ..data.targets import accuracy, encode_classes, encode_known, read_targets, weigh_classes
from ..learners.protocol import Learner, Task
from ..model.additive import GradientEnsemble
from ..model.ensemble import Ensemble
from ..model.fitted import Fitted
from ..model.members import Member
from ..ops._checks import as_weights
from ..ops._runtime import Array
from ..ops.trees.predict.forest import BadCellError
from .sklearn_trees import describe_tree, is_unfitted_tree, rebuild_tree
lazy from ..interop.dask.fit import prepare_on_cluster
lazy from ..interop.dask.pieces import header_of
lazy from ..interop.dask.predict import compute_elsewhere, map_rows

_FITTED_ATTRIBUTES = ("_fitted", "n_features_in_", "feature_names_in_", "classes_")


class Estimator(BaseEstimator):
    """Subclasses list scikit-learn's mixin after this class, so that its `score` is used."""

    _fitted: Any
    _fitted_class: ClassVar[type[Fitted]]

    def predict(self, X: Any) -> Array:
        """Predict each row's class or value.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Returns
        -------
        ndarray of shape (n_samples,)
            A tie between classes goes to the first.
        """
        return self._respond(X, "label")

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure how good the predictions are.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.
        y : array-like of shape (n_samples,)
            The true labels or values.
        sample_weight : array-like of shape (n_samples,), optional
            Each row's weight.

        Returns
        -------
        float
            A classifier's accuracy, or a regressor's R².
        """
        return measure(self, y, self.predict(X), sample_weight)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    @property
    def _model(self) -> Any:
        """The fitted value."""
        if "_fitted" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._fitted

    def _read(self, X: Any) -> Any:
        return self._model.schema.read(X, type(self).__name__)

    def _scores(self, X: Any) -> Array:
        with naming_columns(self._model):
            return self._model.scores(self._read(X))

    def _respond(self, X: Any, response: str) -> Array:
        fitted = self._model
        if is_lazy(X):
            example = fitted.respond(np.zeros((1, fitted.n_columns)), response)
            return self._lazily("_respond", example, X, response=response)
        return fitted.respond(self._scores(X), response)

    def _lazily(self, method: str, example: Array, X: Any, y: Any = None, **options: Any) -> Any:
        """A Dask array of a method's answers, which are typed like the `example`."""
        self._model.schema.check_header(header_of(X, "X"), type(self).__name__)
        return map_rows(partial(getattr(self._twin(self._model), method), **options), example, X, y)

    def _twin(self, fitted: Fitted | None = None) -> Self:
        """For other processes: the same parameters, without callbacks."""
        twin = type(self)(**self.get_params(deep=False))
        return twin._hold(fitted) if fitted else twin

    def _hold(self, fitted: Fitted) -> Self:
        """Become fitted in one step, which is why a failed fit changes nothing."""
        self.__dict__ = _unfitted_attributes(self) | fitted_attributes(fitted)
        return self

    def _starting_class_weight(self) -> Any:
        return getattr(self, "class_weight", None)

    def _restore(self, state: State, version: int) -> None:
        kind = GradientEnsemble if "quantile" in state else self._fitted_class
        require(issubclass(kind, Ensemble) == issubclass(self._fitted_class, Ensemble), "model")
        fitted = kind.from_state(migrate(state, version))
        require(is_classifier(self) == (fitted.classes is not None), "classes")
        self._hold(fitted)

    def __getstate__(self) -> State:
        fitted = self._fitted.state() if self.__sklearn_is_fitted__() else None
        attributes = _unfitted_attributes(self)
        state = {"version": FORMAT_VERSION, "attributes": attributes, "fitted": fitted}
        if is_unfitted_tree(attributes.get("estimator")):
            state["sklearn_tree"] = describe_tree(attributes.pop("estimator"))
        return state

    def __setstate__(self, state: State) -> None:
        check_version(state["version"])
        attributes = dict(state["attributes"])
        if "sklearn_tree" in state:
            attributes["estimator"] = rebuild_tree(*state["sklearn_tree"])
        elif is_unfitted_tree(attributes.get("estimator")):  # version 1 pickled the object
            attributes["estimator"] = rebuild_tree(*describe_tree(attributes["estimator"]))
        self.__dict__ |= _default_parameters(type(self)) | attributes  # some may be newer than it
        if state["fitted"] is not None:
            self._restore(state["fitted"], state["version"])

    def __copy__(self) -> Self:
        twin = revive(type(self))
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        cls = type(self)
        is_ours = cls.__module__.partition(".")[0] == "fastboost"
        return revive, (cls.__name__ if is_ours else cls,), self.__getstate__()


class WeakEstimator(Estimator):
    """An estimator that can be boosted on the compiled kernels."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a table.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Stumps and trees also take missing values, text and categories.
        y : array-like of shape (n_samples,)
            Labels, or a regressor's targets.
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 0 is left out, and weight 2 is a repeated row.

        Returns
        -------
        self
            Fitted. If the fit fails or is interrupted, it stays as it was.
        """
        learner = self._learner(draw_seed(getattr(self, "random_state", 0)))
        prepare = (
            partial(prepare_on_cluster, self._twin()._prepare) if is_lazy(X) else self._prepare
        )
        return self._hold(prepare(learner, X=X, y=y, sample_weight=sample_weight)())

    def _prepare(
        self, learner: Learner, X: Any, y: Any, sample_weight: Any
    ) -> Callable[[], Fitted]:
        """Read the input, and return the rest of the fit."""
        task = read_task(self, X, y, sample_weight, learner.accepts)
        return partial(self._fit_task, learner, task)

    def _fit_task(self, learner: Learner, task: Task) -> Fitted:
        trainer = learner.prepare(task)
        members = trainer.assemble([Member(trainer.fit_alone(), np.zeros((0, 1)), 1.0)])
        return self._fitted_class(task.schema, task.classes, task.all_classes, members)

    def _learner(self, seed: int) -> Learner:
        """Check the parameters."""
        raise NotImplementedError


def fitted_attributes(fitted: Fitted) -> dict[str, Any]:
    """The fitted value, and what scikit-learn expects to find beside it."""
    values = fitted, fitted.schema.n_features, fitted.schema.feature_names, fitted.all_classes
    pairs = zip(_FITTED_ATTRIBUTES, values, strict=True)
    return {name: value for name, value in pairs if value is not None}


def _default_parameters(cls: type) -> dict[str, Any]:
    ours = next(base for base in cls.__mro__ if base.__module__.startswith("fastboost."))
    return vars(ours())


def _unfitted_attributes(estimator: Estimator) -> dict[str, Any]:
    return {
        name: value for name, value in vars(estimator).items() if name not in _FITTED_ATTRIBUTES
    }


def measure(estimator: Estimator, y: Any, predictions: Array, sample_weight: Any) -> float:
    if is_lazy(predictions):
        return compute_elsewhere(partial(measure, estimator._twin()), y, predictions, sample_weight)
    if is_classifier(estimator):
        return accuracy(y, predictions, sample_weight)
    return r2_score(y, predictions, sample_weight=sample_weight)


def draw_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**32:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))


def read_weighted_targets(
    estimator: Estimator, y: Any, sample_weight: Any, n_rows: int, all_classes: Any = None
) -> tuple[Array, Array]:
    """The labels or values, and the rows' starting weights."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None"
        )
    y = read_targets(y, n_rows, is_classifier(estimator))
    weights = as_weights(sample_weight, "sample_weight", n_rows)
    return y, weigh_classes(y, weights, estimator._starting_class_weight(), all_classes)


def read_task(
    estimator: Estimator,
    X: Any,
    y: Any,
    sample_weight: Any,
    accepts: Any,
    schema: Schema | None = None,
) -> Task:
    """Check the input of `fit`. The columns are learned, unless there is a `schema` to keep to."""

    def weights_for(n_rows: int) -> Array:
        nonlocal y
        y, weights = read_weighted_targets(estimator, y, sample_weight, n_rows)
        return weights

    if schema is None:
        schema, X, weights = learn_table(X, accepts, weights_for)
    else:
        X = schema.read(X, type(estimator).__name__)
        weights = weights_for(count_rows(X))
    total, targets = float(weights.sum()), y
    weights, rows = weights / total, None
    if not weights.all():
        rows = np.flatnonzero(weights)
        X, targets, weights = take_rows(X, rows), y[rows], weights[rows]
    if not is_classifier(estimator):
        return Task(schema, X, targets, None, None, weights, total, "value", rows, len(y))
    classes, labels = encode_classes(targets)
    all_classes = classes if targets is y else encode_classes(y)[0]
    return Task(schema, X, labels, classes, all_classes, weights, total, "class", rows, len(y))


def read_more_rows(
    estimator: Estimator, like: Task | Fitted, X: Any, y: Any, sample_weight: Any
) -> Task:
    """Rows with a fit's columns and classes. Those of weight 0 are kept."""
    schema, classes = like.schema, like.classes
    values = schema.read(X, type(estimator).__name__)
    targets, weights = read_weighted_targets(
        estimator, y, sample_weight, count_rows(values), like.all_classes
    )
    if classes is not None:
        targets = encode_known(classes, targets, weights > 0)
    total = float(weights.sum())
    return Task(schema, values, targets, classes, classes, weights / total, total, "class")


@contextmanager
def naming_columns(fitted: Any) -> Iterator[None]:
    """Kernels find a bad cell as they read, and know its column only by number."""
    try:
        yield
    except BadCellError as error:
        kind, column = error.args
        # Of a plain type, so that an ensemble around this model does not name it again.
        raise ValueError(str(BadCellError(kind, fitted.schema.labels[column]))) from None
