import numpy as np
import pytest
from matplotlib import pyplot as plt
from PIL import Image
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fastboost import AdaBoostClassifier, AdaBoostRegressor, DecisionStump, datasets, plot


@pytest.mark.slow
def test_a_gif_ends_on_each_rounds_regions_weights_and_error(moons, tmp_path):
    X, y = moons
    model = make_pipeline(StandardScaler(), AdaBoostClassifier()).fit(X, y)
    path = tmp_path / "rounds.gif"
    animation = plot.animate(model, X, y, path=path, n_rounds=20, max_frames=4, resolution=20)
    assert animation.rounds == [1, 3, 8, 20]
    with Image.open(path) as gif:
        assert gif.n_frames == 4

    axes = plt.subplots(1, 2)[1]
    early = plot.animate(model, X, y, max_frames=3, ax=axes, resolution=20)
    early.figure.canvas.draw()  # which starts it, on its first frame
    first = make_pipeline(StandardScaler(), AdaBoostClassifier(n_estimators=1)).fit(X, y)
    expected = plot.decision_regions(first, X, y, size_by_weight=True, resolution=20)
    np.testing.assert_array_equal(axes[0].images[0].get_array(), expected.image.get_array())
    sizes = axes[0].collections[0].get_sizes()
    np.testing.assert_allclose(sizes, expected.points[0].get_sizes(), rtol=1e-6)
    assert axes[1].lines[0].get_ydata().tolist() == [1 - first.score(X, y)]


def test_a_notebook_gets_a_player_and_no_still():
    X, y = datasets.make_ten_points()
    animation = plot.animate(
        AdaBoostRegressor(n_estimators=2, random_state=0).fit(X, y), X, y, fps=0.3
    )
    assert animation._repr_html_().count("data:image/png") == len(animation.rounds)
    assert plt.get_fignums() == []


def test_what_cannot_be_animated_is_refused(moons, tmp_path):
    with pytest.raises(ValueError, match="ensembles"):
        plot.animate(DecisionStump().fit(*moons), *moons)
    model = AdaBoostClassifier().fit(*moons)
    for name, value in {"path": tmp_path / "a.mp4", "fps": 0, "max_frames": 0, "ax": [1]}.items():
        with pytest.raises(ValueError, match=f"{name}|GIF"):
            plot.animate(model, *moons, **{name: value})
    with pytest.raises(FileNotFoundError):
        plot.animate(model, *moons, path=tmp_path / "absent" / "a.gif")
