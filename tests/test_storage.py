import os
import pickle

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.naive_bayes import GaussianNB

from fastboost import AdaBoostClassifier, DecisionStump, Perceptron, load, save, storage

from .stored_models import FOLDER, FRAME, LABELS, MODELS, answers, fit


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fastboost"


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_whole(name, path):
    model = fit(name)
    save(model, path)
    for twin in (load(path), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(answers(name, twin), answers(name, model))
        assert len(getattr(twin, "estimators_", ())) == len(getattr(model, "estimators_", ()))
        assert set(vars(twin)) == set(vars(model))
        save(twin, path.with_name("again"))
        assert path.with_name("again").read_bytes() == path.read_bytes()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    "stored", sorted(FOLDER.glob("v?/*.fastboost")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_models_stored_by_every_release_still_open(stored):
    folder, name = stored.parent, stored.stem
    with np.load(folder / "answers.npz") as expected:
        for model in (
            load(folder / f"{name}.fastboost"),
            pickle.loads((folder / f"{name}.pickle").read_bytes()),
        ):
            np.testing.assert_allclose(answers(name, model), expected[name], rtol=1e-9, atol=1e-12)


def test_a_loaded_model_can_be_continued(moons, path):
    options = {"resample": True, "random_state": 0}
    save(AdaBoostClassifier(n_estimators=5, warm_start=True, **options).fit(*moons), path)
    resumed = load(path).set_params(n_estimators=50).fit(*moons)
    np.testing.assert_allclose(
        resumed.estimator_errors_, AdaBoostClassifier(**options).fit(*moons).estimator_errors_
    )


@pytest.mark.parametrize("learner", [None, Perceptron()])
def test_a_model_without_rounds_comes_back(path, learner):
    with pytest.warns(ConvergenceWarning):
        save(AdaBoostClassifier(learner, max_error=0.1).fit(np.zeros((4, 1)), [0, 1, 1, 2]), path)
    np.testing.assert_allclose(load(path).predict_proba([[0]]), [[0.25, 0.5, 0.25]])


def test_a_newer_format_is_named(moons, path, monkeypatch):
    model = DecisionStump().fit(*moons)
    monkeypatch.setattr(storage, "FORMAT_VERSION", 99)
    save(model, path)
    with pytest.raises(ValueError, match=r"version 99.*newer"):
        load(path)
    with pytest.raises(ValueError, match=r"version 99.*newer"):
        model.__setstate__(model.__getstate__() | {"version": 99})


def test_a_pickle_is_not_opened(moons, path):
    path.write_bytes(pickle.dumps(DecisionStump().fit(*moons)))
    with pytest.raises(ValueError, match="not a fastboost model"):
        load(path)


def test_a_failed_save_leaves_the_old_file(moons, path, monkeypatch):
    path.write_text("old")

    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        save(DecisionStump().fit(*moons), path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


def test_a_foreign_learner_needs_pickle(moons, path):
    model = AdaBoostClassifier(GaussianNB(), n_estimators=3, random_state=0)
    with pytest.raises(NotFittedError):
        save(model, path)
    with pytest.raises(ValueError, match=r"GaussianNB.*pickle"):
        save(model.fit(*moons), path)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict_proba(moons[0]), model.predict_proba(moons[0])
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("suffix", ["fastboost", "pickle"])
def test_a_tree_from_another_scikit_learn_is_usable(suffix, path):
    stored = FOLDER / "v1" / f"samme.{suffix}"
    model = pickle.loads(stored.read_bytes()) if suffix == "pickle" else load(stored)
    assert repr(model.estimator) == "DecisionTreeClassifier(max_depth=2)"
    save(model, path)
    assert b"ccp_alpha" not in path.read_bytes() + pickle.dumps(model)
    assert b"sklearn." not in pickle.dumps(model)
    refitted = model.fit(FRAME, LABELS)
    np.testing.assert_array_equal(refitted.estimator_errors_, fit("samme").estimator_errors_)


def test_a_setting_that_scikit_learn_has_dropped_is_named(path, monkeypatch):
    described = ["DecisionTreeClassifier", {"max_depth": 2, "presort": True}]
    monkeypatch.setattr(storage.sklearn_trees, "describe_tree", lambda _: described)
    save(fit("samme"), path)
    with pytest.warns(UserWarning, match="presort"):
        assert load(path).estimator.max_depth == 2
