import numpy as np
import pytest

from fastboost import AdaBoostClassifier, plot


def test_step_functions_add_up_to_the_score(moons):
    model, point = AdaBoostClassifier().fit(*moons), [0.4, 0.2]
    lines = plot.step_functions(model)
    heights = [
        lines[j][0].get_ydata()[np.searchsorted(lines[j][0].get_xdata(), point[j]) - 1]
        for j in (0, 1)
    ]
    assert sum(heights) == pytest.approx(model.decision_function([point])[0])


@pytest.mark.parametrize("span", [(17, 90), (33, 35)])
def test_steps_cover_the_data_and_show_the_missing_value(span):
    ages = np.append(np.arange(17.0, 91), [np.nan] * 5)[:, None]
    model = AdaBoostClassifier().fit(ages, ~((ages[:, 0] < 27) | (ages[:, 0] > 36)))
    (line,) = plot.step_functions(model, X=np.reshape([*span, np.nan], (3, 1)))[0]
    xs, heights = line.get_data()
    assert (xs[0], xs[-1]) == span
    np.testing.assert_allclose(heights[:-1], model.decision_function(xs[1:, None]))
    assert line.axes.collections[0].get_offsets()[0, 1] == model.decision_function([[np.nan]])
    assert line.axes.texts[0].get_text() == "missing"
