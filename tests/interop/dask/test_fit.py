"""A fit on a cluster gives the model that one machine gives."""

import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.callback import ScoringMonitor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.tree import DecisionTreeClassifier

from fastboost import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    DecisionStump,
    DecisionTree,
    Perceptron,
    RegressionTree,
    SmoothSVC,
    Variant,
)
from fastboost.interop.dask import shard

from ...estimators.test_callbacks import StopAt
from .cluster import assert_same_model, eventually, is_idle, lazy, mixed, numbers

pytestmark = pytest.mark.usefixtures("client")


def boosted(estimator=None, **options):
    return AdaBoostClassifier(estimator, **{"n_estimators": 5, "random_state": 0} | options)


def regressor(estimator=None, **options):
    return AdaBoostRegressor(estimator, **{"n_estimators": 5, "random_state": 0} | options)


def check(model, X, y, **more):
    expected = clone(model).fit(X, y, **more)
    ours = clone(model).fit(lazy(X), lazy(y), **{name: lazy(each) for name, each in more.items()})
    assert_same_model(ours, expected)
    return ours


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("algorithm", ["SAMME", "SAMME.R", "gentle", "logit"])
def test_every_variant(algorithm, n_classes):
    learner = DecisionTree(2) if n_classes == 2 else DecisionStump()
    check(boosted(learner, algorithm=algorithm), *numbers(n_classes=n_classes))


