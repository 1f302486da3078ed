import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

from fastboost import DecisionStump, plot

from .pictures import overlaps, svg_of


@pytest.mark.parametrize("n_categories", [3, 12, 40, 300])
def test_names_never_overprint(rng, n_categories):
    names = np.array([f"$_{{{i:03}$ a long name" for i in range(n_categories)])
    codes = np.arange(20 * n_categories) % n_categories
    X = pd.DataFrame({"across": names[codes], "up": names[rng.permutation(codes)]})
    model = DecisionStump().fit(X, codes % 2)
    ax = plot.decision_regions(
        model, X, ax=plt.subplots(figsize=(5, 4), layout="constrained")[1]
    ).ax
    assert f">{names[0]}<" in svg_of(ax)
    ax.figure.canvas.draw()
    for labels in (ax.get_xticklabels(), ax.get_yticklabels()):
        assert len(labels) >= min(n_categories, 6)
        assert overlaps(labels) == []
    ax.set_xlim(n_categories - 3.5, n_categories - 0.5)
    assert [label.get_text() for label in ax.get_xticklabels()] == names[-3:].tolist()
