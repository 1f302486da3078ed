"""Prints the ratios, and the rivals that are missing, at the end of the short run."""

from typing import Any

import pytest

from .cases import CASES
from .measure import Result, Timing
from .race import missing_notes

_TIMINGS: dict[str, dict[str, Timing]] = {}


@pytest.fixture
def timings() -> dict[str, dict[str, Timing]]:
    return _TIMINGS


@pytest.hookimpl(wrapper=True)
def pytest_terminal_summary(terminalreporter: Any) -> Any:
    outcome = yield
    terminalreporter.section("fastboost's time, and how many times faster it is")
    for name, measured in _TIMINGS.items():
        if "fastboost" in measured:
            terminalreporter.line(Result(CASES[name], measured).summary())
    for note in missing_notes():
        terminalreporter.line(note, yellow=True)
    return outcome
