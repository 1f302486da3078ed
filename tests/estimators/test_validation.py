import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_diabetes
from sklearn.metrics import get_scorer, log_loss, mean_pinball_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastboost import AdaBoostClassifier, AdaBoostRegressor, DecisionTree

from ..strategies import noisy_classes


@pytest.fixture
def rows():
    X, y = noisy_classes(2)
    X, X_val, y, y_val = train_test_split(X, np.array(["no", "yes"])[y], random_state=0)
    return (X, y), {"X_val": X_val, "y_val": y_val}


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss", "balanced_accuracy"])
def test_it_keeps_the_rounds_with_the_best_score(rows, rng, scoring):
    (training, given), weights = rows, rng.integers(3, size=100)
    given["sample_weight_val"] = weights
    full = AdaBoostClassifier(DecisionTree(2), n_estimators=40, scoring=scoring)
    stopped = clone(full).set_params(n_iter_no_change=5).fit(*training, **given)
    full.fit(*training, **given)
    scores = [
        get_scorer(scoring)(
            full.truncated(n), given["X_val"], given["y_val"], sample_weight=weights
        )
        for n in range(1, 41)
    ]
    np.testing.assert_allclose(-full.validation_losses_, scores)
    assert stopped.stop_reason_ == "early_stopping"
    assert len(stopped) == 1 + np.argmax(np.round(scores[: len(stopped) + 5], 10))


def test_validation_rows_set_the_temperature_and_nothing_else(rows):
    (X, y), given = rows
    plain = AdaBoostClassifier(DecisionTree(4), calibrate=False).fit(X, y)
    model = clone(plain).fit(X, y, **given)
    np.testing.assert_array_equal(model.decision_function(X), plain.decision_function(X))
    ours, theirs = (
        log_loss(given["y_val"], m.predict_proba(given["X_val"])) for m in (model, plain)
    )
    assert ours < 0.8 * theirs


def test_a_quantile_stops_on_its_own_loss():
    X, X_val, y, y_val = train_test_split(*load_diabetes(return_X_y=True), random_state=0)
    model = AdaBoostRegressor(algorithm="quantile", quantile=0.8, n_iter_no_change=3)
    model.fit(X, y, X_val=X_val, y_val=y_val)
    loss = mean_pinball_loss(y_val, model.predict(X_val), alpha=0.8)
    assert loss == pytest.approx(model.validation_losses_.min())


def test_a_callable_scores_held_out_rows_of_a_frame_with_text(rows):
    (X, y), _ = rows
    frame = pd.DataFrame({"x": X[:, 0], "c": np.where(X[:, 1] > 0, "up", "down")})
    by_name = AdaBoostClassifier(n_iter_no_change=5, scoring="accuracy", random_state=0)
    own = clone(by_name).set_params(scoring=lambda model, X, y: np.mean(model.predict(X) == y))
    np.testing.assert_array_equal(*(m.fit(frame, y).validation_losses_ for m in (own, by_name)))


def test_a_pipeline_transforms_the_validation_rows(rows):
    (X, y), given = rows
    model = AdaBoostClassifier(n_iter_no_change=5)
    expected = clone(model).fit(X, y, **given).validation_losses_
    with config_context(enable_metadata_routing=True):
        steps = StandardScaler(), model.set_fit_request(X_val=True, y_val=True)
        make_pipeline(*steps, transform_input=["X_val"]).fit(X, y, **given)
    np.testing.assert_allclose(model.validation_losses_, expected)


def test_a_warm_start_judges_the_earlier_rounds_too(rows):
    training, given = rows
    model = AdaBoostClassifier(n_estimators=10, scoring="roc_auc", warm_start=True)
    expected = clone(model).fit(*training, **given).validation_losses_
    model.set_params(n_estimators=4).fit(*training).set_params(n_estimators=10)
    np.testing.assert_allclose(model.fit(*training, **given).validation_losses_, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_val": None}, "X_val without y_val"),
        ({"X_val": None}, "y_val without X_val"),
        ({"X_val": np.zeros((100, 2))}, "X_val.*2 features"),
        ({"y_val": ["no"] * 9}, "y_val.*100 and 9"),
        ({"y_val": ["maybe"] * 100}, "y_val.*'maybe'"),
        ({"y_val": [0, 1] * 50}, "y_val.*never saw"),
        ({"sample_weight_val": [1, 2]}, "sample_weight_val.*one per row"),
        ({"X_val": np.full((100, 6), np.inf)}, "X_val.*infinity in column 0"),
        (
            {"X_val": sparse.eye_array(100, 6, k=2).tocsr() * np.inf},
            "X_val.*infinity in column 2",
        ),
    ],
)
def test_mismatched_rows_are_named(rows, change, message):
    with pytest.raises(ValueError, match=message):
        AdaBoostClassifier().fit(*rows[0], **rows[1] | change)


def test_class_weight_may_name_a_class_that_some_rows_lack():
    X, y = noisy_classes(3)
    common, weights = y < 2, np.where(y == 2, 5, 1)
    given = {"X_val": X[common], "y_val": y[common]}
    np.testing.assert_allclose(
        AdaBoostClassifier(class_weight={2: 5}).fit(X, y, **given).validation_losses_,
        AdaBoostClassifier().fit(X, y, weights, **given).validation_losses_,
    )
    np.testing.assert_allclose(
        DecisionTree(class_weight={2: 5}).fit(X, y, common).predict_proba(X),
        DecisionTree().fit(X, y, common).predict_proba(X),
    )


@pytest.mark.parametrize("is_given", [False, True])
def test_a_callable_sees_the_rows_as_they_were_passed(rng, is_given):
    codes, weights = rng.choice([5, 15, 25], 200), rng.integers(2, size=200)
    frame, y = pd.DataFrame({"c": pd.Categorical(codes), "id": np.arange(200.0)}), codes == 15

    def scoring(model, X, y):
        assert weights[X["id"].astype(int)].all()
        return model.score(X.copy(), y)

    given = {"X_val": frame, "y_val": y, "sample_weight_val": weights} if is_given else {}
    model = AdaBoostClassifier(scoring=scoring, n_iter_no_change=2).fit(frame, y, weights, **given)
    assert model.validation_losses_.tolist() == [-1]


def test_a_scorer_without_weights_serves_a_weighted_fit(rows):
    training, given = rows
    model = AdaBoostClassifier(class_weight={"yes": 3}, scoring=lambda m, X, y: m.score(X, y))
    accuracy = model.fit(*training, **given).score(given["X_val"], given["y_val"])
    assert model.validation_losses_[-1] == -accuracy
