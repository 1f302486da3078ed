"""What the boosted classifier and regressor share."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.base import MetaEstimatorMixin, is_classifier
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, get_tags

from ..boosting.fit import fit_ensemble
from ..boosting.run import Monitor, Recipe
from ..boosting.settings import Settings
from ..boosting.variants import Variant
from ..data import count_rows
from ..learners.protocol import Task
from ..model.ensemble import ALPHA, ERROR, NORMALIZER, Ensemble
from ..ops import _checks as checks
from ..ops._runtime import Array, read_only
from ..ops.reweighting import index_type
from .adapters import adapt
from .base import Estimator, draw_seed, measure, read_task, read_weighted_targets
from .callbacks import Callbacks, progress_bar
from .trees import RegressionTree

_DIVERGED = "boosting diverged, so only its first {} rounds are kept; lower learning_rate"
_NO_ROUNDS = "the first weak learner did no better than chance, so the model predicts the prior"

_members_of: WeakKeyDictionary[Ensemble, list[Any]] = (
    WeakKeyDictionary()
)  # built when first asked for


class AdaBoost(CallbackSupportMixin, MetaEstimatorMixin, Estimator):
    estimator: Any
    n_estimators: int
    learning_rate: float
    resample: bool | str
    n_iter_no_change: int | None
    validation_fraction: float
    warm_start: bool
    verbose: bool
    random_state: Any

    @with_callbacks
    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Boost on a table.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Stumps and trees also take missing values, text and categories.
        y : array-like of shape (n_samples,)
            Labels, or a regressor's targets.
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 0 is left out, and weight 2 is a repeated row.
        **params : dict
            Metadata for the callbacks, if scikit-learn's routing is enabled.

        Returns
        -------
        self
            Fitted. If the fit fails or is interrupted, it stays as it was.
        """
        resumes = self.warm_start and self.__sklearn_is_fitted__() and self._fitted.n_rounds > 0
        earlier = self._fitted if resumes else None
        recipe = self._recipe(earlier.seed if earlier else draw_seed(self.random_state))
        if earlier:
            _check_same_recipe(earlier, recipe)
        task = read_task(
            self, X, y, sample_weight, recipe.learner.accepts, earlier and earlier.schema
        )
        if earlier and not np.array_equal(earlier.classes, task.classes):
            raise ValueError("warm_start needs the same classes as before")
        n_rounds = self.n_estimators - (earlier.n_rounds if earlier else 0)
        callbacks = Callbacks(self, X, y, sample_weight, params, n_rounds)
        with ExitStack() as stack:
            monitors: list[Monitor] = [*callbacks.monitors]
            if self.verbose:
                monitors.append(stack.enter_context(progress_bar(type(self).__name__, n_rounds)))
            fitted = fit_ensemble(task, recipe, monitors, earlier)
        if fitted.stop_reason == "diverged":
            warnings.warn(_DIVERGED.format(fitted.n_rounds), ConvergenceWarning, stacklevel=3)
        elif not fitted.n_rounds:
            warnings.warn(_NO_ROUNDS, ConvergenceWarning, stacklevel=3)
        callbacks.finish(fitted)
        return self._hold(fitted)

    @property
    def estimator_(self) -> Any:
        """The unfitted weak learner that each round starts from."""
        own = self._model.estimator
        return self._weak_estimator() if own is None else own

    @property
    def estimators_(self) -> list[Any]:
        """Each round's learner, or its list of learners if it fits one per class."""
        if self._model not in _members_of:
            _members_of[self._fitted] = _build_members(
                self._fitted, self._variant(self._fitted.variant)
            )
        return _members_of[self._fitted]

    @property
    def estimator_weights_(self) -> Array:
        """Each round's alpha; under SAMME.R, gentle and logit, the learning rate."""
        return self._model.record(ALPHA)

    @property
    def estimator_errors_(self) -> Array:
        """Each round's weighted error."""
        return self._model.record(ERROR)

    @property
    def normalizers_(self) -> Array:
        """Each round's Z, by which the updated weights were divided."""
        return self._model.record(NORMALIZER)

    @property
    def stop_reason_(self) -> str:
        """Why boosting ended: "n_estimators", "perfect", "early_stopping" and so on."""
        return self._model.stop_reason

    @property
    def validation_losses_(self) -> Array:
        """The validation rows' log loss, or squared error, after each round tried."""
        return read_only(self._model.validation_losses)

    @property
    def feature_importances_(self) -> Array:
        """The learners' importances, averaged by their weights; all zero if nothing was split."""
        return self._model.importances()

    def truncated(self, n_rounds: int) -> Self:
        """Cut the model short.

        Parameters
        ----------
        n_rounds : int
            How many rounds to keep, from 1 to `len(model)`.

        Returns
        -------
        estimator
            A copy with only the first rounds, which answers as that stage does.
        """
        if checks.as_count(n_rounds, "n_rounds", 1) > len(self):
            raise ValueError(f"n_rounds is {n_rounds}, but only {len(self)} were kept")
        losses = self._fitted.validation_losses[:n_rounds]
        first = replace(self._fitted.rounds(0, n_rounds), validation_losses=losses)
        return copy.copy(self)._hold(first)

    def staged_predict(self, X: Any) -> Iterator[Array]:
        """Give `predict` after each round.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.

        Yields
        ------
        ndarray of shape (n_samples,)
            What the model would answer if it ended with that round.
        """
        return self._model.staged_responses(self._read(X), "label")

    def staged_score(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[float]:
        """Give `score` after each round.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.
        y : array-like of shape (n_samples,)
            The true labels or values.
        sample_weight : array-like of shape (n_samples,), optional
            Each row's weight.

        Yields
        ------
        float
            Accuracy, or R².
        """
        return (measure(self, y, stage, sample_weight) for stage in self.staged_predict(X))

    def staged_sample_weights(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[Array]:
        """Give the weights that each round's votes leave on some rows.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.
        y : array-like of shape (n_samples,)
            The true labels or values.
        sample_weight : array-like of shape (n_samples,), optional
            The starting weights.

        Yields
        ------
        ndarray of shape (n_samples,)
            They sum to 1.
        """
        fitted, values = self._model, self._read(X)
        targets, weights = read_weighted_targets(self, y, sample_weight, count_rows(values))
        if fitted.classes is not None:
            targets = encode_known(fitted.classes, targets, weights > 0)
        shares, classes = weights / weights.sum(), fitted.classes
        task = Task(fitted.schema, values, targets, classes, classes, shares, 1.0, "class")
        return self._variant(fitted.variant)._booster(task, 1.0).replay(fitted)

    def __len__(self) -> int:
        return self._model.n_rounds

    def __bool__(self) -> bool:
        return True  # or `if model:` would ask for the length of one that is not fitted

    def __getitem__(self, index: int | slice) -> Any:
        return self.estimators_[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.estimators_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is None or hasattr(self.estimator, "__sklearn_tags__"):
            accepted = get_tags(self._weak_estimator()).input_tags
            tags.input_tags.allow_nan, tags.input_tags.sparse = accepted.allow_nan, accepted.sparse
        return tags

    def _make_recipe(self, seed: int, algorithm: Any, **settings: Any) -> Recipe:
        variant, kind = (
            self._variant(algorithm),
            "classifier" if is_classifier(self) else "regressor",
        )
        learner, own = adapt(self._weak_estimator(), kind, seed)
        if need := variant._unmet_need(learner):
            raise ValueError(f"algorithm={algorithm!r} needs {need}, not {self.estimator!r}")
        shared = (
            self.n_estimators,
            self.learning_rate,
            self.resample,
            self.n_iter_no_change,
            self.validation_fraction,
        )
        return Recipe(
            learner, variant, Settings(seed, *shared, **settings), own, copy.deepcopy(algorithm)
        )

    # What the classifier and the regressor each define

    def _recipe(self, seed: int) -> Recipe:
        raise NotImplementedError

    def _weak_estimator(self) -> Any:
        raise NotImplementedError

    def _variant(self, algorithm: Any) -> Variant:
        raise NotImplementedError


def encode_known(classes: Array, y: Array, matters: Any = True) -> Array:
    """Each label's index among `classes`, which it must be one of if its row matters."""
    is_known = np.isin(y, classes)
    if (is_unknown := ~is_known & matters).any():
        raise ValueError(f"y contains the label {y[is_unknown].tolist()[0]!r}, which fit never saw")
    labels = np.zeros(len(y), index_type(len(classes)))
    labels[is_known] = np.searchsorted(classes, y[is_known])
    return labels


def _check_same_recipe(earlier: Ensemble, recipe: Recipe) -> None:
    was, now = earlier.variant, recipe.algorithm
    is_same_variant = was == now if isinstance(was, str) else type(was) is type(now)
    if not is_same_variant or type(earlier.estimator) is not type(recipe.estimator):
        raise ValueError("warm_start needs the same variant and kind of learner as before")
    if recipe.settings.n_estimators < earlier.n_rounds:
        raise ValueError(
            f"n_estimators={recipe.settings.n_estimators} is below the {earlier.n_rounds} rounds "
            "that warm_start builds on"
        )


def _build_members(fitted: Ensemble, variant: Variant) -> list[Any]:
    """Each member as a fitted estimator of its own."""
    template, stride = fitted.estimator, fitted.members_per_round
    if template is None:
        return list(fitted.members.estimators)
    classes, all_classes = fitted.classes, fitted.all_classes
    if variant._fits_values and classes is not None:
        template = RegressionTree(
            **{name: getattr(template, name) for name in RegressionTree().get_params()}
        )
        classes = all_classes = None
    elif stride > 1:
        classes = all_classes = np.array([False, True])
    parts = (fitted.members.part(i, i + 1) for i in range(len(fitted.members)))
    members = [
        copy.copy(template)._hold(template._fitted_class(fitted.schema, classes, all_classes, part))
        for part in parts
    ]
    return (
        members
        if stride == 1
        else [members[i : i + stride] for i in range(0, len(members), stride)]
    )
