import numpy as np
import pytest
from numba.core.event import install_recorder

import fastboost
from fastboost import rehearsal


@pytest.mark.slow
def test_a_fit_after_precompile_compiles_nothing(moons, monkeypatch):
    monkeypatch.setattr(rehearsal, "_tree_tables", lambda X: [X])  # the rest would take minutes
    monkeypatch.setattr(rehearsal, "_dense_tables", lambda X: [X])
    fastboost.precompile()
    with install_recorder("numba:compile") as compiled:
        for learner in (None, fastboost.DecisionTree(criterion="entropy"), fastboost.SmoothSVC()):
            model = fastboost.AdaBoostClassifier(learner, n_estimators=3).fit(*moons)
            assert np.isfinite(model.predict_proba(moons[0])).all()
    assert compiled.buffer == []
