import numpy as np
import pytest
from sklearn.metrics import accuracy_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    RegressionTree,
    SmoothSVC,
)


def _expected_failures(estimator):
    if isinstance(estimator, Perceptron):
        return {"check_sample_weight_equivalence_on_dense_data": "one double step is not two steps"}
    if getattr(estimator, "kernel", None) == "precomputed":
        return {"check_estimators_nan_inf": "its table is too narrow, which is reported first"}
    if isinstance(estimator, AdaBoostRegressor) and estimator.resample:
        checks = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
        return dict.fromkeys(checks, "random draws agree only in distribution")
    return {}


@pytest.mark.filterwarnings("ignore:the first weak learner")
@parametrize_with_checks(
    [
        *(cls() for cls in (DecisionStump, DecisionTree, RegressionTree, Perceptron, SmoothSVC)),
        SmoothSVC(kernel="linear"),
        SmoothSVC(penalty="norm", probability=True),
        SmoothSVC(kernel="precomputed"),
        AdaBoostRegressor(),
        AdaBoostRegressor(resample=False),
        *(AdaBoostClassifier(algorithm=name) for name in ("SAMME", "SAMME.R", "gentle", "logit")),
    ],
    expected_failed_checks=_expected_failures,
)
@pytest.mark.slow
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", [DecisionTree(2), Perceptron(random_state=0)], ids=repr)
@pytest.mark.parametrize("kind", [int, bool, float, str])
def test_score_is_scikit_learns_accuracy(rng, moons, model, kind):
    X, y, weights = moons[0], moons[1].astype(kind), rng.random(400)
    expected = accuracy_score(y, model.fit(X, y).predict(X), sample_weight=weights)
    assert model.score(X, y.astype(object), weights) == pytest.approx(expected, rel=1e-12)
    with pytest.raises(ValueError, match="another type"):
        model.score(X, moons[1].astype(int if kind is str else str))


@pytest.mark.filterwarnings("error")
def test_score_takes_a_column_and_signed_weights(moons):
    model, weights = DecisionTree().fit(*moons), np.linspace(-1, 3, 400)
    expected = accuracy_score(moons[1], model.predict(moons[0]), sample_weight=weights)
    assert model.score(moons[0], moons[1][:, None], weights) == pytest.approx(expected)


@pytest.mark.parametrize("convert", [np.asarray, np.float64, list])
def test_a_class_for_every_row_is_warned_of(moons, convert):
    with pytest.warns(UserWarning, match="unique classes"):
        DecisionTree().fit(moons[0], convert(np.arange(400)))