@pytest.mark.parametrize(
    "model",
    [
        DecisionStump(),
        DecisionTree(None),
        DecisionTree(4, min_samples_leaf=9, min_samples_split=40, min_impurity_decrease=0.002),
        DecisionTree(None, max_leaf_nodes=9, class_weight="balanced"),
        DecisionTree(6, max_features=1, random_state=3),
        DecisionTree(4, monotonic_cst=[0, 1, 0, -1, 0, 1, 1]),
        RegressionTree(6),
        boosted(DecisionTreeClassifier(max_depth=2, max_features=3)),
        boosted(subsample=0.5),
        boosted(resample=True),
        boosted(resample="balanced", class_weight={0: 2, 1: 1}),
        boosted(target_error=0.3, n_estimators=30),
        boosted(learning_rate=3.0, algorithm="SAMME.R", n_estimators=20),
        boosted(n_iter_no_change=1, n_estimators=20),
        boosted(n_iter_no_change=2, scoring="roc_auc"),
        boosted(n_iter_no_change=2, scoring=make_scorer(f1_score)),
        regressor(),
        regressor(n_iter_no_change=2, resample=False),
        regressor(algorithm="least_squares", l2_regularization=2.0),
        regressor(algorithm="quantile", quantile=0.8),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore:boosting diverged")
def test_every_setting(model):
    check(model, *numbers(n_classes=2 if is_classifier(model) else None))


def test_a_variant_of_ones_own():
    class Mada(Variant):
        def weights(self, margins):
            return np.exp(-np.maximum(margins, 0))

    X, y = numbers()
    ours, expected = (boosted(algorithm=Mada()).fit(each, y) for each in (lazy(X), X))
    np.testing.assert_allclose(ours.predict_proba(X), expected.predict_proba(X))


def test_the_pilot_gets_the_same_rows(monkeypatch):
    monkeypatch.setattr(shard, "BAND_CELLS", 500)
    X, y = numbers()
    ours = check(boosted(DecisionTree(4)), X, y)
    assert (
        ours.temperature_ < 0.9 * boosted(DecisionTree(4), calibrate=False).fit(X, y).temperature_
    )


def test_equal_columns_on_different_workers_go_to_the_first():
    X, y = numbers()
    tree = check(DecisionTree(5), np.hstack([X[:, :2], -X[:, :2], X[:, :2]]), y)
    assert tree.tree_.feature.max() == 1


def test_weights_and_validation_rows(rng):
    X, y = numbers(n_classes=3)
    weights = rng.integers(3, size=len(y)) * (y > 0)
    given = {"X_val": X[:99], "y_val": y[:99], "sample_weight_val": weights[:99]}
    ours = check(boosted(DecisionTree(2)), X, y, sample_weight=weights, **given)
    assert len(ours.validation_losses_) == 5
    assert_same_model(clone(ours).fit(lazy(X), y, weights, **given), ours)


@pytest.mark.parametrize("model", [boosted(DecisionTree(2)), regressor()], ids=repr)
def test_warm_start(model):
    frame, y = mixed()
    y = y if is_classifier(model) else frame["amount"].fillna(0) + (y == "yes")
    ours, expected = (clone(model).set_params(warm_start=True).fit(frame, y) for _ in range(2))
    ours.set_params(n_estimators=8).fit(lazy(frame), lazy(y))
    assert_same_model(ours, expected.set_params(n_estimators=8).fit(frame, y))
    with pytest.raises(ValueError, match="feature names should match"):
        ours.fit(lazy(frame.iloc[:, ::-1]), lazy(y))


@pytest.mark.parametrize("columns", [slice(None), [2, 0], [2]], ids=str)
def test_frames_of_every_kind_of_column_and_fewer_than_the_workers(columns):
    frame, y = mixed()
    ours = check(boosted(DecisionTree(4)), frame.iloc[:, columns], y)
    assert ours.feature_names_in_.tolist() == frame.columns[columns].tolist()


def test_partitions_that_are_empty_or_know_different_categories():
    frame, y = mixed()
    table = lazy(frame.assign(y=y, city=frame["city"].map(ord, na_action="ignore")))
    table = table.astype({"city": "category"})[table["city"] > ord("w")]
    ours = DecisionTree(4).fit(table.drop(columns="y"), table["y"])
    frame = table.compute()
    assert_same_model(ours, DecisionTree(4).fit(frame.drop(columns="y"), frame["y"]))


def test_each_partition_is_computed_once():
    """So X and y belong together even if no two computations give the same rows."""

    def draw(_):
        values = np.random.default_rng().normal(size=(100, 3))
        return pd.DataFrame(values).add_prefix("x").assign(y=values[:, 2] > 0)

    table = dd.from_map(draw, range(4))
    model = boosted().fit(table.drop(columns="y"), table["y"])
    assert (model.stop_reason_, model[0].feature_) == ("perfect", 2)


def test_arrays_of_unknown_length_masked_cells_and_text():
    X, y = numbers()
    keep = lazy(y) >= lazy(X)[:, 0]
    expected = DecisionTree().fit(X[y >= X[:, 0]], y[y >= X[:, 0]])
    assert_same_model(DecisionTree().fit(lazy(X)[keep], lazy(y)[keep]), expected)
    check(DecisionTree(), np.ma.masked_greater(X, 1), y)
    frame, y = mixed()
    check(DecisionTree(), frame.to_numpy(object), y.to_numpy(str))


def test_workers_agree_on_a_random_seed():
    X, y = numbers()
    ours = boosted(subsample=0.5, random_state=None).fit(lazy(X), y)
    assert_same_model(ours, boosted(subsample=0.5, random_state=ours._fitted.seed).fit(X, y))


def test_callbacks_run_in_the_client(capsys):
    X, y = numbers()
    stop, monitor = StopAt(2), ScoringMonitor(scoring_train="accuracy")
    model = boosted(verbose=True).set_callbacks(stop, monitor).fit(lazy(X), lazy(y))
    assert (model.stop_reason_, len(model), stop.events.count("end round")) == ("callback", 3, 3)
    logs = [row for row in monitor.get_logs().train_scores if row["task_name"] == "round"]
    assert [row["accuracy"] for row in logs] == list(model.staged_score(X, y))
    assert "AdaBoostClassifier" in capsys.readouterr().out


def test_a_workers_warning_reaches_the_client():
    frame, y = mixed()
    frame["key"] = [f"row {i}" for i in range(len(y))]
    with pytest.warns(UserWarning, match="'key' looks like identifiers") as caught:
        DecisionStump().fit(lazy(frame), y)
    assert [each.filename for each in caught] == [__file__]


def test_a_round_of_stumps_sends_a_bit_for_each_row(caplog):
    X, y = numbers(40_000)
    with caplog.at_level(logging.DEBUG, "fastboost.dask"):
        boosted().fit(da.from_array(X, chunks=(20_000, 7)), y)
    n_workers, n_bytes = next(each.args for each in caplog.records if each.name == "fastboost.dask")
    assert 1 < n_bytes / 5 / (n_workers - 1) / (len(y) / 8) < 1.3


def test_fits_side_by_side_and_within_tasks(client):
    X, y = numbers()

    def fit(_):
        return boosted().fit(lazy(X), y)

    with ThreadPoolExecutor(2) as pool:
        models = [*pool.map(fit, range(2)), *client.gather(client.map(fit, range(3)))]
    for model in models:
        assert_same_model(model, boosted().fit(X, y))


@pytest.mark.parametrize(
    "model",
    [Perceptron(), SmoothSVC(), boosted(Perceptron()), boosted(LogisticRegression())],
    ids=repr,
)
def test_other_learners_refuse(model):
    X, y = numbers()
    with pytest.raises(ValueError, match="only fastboost's stumps and trees"):
        model.fit(lazy(X), y)


def _with(X, column, value):
    X = X.astype(type(value) if isinstance(value, float) else object)
    X[5, column] = value
    return lazy(X)


def _fail(block):
    raise ValueError("no such file")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: {"X": _with(X, 5, np.inf)}, "infinity in column 5"),
        (lambda X, y: {"X": _with(X, 6, "n/a")}, "column 6 holds numbers, but also"),
        (lambda X, y: {"X_val": _with(X, 5, np.inf), "y_val": y}, "X_val.*infinity in column 5"),
        (lambda X, y: {"X_val": lazy(X[:, :3]), "y_val": y}, "X has 3 features"),
        (lambda X, y: {"X": X, "X_val": lazy(X), "y_val": y}, "not a Dask collection"),
        (lambda X, y: {"y": lazy(y[1:])}, "inconsistent numbers of samples"),
        (lambda X, y: {"y": None}, "requires y"),
        (lambda X, y: {"X": lazy(X)[:0], "y": y[:0]}, "0 sample"),
        (lambda X, y: {"X": lazy(X)[:, :0]}, "no columns"),
        (lambda X, y: {"X": lazy(y)}, "1-dimensional"),
        (lambda X, y: {"X": dask.delayed(X)}, "must be a Dask array or DataFrame"),
        (lambda X, y: {"X": lazy(X).map_blocks(sparse.csr_array)}, "sparse blocks"),
        (lambda X, y: {"X": lazy(X).map_blocks(_fail, meta=X)}, "no such file"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing_behind(client, spoil, message):
    X, y = numbers()
    model = boosted().fit(X, y)
    before = model._fitted
    with pytest.raises(ValueError, match=message):
        model.fit(**{"X": lazy(X), "y": lazy(y)} | spoil(X, y))
    assert model._fitted is before
    eventually(lambda: is_idle(client))


def test_an_interrupted_fit_stops_on_the_workers(client):
    class Interrupt(StopAt):
        def on_fit_task_end(self, estimator, context):
            raise KeyboardInterrupt

    X, y = numbers()
    with pytest.raises(KeyboardInterrupt):
        boosted(n_estimators=10**6).set_callbacks(Interrupt(0)).fit(lazy(X), y)
    eventually(lambda: is_idle(client))


@pytest.mark.slow
def test_a_fit_in_memory_does_not_import_dask():
    program = """if True:
        import sys, fastboost
        X, y = fastboost.datasets.make_ten_points()
        fastboost.AdaBoostClassifier().fit(X, y).score(X, y)
        assert "dask" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], check=True)
