"""Imports point down only."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import fastboost

PACKAGE = Path(fastboost.__file__).parent
LAYERS = [
    "ops.tuning",
    "ops._runtime",
    "ops",
    "_state",
    "datasets",
    "data",
    "model",
    "learners",
    "boosting",
    "interop.dask",
    "estimators",
    "interop",
    "grid",
    "storage",
    "rehearsal",
    "plot",
    "__main__",
]
MODULES = [
    path.relative_to(PACKAGE)
    for path in sorted(PACKAGE.rglob("*.py"))
    if path != PACKAGE / "__init__.py"
]


def _imports(path):
    package = ".".join(("fastboost", *path.parts[:-1]))
    for node in ast.walk(ast.parse((PACKAGE / path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _height(name):
    return next(i for i, layer in enumerate(LAYERS) if f"{name}.".startswith(f"fastboost.{layer}."))


@pytest.mark.parametrize("path", MODULES, ids=str)
def test_imports_point_down(path):
    imports = [
        name
        for name in _imports(path)
        if name.startswith(("fastboost.", "numba", "scipy", "sklearn"))
    ]
    if path.parts[0] == "reference":
        assert all(name.startswith("fastboost.reference.") for name in imports)
    else:
        own = _height(".".join(("fastboost", *path.with_suffix("").parts)))
        assert all(_height(name) <= own for name in imports if name.startswith("fastboost."))
