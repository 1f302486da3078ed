"""The benchmarks' plumbing: a rival's own process, missing rivals, and the page."""

import math
import os
import sys
from functools import partial

import numpy as np
import pytest

import fastboost
from benchmarks import page, projection, race, report, results, rivals, startup
from benchmarks.measure import Result, Timing, measure
from benchmarks.race import Case
from benchmarks.remote import RemoteRun
from benchmarks.run import Run
from fastboost.ops._runtime import pool

from . import remote_jobs


@pytest.fixture(autouse=True)
def environment(tmp_path, monkeypatch):
    """The rivals' environment is this Python, with CatBoost listed and oneDAL not."""
    metadata = tmp_path / "catboost-9.9.dist-info" / "METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Name: catboost\nVersion: 9.9\n")
    monkeypatch.setattr(rivals, "PYTHON", sys.executable)
    monkeypatch.setattr(rivals, "PACKAGES", tmp_path)
    monkeypatch.setattr(race, "LOCAL", {"LightGBM": "absent_module", "XGBoost": "numpy"})
    race.missing_rivals.cache_clear()
    yield
    race.missing_rivals.cache_clear()


def _case(remote):
    def prepare(contender):
        return remote() if contender == "CatBoost" else Run(list)

    return Case("fit stumps, 2,000 × 10", prepare, ("CatBoost", "oneDAL"))


def test_a_remote_rival_gets_our_input_and_threads():
    result = measure(_case(partial(RemoteRun, remote_jobs.total, np.arange(100_000))))
    assert result.timings["CatBoost"].accuracy == np.arange(100_000).sum()
    assert result.summary().endswith("× CatBoost, oneDAL is missing")
    assert RemoteRun(remote_jobs.total, np.arange(3)).scale == fastboost.get_num_threads()


def test_a_remote_run_times_each_call():
    times = RemoteRun(remote_jobs.sleep, 0.01).repeat(0.03)
    assert min(times) > 0.005
    assert sum(times[:-1]) < 0.03 <= sum(times)


def test_a_rival_may_print():
    assert RemoteRun(remote_jobs.noisy).warm_up()[1] == len("chatter\n")


@pytest.mark.skipif(os.name != "posix", reason="signal 0 is a probe only on POSIX")
def test_the_process_ends_with_its_run():
    process_id = int(RemoteRun(remote_jobs.process_id).warm_up()[1])
    with pytest.raises(ProcessLookupError):
        os.kill(process_id, 0)


@pytest.mark.parametrize("module", ["absent_module", "fastboost"])
def test_a_rival_that_cannot_import_is_an_error(module, capfd):
    with pytest.raises(RuntimeError, match="needs ended with status 1"):
        measure(_case(partial(RemoteRun, remote_jobs.needs, module)))
    assert module in capfd.readouterr().err.splitlines()[-1]


def test_a_rival_that_crashes_is_an_error():
    with pytest.raises(RuntimeError, match="status 3"):
        measure(_case(partial(RemoteRun, remote_jobs.crash)))


def test_missing_rivals_are_named_on_the_page(tmp_path, monkeypatch):
    (tmp_path / "images").mkdir()
    monkeypatch.setattr(page, "DOCS", tmp_path)
    page.write_page(
        [Result(_case(None), {"fastboost": Timing(1, 0.9), "CatBoost": Timing(2, 0.8)})]
    )
    text = (tmp_path / "benchmarks.md").read_text(encoding="utf-8")
    assert [line.split()[1] for line in text.splitlines() if "missing from" in line] == [
        "LightGBM",
        "oneDAL",
        "ONNX",
    ]
    assert "catboost 9.9" in text
    assert "| 2.00× CatBoost | 0.9 / 0.8 |" in text


def test_only_selects_start_up_rows_and_names_missing_rivals(monkeypatch, capsys):
    monkeypatch.setattr(startup, "_PROGRAM", "")
    monkeypatch.setattr(sys, "argv", ["report", "--only", "first time ever"])
    report.main()
    *notes, row = capsys.readouterr().out.splitlines()
    assert [note.split()[0] for note in notes] == ["LightGBM", "oneDAL", "ONNX"]
    assert row.startswith("whole process, first time ever")


def test_results_come_back_from_their_file(tmp_path, monkeypatch):
    monkeypatch.setattr(results, "PATH", tmp_path / "results.csv")
    case = Case("fit, 2,000 × 10", None, (), {"boosters": 4})
    timings = {"fastboost": Timing(1, 0.0), "XGBoost": Timing(2, None, is_scaled=True)}
    never = {"fastboost": Timing(math.inf, 0.5), "LightGBM": Timing(2, 0.25)}
    results.save([Result(case, timings, 123), Result(_case(None), never)])
    first, second = results.load()
    assert (first.case.name, first.timings, first.peak_bytes) == (case.name, timings, 123)
    assert first.misses() == ["XGBoost"]
    assert (second.timings, second.peak_bytes) == (never, None)


def test_a_projection_charges_unshared_work_in_full_and_tasks_by_their_queue(monkeypatch):
    clock = [0.0]

    def work(seconds):
        clock[0] += seconds

    def call():
        work(10)
        pool.run_tasks(lambda task: work((5, 1, 1, 1, 3)[task]), 5, 1e9)

    monkeypatch.setattr(projection, "perf_counter", lambda: clock[0])
    assert [projection.project(call, n_threads) for n_threads in (1, 2, 16)] == [21, 16, 15]
