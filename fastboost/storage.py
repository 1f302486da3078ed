"""Saving models in a file of plain arrays and JSON, which runs no code on loading.

The file is an uncompressed zip archive: `model.json`, one `.npy` per array, and as the archive's
comment the SHA-256 of all bytes before it.
"""

import hashlib
import io
import json
import math
import os
import shutil
import uuid
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import fastboost

from ._state import FORMAT_VERSION, check_version, require
from .estimators import sklearn_trees
from .estimators.base import Estimator
from .model.foreign import ForeignMembers
from .ops._runtime import Array

# With scikit-learn's trees, which appear unfitted, the only classes that a file can name.
_OURS = (
    *("AdaBoostClassifier", "AdaBoostRegressor", "DecisionStump", "DecisionTree"),
    *("Perceptron", "RegressionTree", "SmoothSVC"),
)
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
_DIGEST_LENGTH = 64


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that runs no code on loading.

    Parameters
    ----------
    model : estimator
        One of fastboost's. With another library's learner or a variant of your own, use pickle.
    path : str or path
        The file there is replaced whole or not at all.

    Examples
    --------
    >>> import fastboost
    >>> model = fastboost.DecisionStump().fit([[0], [1]], [0, 1])
    >>> fastboost.save(model, "stump.fastboost")
    >>> fastboost.load("stump.fastboost").predict([[1]])
    array([1])
    """
    if not isinstance(model, Estimator):
        raise _not_storable(model)
    if isinstance(model._model.members, ForeignMembers):
        raise _not_storable(model.estimator)
    arrays: list[Array] = []
    document = {
        "format": "fastboost",
        "version": FORMAT_VERSION,
        "model": _encode(model, arrays),
        "fitted": _encode(model._model.state(), arrays),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(document, allow_nan=False))
        for index, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{index}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
        archive.comment = bytes(_DIGEST_LENGTH)
    content = buffer.getbuffer()
    content[-_DIGEST_LENGTH:] = _digest(content)
    _replace(Path(path).resolve(), content)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` wrote, in this release or any earlier one.

    Parameters
    ----------
    path : str or path
        A damaged or newer file raises a ValueError.

    Returns
    -------
    estimator
        The fitted model.
    """
    content = Path(path).read_bytes()
    if not content.startswith(b"PK") or b"model.json" not in content[:64]:
        raise ValueError(f"{path} is not a fastboost model file, or its start is damaged")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            require(
                all(m.compress_type == zipfile.ZIP_STORED for m in archive.infolist()), "archive"
            )
            document = json.loads(archive.read("model.json"))
            check_version(document["version"])
            require(content[-_DIGEST_LENGTH:] == _digest(memoryview(content)), "checksum")
            model = _decode(document["model"], archive)
            require(isinstance(model, Estimator), "model")
            model._restore(_decode(document["fitted"], archive), document["version"])
            require(not isinstance(model._model.members, ForeignMembers), "kind of learner")
    except ValueError as error:
        raise ValueError(f"cannot load {path}: {error}") from error
    except Exception as error:  # damage shows as almost any error from the parsers
        raise ValueError(f"cannot load {path}: it is truncated or damaged ({error!r})") from error
    return model


def _digest(content: memoryview) -> bytes:
    return hashlib.sha256(content[:-_DIGEST_LENGTH]).hexdigest().encode()


def _replace(path: Path, content: memoryview) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _not_storable(value: Any) -> ValueError:
    return ValueError(
        f"save stores only fastboost's own models and learners, not {type(value).__name__}; "
        "use pickle or joblib.dump instead"
    )


def _build_estimator(name: str, parameters: dict[str, Any]) -> Any:
    if name in sklearn_trees.NAMES:
        return sklearn_trees.rebuild_tree(name, parameters)
    require(name in _OURS, "estimator")
    return getattr(fastboost, name)(**parameters)


def _encode(value: Any, arrays: list[Array]) -> Any:
    """JSON for a value. What JSON lacks becomes an object whose one key names the type."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"dict": _encode(list(value.items()), arrays)}
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            return {"objects": _encode(value.tolist(), arrays)}
        arrays.append(value)
        return {"array": f"{len(arrays) - 1}.npy"}
    if isinstance(value, np.random.RandomState):
        return {"random_state": _encode(value.get_state(legacy=False), arrays)}
    if isinstance(value, np.random.Generator):
        return {"generator": _encode(value.bit_generator.state, arrays)}
    name = type(value).__name__
    if name in sklearn_trees.NAMES and type(value).__module__.startswith("sklearn."):
        return {"estimator": _encode(sklearn_trees.describe_tree(value), arrays)}
    if name in _OURS and type(value) is getattr(fastboost, name):
        return {"estimator": [name, _encode(value.get_params(deep=False), arrays)]}
    raise _not_storable(value)


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    content = _decode(content, archive)
    match tag:
        case "float":
            return float(content)
        case "dict":
            return dict(content)
        case "objects":
            return np.array(content, dtype=object)
        case "array":
            return np.lib.format.read_array(io.BytesIO(archive.read(content)), allow_pickle=False)
        case "estimator":
            return _build_estimator(*content)
    require(
        tag in ("generator", "random_state") and content["bit_generator"] in _BIT_GENERATORS, tag
    )
    # NumPy follows these positions without checking them.
    require(0 <= content["state"].get("pos", 0) <= 624 and content.get("buffer_pos", 0) >= 0, tag)
    bits = getattr(np.random, content["bit_generator"])()
    bits.state = content
    return np.random.Generator(bits) if tag == "generator" else np.random.RandomState(bits)
