"""Every public name says what it takes and gives, and the examples run."""

import doctest
import inspect
import pkgutil
from importlib import import_module

import pytest
from matplotlib import pyplot

import fastboost

NAMESPACES = [fastboost, fastboost.datasets, fastboost.ops, fastboost.plot, fastboost.reference]
MODULES = [each.name for each in pkgutil.walk_packages(fastboost.__path__, "fastboost.")]


def _public_callables():
    for namespace in NAMESPACES:
        for name in namespace.__all__:
            if callable(value := getattr(namespace, name)):
                yield pytest.param(value, id=f"{namespace.__name__}.{name}")
            for method, function in (
                inspect.getmembers(value, inspect.isfunction) if inspect.isclass(value) else ()
            ):
                if not method.startswith("_") and function.__module__.startswith("fastboost"):
                    yield pytest.param(function, id=f"{name}.{method}")


@pytest.mark.parametrize("value", list(_public_callables()))
def test_parameters_and_result_are_documented(value):
    text, signature = inspect.getdoc(value), inspect.signature(value)
    assert text
    headings = [line.partition(" :")[0] for line in text.splitlines() if line[:1].strip()]
    documented = {name.lstrip("*") for line in headings for name in line.split(", ")}
    assert set(signature.parameters) - {"self"} <= documented
    if not inspect.isclass(value) and signature.return_annotation is not None:
        assert {"Returns", "Yields"} & documented


@pytest.mark.parametrize(
    "name", [name for name in MODULES if ">>>" in inspect.getsource(import_module(name))]
)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(import_module(name), optionflags=doctest.ELLIPSIS)
    pyplot.close("all")
    assert results.attempted > results.failed == 0
