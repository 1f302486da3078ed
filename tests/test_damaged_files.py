"""A damaged file of any format version gives a clear error, or a model that works."""

import hashlib
import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.base import is_classifier

from fastboost import load, predict_grid, save

from .stored_models import FOLDER, FRAME, MODELS
from .strategies import one_of, seeds

FILES = sorted(FOLDER.glob("v?/*.fastboost"))
MANY = settings(max_examples=8 * settings().max_examples)  # most files are refused at once
STRANGERS = [
    *(None, True, -1, 0, 1, 3, 2**40, 0.5, {"float": "nan"}, [], [[0, 1]], {"dict": []}),
    *("", "trees", "margins", "foreign", "SAMME", "gentle", "logit", "linear", "quantile"),
    *("poly", "precomputed", "callable", "Perceptron", "RegressionTree", "AdaBoostRegressor"),
    *({"array": "0.npy"}, {"array": "5.npy"}, {"objects": [2, "a"]}),
]

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.fastboost"


@MANY
@given(seeds)
def test_any_truncation_or_changed_byte_is_refused(path, seed):
    rng = np.random.default_rng(seed)
    content = bytearray(one_of(rng, *FILES).read_bytes())
    place = rng.integers(len(content))
    content[place] ^= int(rng.integers(1, 256))
    path.write_bytes(one_of(rng, content, content, content[:place]))
    with pytest.raises(ValueError, match=r"cannot load|not a fastboost model"):
        load(path)


@MANY
@given(seeds)
def test_damage_under_a_true_checksum_is_refused_or_harmless(path, seed):
    """Another program may write the format, so the content itself is checked."""
    rng = np.random.default_rng(seed)
    stored = one_of(rng, *FILES)
    with zipfile.ZipFile(stored) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    one_of(rng, _damage_array, _damage_array, _damage_document, _damage_member)(rng, members)
    _write(path, members)
    try:
        model = load(path)
    except ValueError as error:
        assert str(path) in str(error)  # noqa: PT017
    else:
        _use(model, MODELS[stored.stem][1], path)


@pytest.mark.parametrize("stored", FILES[::7], ids=lambda p: f"{p.parent.name}-{p.stem}")
def test_these_tests_write_a_true_checksum(path, stored):
    with zipfile.ZipFile(stored) as archive:
        _write(path, {name: archive.read(name) for name in archive.namelist()})
    assert load(path).n_features_in_ == 2


def _write(path, members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        archive.comment = bytes(64)
    content = buffer.getvalue()[:-64]
    path.write_bytes(content + hashlib.sha256(content).hexdigest().encode())


def _damage_member(rng, members):
    name = one_of(rng, *members)
    if rng.random() < 0.5:
        del members[name]
    else:
        members[name] = members[name][: rng.integers(len(members[name]))]


def _damage_array(rng, members):
    name = one_of(rng, *(name for name in members if name.endswith(".npy")))
    array = np.load(io.BytesIO(members[name]))
    if array.size and array.dtype.kind in "fiub" and rng.random() < 0.6:
        value = one_of(rng, rng.integers(-3, 12), -(2**31), 2**30, np.nan, np.inf, -np.inf)
        with np.errstate(invalid="ignore"):
            array.flat[rng.integers(array.size)] = np.array(value).astype(array.dtype)
    else:
        shapes = [array[:-1], array[:0], array[..., :-1], array[None], array.T, array[::-1]]
        shapes += [array.repeat(2, axis=0), array.repeat(2, axis=-1)]
        dtypes = ("?", "u1", "i4", "i8", "f4", "f8", "U3", array.dtype.newbyteorder())
        array = one_of(rng, *shapes, *(np.ones(array.shape, dtype) for dtype in dtypes))
    np.save(buffer := io.BytesIO(), array)
    members[name] = buffer.getvalue()


def _damage_document(rng, members):
    document = json.loads(members["model.json"])
    holder, key = one_of(rng, *_places(document))
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = one_of(rng, *STRANGERS)
    members["model.json"] = json.dumps(document)


def _places(holder):
    """Every value in some JSON, as its list or object and its key."""
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def _use(model, X, path):
    """A ValueError is a clear refusal, as of a table that no longer fits the model's columns."""
    xs = np.linspace(-1, 1, 30)
    ys = [*"pqz"] if X is FRAME else xs
    response = "class" if is_classifier(model) else "value"
    uses = [
        lambda: _check_answers(model, X),
        lambda: predict_grid(model, xs, ys, response=response),
        lambda: save(model, path),
    ]
    if hasattr(model, "explain"):
        uses += [lambda: model.explain(X, X), model.rules]
    if hasattr(model, "apply"):
        uses += [lambda: model.tree_.value[model.apply(X)]]
    if hasattr(model, "staged_predict"):
        uses += [
            lambda: list(model.staged_predict(X)),
            lambda: _check_answers(model.truncated(1), X),
            lambda: [_check_answers(each, X) for each in np.ravel(model.estimators_)],
        ]
    for use in uses:
        with suppress(ValueError):
            use()


def _check_answers(model, X):
    predictions = model.predict(X)
    assert predictions.shape == (len(X),)
    if not is_classifier(model):
        assert np.isfinite(predictions).all()
    elif hasattr(model, "predict_proba"):
        shares = model.predict_proba(X)
        assert shares.shape == (len(X), len(model.classes_))
        np.testing.assert_allclose(shares.sum(axis=1), 1)
