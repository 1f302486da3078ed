import numpy as np
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_rgb

from fastboost import DecisionStump, RegressionTree, plot
from fastboost.plot.colors import choose_colors, class_colors


@pytest.mark.parametrize(
    ("colors", "expected"),
    [
        (["red", "#00f", "green"], ["red", "blue"]),
        ({"b": "red"}, [class_colors(1)[0], "red"]),
        ("tab10", ["tab:blue", "tab:orange"]),
        (plt.get_cmap("gray"), [[25 / 255] * 3, [230 / 255] * 3]),
    ],
)
def test_points_and_regions_take_the_chosen_colours(moons, colors, expected):
    X, y = moons[0], np.array(["a", "b"])[moons[1]]
    drawn = plot.decision_regions(DecisionStump().fit(X, y), X, y, colors=colors)
    expected = np.array([to_rgb(color) for color in expected])
    np.testing.assert_allclose([points.get_facecolor()[0, :3] for points in drawn.points], expected)
    np.testing.assert_allclose(1 - drawn.image.to_rgba(np.arange(2))[:, :3], 0.38 * (1 - expected))


def test_a_regressor_takes_a_colour_map(moons):
    assert (
        plot.decision_regions(RegressionTree().fit(*moons), *moons, colors="magma").image.cmap.name
        == "magma"
    )


@pytest.mark.parametrize("colors", [["red"], "red", ["red", "nonsense"], {"c": "red"}, 5])
def test_bad_colours_are_refused(colors):
    with pytest.raises(ValueError, match="colors"):
        choose_colors(colors, ["a", "b"])
