"""What the boosted classifier and regressor share."""

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, is_classifier
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, get_tags

from ..boosting.fit import fit_ensemble
from ..boosting.run import Monitor, Recipe
from ..boosting.settings import Settings
from ..boosting.variants import Variant
from ..data import is_lazy
from ..learners.protocol import Learner
from ..model.ensemble import ALPHA, ERROR, NORMALIZER, Ensemble
from ..model.explanations import Explanation, explain
from ..model.rules import rules
from ..ops import _checks as checks
from ..ops._runtime import Array, read_only
from .adapters import adapt
from .base import Estimator, draw_seed, measure, naming_columns, read_more_rows, read_task
from .callbacks import Callbacks, progress_bar
from .members import check_stored_members, members_of
from .validation import Given, set_aside
from .warm_start import continuing_recipe
lazy from ..interop.dask.fit import prepare_on_cluster

_SETTINGS = (
    *("n_estimators", "learning_rate", "resample", "subsample", "l2_regularization"),
    *("n_iter_no_change", "validation_fraction"),
)
_DIVERGED = "boosting diverged, so only its first {} rounds are kept; lower learning_rate"
_NO_ROUNDS = "the first weak learner did no better than chance, so the model predicts the prior"


class AdaBoost(CallbackSupportMixin, MetaEstimatorMixin, Estimator):
    estimator: Any
    n_estimators: int
    learning_rate: float
    resample: bool | str
    n_iter_no_change: int | None
    validation_fraction: float
    subsample: float
    l2_regularization: float
    warm_start: bool
    verbose: bool
    random_state: Any

    @with_callbacks
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        **params: Any,
    ) -> Self:
        """Boost on a table.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            Stumps and trees also take missing values, text and categories.
        y : array-like of shape (n_samples,)
            Labels, or a regressor's targets.
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 0 is left out, and weight 2 is a repeated row.
        X_val, y_val, sample_weight_val : optional
            The same for validation rows, which are not trained on. They set a classifier's
            temperature, fill `validation_losses_` and, with `n_iter_no_change`, stop the fit.
        **params : dict
            Metadata for the callbacks, if scikit-learn's routing is enabled.

        Returns
        -------
        self
            Fitted. If the fit fails or is interrupted, it stays as it was.
        """
        earlier = self._earlier()
        recipe = self._recipe(earlier.seed if earlier else draw_seed(self.random_state))
        if earlier:
            recipe = continuing_recipe(earlier, recipe, self._weak_estimator())
        given = _without_none(X_val=X_val, y_val=y_val, sample_weight_val=sample_weight_val)
        prepare: Callable[..., Any] = partial(self._prepare, recipe)
        if is_lazy(X):
            prepare = partial(prepare_on_cluster, partial(self._twin(earlier)._prepare, recipe))
        boost = prepare(recipe.learner, X=X, y=y, sample_weight=sample_weight, **given)
        n_rounds = self.n_estimators - (earlier.n_rounds if earlier else 0)
        named = given | _without_none(sample_weight=sample_weight)
        callbacks = Callbacks(self, X, y, named, params, n_rounds)
        with ExitStack() as stack:
            monitors: list[Monitor] = [*callbacks.monitors]
            if self.verbose:
                monitors.append(stack.enter_context(progress_bar(type(self).__name__, n_rounds)))
            fitted = boost(monitors)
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
    def compiled_(self) -> bool:
        """Whether the rounds ran on fastboost's kernels, and not in the learner's own `fit`."""
        return self._model.estimator is not None

    @property
    def estimators_(self) -> list[Any]:
        """Each round's learner, or its list of learners if it fits one per class."""
        return members_of(self._model, self._variant(self._fitted.variant))

    @property
    def estimator_weights_(self) -> Array:
        """Each round's alpha; under all but SAMME and R2, the learning rate."""
        return self._model.record(ALPHA)

    @property
    def estimator_errors_(self) -> Array:
        """Each round's weighted error; under least squares and quantile, the loss after it."""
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
        """The validation rows' loss, or their negated score, after each round tried."""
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
        return self._respond_in_stages(X, "label")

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
        fitted = self._model
        task = read_more_rows(self, fitted, X, y, sample_weight)
        booster = self._variant(fitted.variant)._booster(task, 1.0, 0.0)
        return _named_stages(fitted, booster.replay(fitted))

    def explain(self, X: Any, background: Any) -> Explanation:
        """For a sum of trees, give each feature's exact SHAP value.

        Parameters
        ----------
        X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
            With the columns that `fit` had.
        background : array-like, data frame or sparse matrix
            The rows to compare with, such as the training rows or a sample of them.

        Returns
        -------
        Explanation
            Its `values` and `base_values` add up to `decision_function`, or else to `predict`.
        """
        return explain(self._model, X, background, type(self).__name__)

    def rules(self) -> str:
        """For a sum of trees, write out every round's tests and votes.

        Returns
        -------
        str
            A line per stump, or nested if and else per tree, after any starting votes.
        """
        return rules(self._model)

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
            tags.input_tags.pairwise = accepted.pairwise
        return tags

    def _restore(self, state: dict[str, Any], version: int) -> None:
        super()._restore(state, version)
        check_stored_members(self._fitted, self._variant(self._fitted.variant))

    def _earlier(self) -> Ensemble | None:
        """The rounds that a warm start builds on."""
        resumes = self.warm_start and self.__sklearn_is_fitted__() and self._fitted.n_rounds > 0
        return self._fitted if resumes else None

    def _prepare(
        self, recipe: Recipe, learner: Learner, X: Any, y: Any, sample_weight: Any, **given: Any
    ) -> Callable[..., Ensemble]:
        """Read the input, and return the rest of the fit, which takes the monitors."""
        recipe, earlier = recipe._replace(learner=learner), self._earlier()
        schema = earlier.schema if earlier else None
        task = read_task(self, X, y, sample_weight, learner.accepts, schema)
        if earlier and not np.array_equal(earlier.classes, task.classes):
            raise ValueError("warm_start needs the same classes as before")
        task, validation = set_aside(self, task, recipe.settings, Given(X, y, sample_weight), given)
        return partial(fit_ensemble, task, recipe, validation, earlier=earlier)

    def _respond_in_stages(self, X: Any, response: str) -> Iterator[Array]:
        if is_lazy(X):
            return (self.truncated(n + 1)._respond(X, response) for n in range(len(self)))
        return _named_stages(self._model, self._model.staged_responses(self._read(X), response))

    def _make_recipe(self, seed: int, algorithm: Any, **settings: Any) -> Recipe:
        variant = self._variant(algorithm)
        kind = "classifier" if is_classifier(self) else "regressor"
        learner, own = adapt(self._weak_estimator(), kind, seed)
        if need := variant._unmet_need(learner):
            raise ValueError(f"algorithm={algorithm!r} needs {need}, not {self.estimator!r}")
        checked = Settings(seed, **{name: getattr(self, name) for name in _SETTINGS}, **settings)
        if checked.l2_regularization and not (variant._has_leaf_values() and learner.votes_by_leaf):
            raise ValueError(
                "l2_regularization shrinks the values of leaves, so it needs stumps or trees, "
                "and an algorithm other than SAMME and R2"
            )
        return Recipe(learner, variant, checked, own, copy.deepcopy(algorithm))

    # What the classifier and the regressor each define

    def _recipe(self, seed: int) -> Recipe:
        raise NotImplementedError

    def _weak_estimator(self) -> Any:
        raise NotImplementedError

    def _variant(self, algorithm: Any) -> Variant:
        raise NotImplementedError


def _named_stages(fitted: Ensemble, stages: Iterator[Array]) -> Iterator[Array]:
    with naming_columns(fitted):
        yield from stages


def _without_none(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
