"""scikit-learn's own tests of its AdaBoost, as installed, run against ours."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = """
import sys, pytest, sklearn.ensemble, fastboost
sklearn.ensemble.AdaBoostClassifier = fastboost.AdaBoostClassifier
sklearn.ensemble.AdaBoostRegressor = fastboost.AdaBoostRegressor
pytest.main(["--pyargs", "sklearn.ensemble.tests.test_weight_boosting", "-q", "--tb=no", "-rf",
             "-p", "no:cacheprovider", "-p", "sklearn.conftest", "--noconftest", "-c", sys.argv[1]])
"""


@pytest.mark.slow
def test_only_the_listed_differences_fail(tmp_path):
    (settings := tmp_path / "pytest.ini").write_text("[pytest]")
    command = [sys.executable, "-c", PROGRAM, settings]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    page = (ROOT / "docs" / "scikit-learn.md").read_text(encoding="utf-8")
    assert int(re.search(r"(\d+) passed", output)[1]) >= 39
    assert set(re.findall(r"FAILED \S*::(\w+)", output)) == set(re.findall(r"`(test_\w+)`", page))
