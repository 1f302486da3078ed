"""The examples in the README and the docs run, and their links lead somewhere."""

import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot as plt
from sklearn.base import clone

import fastboost

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def _examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}

    def run_page(page):
        exec("\n".join(_examples(page)), names)
        return names

    yield run_page
    plt.close("all")
    if "client" in names:
        names["client"].shutdown()
        names["client"].close()


@pytest.mark.parametrize(
    "page", [p for p in PAGES if _examples(p) and p.stem != "dask"], ids=lambda p: p.name
)
def test_examples_run(run, page):
    names = run(page)
    assert names["model"].score(names["X"], names["y"]) > 0.9


@pytest.mark.slow
def test_dask_recipes_match_one_machine(run):
    names = run(ROOT / "docs" / "dask.md")
    model, xs, ys = names["model"], names["xs"].compute(), names["ys"].compute()
    assert names["client"].scheduler.address.startswith("tcp://127.0.0.1")
    X, y = names["X"].compute(), names["y"].compute()
    assert names["share_of_ones"] == clone(model).fit(X, y).predict(X).mean()
    sample = names["grid"][::97, ::89].compute()
    np.testing.assert_array_equal(sample, fastboost.predict_grid(model, xs[::89], ys[::97]))
    assert names["area_of_ones"] == pytest.approx(sample.mean(), abs=0.01)
    assert names["search"].best_score_ == clone(names["search"]).fit(X, y).best_score_


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_ci_runs_the_readmes_test_command():
    command = re.search(r".*pytest.*", PAGES[0].read_text(encoding="utf-8"))[0]
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()
