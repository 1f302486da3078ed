"""Bad input names its argument, and odd but valid input gives the plain answer."""

import inspect

import numpy as np
import pytest

from fastboost import ops, reference

X, SIGNS, PAIR = [[0.0, 1], [1, 0], [2, 2]], [1.0, -1, 1], [1.0, 2]
WEIGHTS, K = [1.0, 2, 3], [[2.0, 1, 0], [1, 2, 1], [0, 1, 2]]
AXES = {"xs": [0.0, 1, 2], "ys": PAIR}
STUMPS = {"features": [0.0, 1], "thresholds": [0.0, 1], "left": PAIR, "right": [-1.0, 0]}
LINEAR = {"coef": [[1.0, -1], [2, 1]], "intercept": [-1.0, -2], "alphas": PAIR}
GAUSSIAN = {"centers": X[:2], **LINEAR, "intercept": [0.0, -1]}
CALLS = {
    "gram": {"X": X, "Y": X},
    "ssvm_objective": {"theta": [1.0, 0, 2, 1], "K": K, "y": SIGNS, "sample_weight": WEIGHTS},
    "solve_ssvm": {"K": K, "y": SIGNS, "sample_weight": WEIGHTS},
    "bfgs_update": {"H": K, "step": WEIGHTS, "gradient_change": WEIGHTS},
    "best_stump": {"X": X, "y": SIGNS, "sample_weight": WEIGHTS},
    "train_perceptron": {"X": X, "y": SIGNS, "sample_weight": WEIGHTS},
    "roulette": {"weights": WEIGHTS},
    "predict_stumps": {"X": X, **STUMPS},
    "predict_linear": {"X": X, **LINEAR},
    "predict_gaussian": {"X": X, **GAUSSIAN},
    "grid_stumps": AXES | STUMPS,
    "grid_linear": AXES | LINEAR,
    "grid_gaussian": AXES | GAUSSIAN,
}
ARRAYS = [(name, argument) for name, arguments in CALLS.items() for argument in arguments]


def _call(name, **changes):
    arguments = {key: np.array(value) for key, value in CALLS[name].items()}
    return getattr(ops, name)(
        **arguments | ({"size": 9, "rng": 0} if name == "roulette" else {}) | changes
    )


def test_every_op_has_a_twin_with_its_signature():
    names = {*CALLS, "minimize_bfgs"}
    assert names == set(ops.__all__) - {"SortedTable"}  # its twins are functions
    for name in names:
        ours, theirs = (
            inspect.signature(getattr(m, name)).parameters.values() for m in (ops, reference)
        )
        assert [(p.name, p.kind, p.default) for p in ours] == [
            (p.name, p.kind, p.default) for p in theirs
        ]


@pytest.mark.parametrize(("name", "argument"), ARRAYS)
def test_bad_arrays_are_named(name, argument):
    good = np.array(CALLS[name][argument])
    bad = [good[None], np.where(good == good.max(), np.nan, good)]
    if (name, argument) != ("best_stump", "y"):  # labels may be anything
        bad += [good * 1j, np.full(good.shape, "text")]
        bad += [] if argument == "thresholds" else [np.where(good == good.max(), np.inf, good)]
    if "weight" in argument:
        bad += [-good, 0 * good]
    for value in bad:
        with pytest.raises(ValueError, match=rf"\b{argument}\b"):
            _call(name, **{argument: value})


@pytest.mark.parametrize(("name", "argument"), [pair for pair in ARRAYS if pair[1] != "H"])
def test_any_layout_and_dtype_gives_the_same_answer(name, argument):
    good = np.array(CALLS[name][argument])
    frozen, strided = good.copy(), np.repeat(good, 2, axis=-1)[..., ::2]
    frozen.flags.writeable = False
    for value in (
        good.tolist(),
        good.astype(">f8"),
        good.astype("f4"),
        good.astype(int),
        frozen,
        strided,
        good.copy("F"),
    ):
        np.testing.assert_equal(_call(name, **{argument: value}), _call(name))


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [
        ("gram", "Y", [[1.0]]),
        ("gram", "kernel", "sigmoid"),
        ("gram", "gamma", -1),
        ("gram", "degree", 1.5),
        ("gram", "dtype", np.float16),
        ("gram", "dtype", "text"),
        ("gram", "out", np.empty((3, 3), "f4")),
        ("gram", "out", np.empty((3, 2))),
        ("ssvm_objective", "theta", PAIR),
        ("ssvm_objective", "K", X),
        ("ssvm_objective", "y", [0, 1, 1]),
        ("ssvm_objective", "C", 0),
        ("ssvm_objective", "beta", np.nan),
        ("solve_ssvm", "solver", "lbfgs"),
        ("solve_ssvm", "sample_weight", PAIR),
        ("bfgs_update", "H", K),
        ("bfgs_update", "gradient_change", PAIR),
        ("best_stump", "y", PAIR),
        ("best_stump", "X", np.empty((0, 2))),
        ("best_stump", "criterion", "variance"),
        ("train_perceptron", "max_iter", 0),
        ("roulette", "size", -1),
        ("roulette", "size", 10**15),
        ("roulette", "weights", []),
        ("roulette", "rng", "seed"),
        ("predict_stumps", "features", [0, 2]),
        ("predict_stumps", "left", WEIGHTS),
        ("predict_linear", "coef", K),
        ("grid_gaussian", "centers", K),
    ],
)
def test_bad_settings_are_named(name, argument, value):
    with pytest.raises(ValueError, match=rf"\b{argument}\b"):
        _call(name, **{argument: value})
