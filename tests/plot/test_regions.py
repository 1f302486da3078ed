import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot as plt
from matplotlib.backend_bases import MouseEvent, NavigationToolbar2
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fastboost import AdaBoostClassifier, AdaBoostRegressor, SmoothSVC, plot, predict_grid
from fastboost.plot.colors import class_colors

from .pictures import svg_of


def _pixels(ax):
    ax.figure.canvas.draw()
    return np.array(ax.figure.canvas.buffer_rgba())[::-1, :, :3] / 255


def _assert_shows(drawn, model, **options):
    """The image holds the model's classes at the centres of the current view's pixels."""
    grid = drawn.image.get_array()
    edges = (
        np.linspace(*drawn.ax.get_xlim(), 2 * grid.shape[1] + 1),
        np.linspace(*drawn.ax.get_ylim(), 2 * grid.shape[0] + 1),
    )
    np.testing.assert_array_equal(
        grid, predict_grid(model, edges[0][1::2], edges[1][1::2], **options)
    )


def test_regions_have_the_axes_resolution(moons):
    model = SmoothSVC().fit(*moons)
    drawn = plot.decision_regions(model, *moons)
    _pixels(drawn.ax)
    np.testing.assert_allclose(drawn.image.get_array().shape[::-1], drawn.ax.bbox.size, atol=0.5)
    _assert_shows(drawn, model)
    boundary = drawn.boundary.get_xydata()
    assert np.abs(model.decision_function(boundary[~np.isnan(boundary[:, 0])])).max() < 0.06


@pytest.mark.parametrize("tool", ["zoom", "pan"])
def test_mouse_events_compute_the_regions_again(moons, tool):
    model = SmoothSVC().fit(*moons)
    drawn = plot.decision_regions(model, *moons)
    canvas, before = drawn.ax.figure.canvas, (_pixels(drawn.ax), drawn.ax.get_xlim())
    toolbar = NavigationToolbar2(canvas)
    getattr(toolbar, tool)()
    for name, place in [
        ("button_press", (250, 180)),
        ("motion_notify", (400, 300)),
        ("button_release", (400, 300)),
    ]:
        buttons = {"buttons": [1]} if name == "motion_notify" else {}
        canvas.callbacks.process(
            f"{name}_event", MouseEvent(f"{name}_event", canvas, *place, 1, **buttons)
        )
    assert drawn.ax.get_xlim() != before[1]
    assert (_pixels(drawn.ax) != before[0]).any()
    _assert_shows(drawn, model)


@pytest.mark.parametrize(
    "view", [{}, {"xlim": (3, -2)}, {"xscale": "symlog"}, {"xlim": (0.5, 0.5 + 1e-9)}]
)
def test_the_screen_shows_each_class_where_it_is_predicted(moons, rng, view):
    model = AdaBoostClassifier().fit(*moons)
    ax = plot.decision_regions(model, *moons, max_points=0, legend=False).ax
    ax.set(**view)
    pixels = _pixels(ax)
    places = (ax.bbox.min + rng.uniform(0.02, 0.98, (500, 2)) * ax.bbox.size).astype(int)
    is_warm = pixels[places[:, 1], places[:, 0], 0] > pixels[places[:, 1], places[:, 0], 2]
    assert np.mean(is_warm == model.predict(ax.transData.inverted().transform(places + 0.5))) > 0.98


def test_padding_is_relative(moons):
    X, y = moons[0] * 0.001, moons[1]
    drawn = plot.decision_regions(AdaBoostClassifier().fit(X, y), X, y, resolution=(60, 40))
    assert np.ptp(drawn.ax.get_xlim()) == pytest.approx(1.1 * np.ptp(X[:, 0]))
    assert drawn.image.get_array().shape == (40, 60)


def test_more_features_are_a_slice_at_the_medians():
    X, y = load_iris(return_X_y=True, as_frame=True)
    model, features = AdaBoostClassifier().fit(X, y), ("petal width (cm)", "sepal width (cm)")
    drawn = plot.decision_regions(model, X, y, features=features)
    assert "medians" in drawn.ax.texts[0].get_text()
    assert (drawn.ax.get_xlabel(), drawn.ax.get_ylabel()) == features
    _assert_shows(drawn, model, features=features, at=X.median())


def test_names_and_labels_are_shown_as_typed(moons):
    X, y = (
        pd.DataFrame(moons[0], columns=["$ cost_$", "_other"]),
        np.array(["$ cost_$", "_other"])[moons[1]],
    )
    named = plot.decision_regions(AdaBoostClassifier().fit(X, y), X, y, resolution=50)
    plain = plot.decision_regions(AdaBoostClassifier().fit(*moons), *moons, resolution=50)
    np.testing.assert_array_equal(named.image.get_array(), plain.image.get_array())
    svg = svg_of(named.ax)
    assert svg.count(">$ cost_$<") == svg.count(">_other<") == 2


def test_colours_agree_for_26_classes(rng):
    X, y = rng.random((2600, 2)), np.arange(2600) % 26
    drawn, colors = plot.decision_regions(AdaBoostClassifier().fit(X, y), X, y), class_colors(26)
    assert len(np.unique(colors, axis=0)) == 26
    assert all(points.get_linewidth()[0] > 0 for points in drawn.points)
    np.testing.assert_allclose([points.get_facecolor()[0, :3] for points in drawn.points], colors)
    np.testing.assert_allclose(
        [handle.get_color() for handle in drawn.legend.legend_handles], colors
    )
    np.testing.assert_allclose(1 - drawn.image.to_rgba(np.arange(26))[:, :3], 0.38 * (1 - colors))


def test_an_earlier_round_with_points_sized_by_weight(moons):
    X, y = moons
    drawn = plot.decision_regions(
        AdaBoostClassifier().fit(X, y), X, y, n_rounds=2, size_by_weight=True
    )
    earlier = AdaBoostClassifier(n_estimators=2).fit(X, y)
    _assert_shows(drawn, earlier)
    ratios = drawn.points[0].get_sizes() / list(earlier.staged_sample_weights(X, y))[-1][y == 0]
    np.testing.assert_allclose(ratios, ratios[0])


def test_a_million_points_are_sampled_without_losing_a_rare_class(moons, rng):
    X, y = rng.standard_normal((10**6, 2)), np.arange(10**6) < 30
    drawn = plot.decision_regions(LogisticRegression().fit(*moons), X, y.astype(int))
    counts = [len(points.get_offsets()) for points in drawn.points]
    assert counts[1] == 30
    assert drawn.legend.get_title().get_text() == f"{sum(counts):,} of 1,000,000 points"


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("response", ["decision", "proba"])
def test_surfaces_have_the_same_boundary_as_regions(n_classes, response):
    X, y = load_iris(return_X_y=True)
    X, y = X[:, :2], y.clip(max=n_classes - 1)
    model = SmoothSVC().fit(X, y) if response == "decision" else AdaBoostClassifier().fit(X, y)
    surface, regions = (
        plot.decision_regions(model, X, y, response=r, resolution=80) for r in (response, "class")
    )
    assert len(np.unique(_pixels(surface.ax))) > len(np.unique(regions.image.get_array()))
    np.testing.assert_array_equal(surface.boundary.get_xydata(), regions.boundary.get_xydata())


def test_a_regressor_over_a_categorical_axis(rng):
    X = pd.DataFrame({"kind": rng.choice(["p", "q", "r"], 90), "u": rng.random(90)})
    y = (X["kind"] == "q") * 1.0
    drawn = plot.decision_regions(AdaBoostRegressor(random_state=0).fit(X, y), X, y, resolution=3)
    assert drawn.image.get_array().tolist() == [[0, 1, 0]] * 3
    assert [label.get_text() for label in drawn.ax.get_xticklabels()] == ["p", "q", "r"]


def test_a_wrapped_model_over_a_categorical_axis_with_intervals(rng):
    X = pd.DataFrame(
        {"kind": rng.choice(["p", "q"], 90), "u": rng.random(90), "v": pd.cut(rng.random(90), 3)}
    )
    model = AdaBoostClassifier().fit(X, X["kind"] == "q")
    for each, at in ((make_pipeline(model), None), (model, X.iloc[0])):
        assert (
            plot.decision_regions(each, X, at=at, resolution=2).image.get_array().tolist()
            == [[0, 1]] * 2
        )


def test_a_sparse_table_stays_sparse(rng):
    X = sparse.random_array((200_000, 30_000), density=1e-5, format="csr", rng=rng)
    model = AdaBoostClassifier(n_estimators=1).fit(X, np.arange(200_000) % 3 == 0)
    drawn = plot.decision_regions(model, X, xlim=np.array([0, 1]), ylim=(-1, None), resolution=4)
    features = [int(label[2:-1]) for label in (drawn.ax.get_xlabel(), drawn.ax.get_ylabel())]
    assert model[0].feature_ in features
    _assert_shows(drawn, model, features=features, at=np.zeros(30_000))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.DataFrame])
def test_a_pipeline_may_have_a_column_of_dates(moons, convert):
    days = pd.date_range("2020-01-01", periods=400).where(np.arange(400) > 0)
    X = convert({"a": moons[0][:, 0], "b": moons[0][:, 1], "day": days.to_numpy()})
    keep = make_column_transformer(("passthrough", ["a", "b"]))
    models = make_pipeline(keep, AdaBoostClassifier()), AdaBoostClassifier()
    ours, plain = (
        plot.decision_regions(model.fit(table, moons[1]), table, resolution=40).image.get_array()
        for model, table in zip(models, (X, moons[0]), strict=True)
    )
    assert (ours == plain).all()
    with pytest.raises(ValueError, match="'day' has type"):
        plot.decision_regions(models[0], X, features=("a", "day"))


KINDS = {
    "text": lambda codes: np.array(["p", "q", "r"])[codes],
    "integers": lambda codes: 10 * codes,
    "integer categories": lambda codes: pd.Categorical(10 * codes),
    "categories out of order": lambda codes: pd.Categorical.from_codes(2 - codes, [*"rqp", "new"]),
    "intervals": lambda codes: pd.cut(codes, [-1, 0, 1, 2]),
}


def _kinds_table(rng, kind):
    codes = rng.integers(3, size=(2, 300))
    X = pd.DataFrame({"a kind": KINDS[kind](codes[0]), "u": rng.random(300)})
    return X.assign(other=KINDS[kind](codes[1]), flag=X["u"] > 2), codes[0] == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_one_hot_pipeline_gets_its_categories(rng, kind):
    X, y = _kinds_table(rng, kind)
    encode = make_column_transformer((OneHotEncoder(), ["a kind", "other", "flag"]))
    drawn = plot.decision_regions(
        make_pipeline(encode, LogisticRegression()).fit(X, y), X, y, resolution=3
    )
    assert drawn.image.get_array().tolist() == [[0, 1, 0]] * 3


@pytest.mark.parametrize("kind", ["integer categories", "categories out of order"])
def test_lightgbm_gets_its_categories(rng, kind):
    lightgbm, (X, y) = pytest.importorskip("lightgbm"), _kinds_table(rng, kind)
    model = lightgbm.LGBMClassifier(n_estimators=20, min_data_per_group=5, n_jobs=1, verbose=-1)
    drawn = plot.decision_regions(model.fit(X, y), X, y, resolution=3)
    assert drawn.image.get_array().tolist() == [[0, 1, 0]] * 3


class _SameDtypes(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.n_features_in_, self.dtypes_ = np.unique(y), 4, self._dtypes(X)
        self.feature_names_in_ = np.array(["a kind", "u", "other", "flag"], dtype=object)
        return self

    def predict(self, X):
        assert self._dtypes(X) == self.dtypes_
        return np.zeros(len(X), bool)

    def _dtypes(self, X):
        return X.schema.types if isinstance(X, pa.Table) else list(X.dtypes)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize("kind", list(KINDS)[:4])
@pytest.mark.parametrize("fixes_others", [False, True])
def test_another_model_gets_the_dtypes_that_it_was_fitted_on(rng, convert, kind, fixes_others):
    frame, y = _kinds_table(rng, kind)
    X = convert(frame)
    at = {"other": X["other"].to_numpy()[0], "flag": True} if fixes_others else None
    plot.decision_regions(_SameDtypes().fit(X, y), X, at=at, resolution=3).image.get_array()


def test_numbers_as_text_are_drawn_as_numbers(moons):
    X, y = moons
    text, plain = (
        plot.decision_regions(AdaBoostClassifier().fit(table, y), table, resolution=20).image
        for table in (X.astype(str), X)
    )
    np.testing.assert_array_equal(text.get_array(), plain.get_array())


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_cleared_axes_keep_one_colour_bar(moons, layout):
    model, (figure, ax) = AdaBoostClassifier().fit(*moons), plt.subplots(layout=layout)
    for n_rounds in (1, 5, 50):
        ax.clear()
        drawn = plot.decision_regions(model, *moons, response="decision", n_rounds=n_rounds, ax=ax)
        figure.canvas.draw()
        assert figure.axes == [ax, drawn.colorbar.ax]
        assert drawn.colorbar.ax.get_visible()
        assert drawn.colorbar.ax.get_ylim() == pytest.approx(drawn.image.get_clim())
    drawn.colorbar.remove()
    bar = plot.decision_regions(model, *moons, response="proba", ax=ax).colorbar
    assert figure.axes == [ax, bar.ax]
    ax.clear()
    plot.decision_regions(model, *moons, ax=ax)
    assert not bar.ax.get_visible()


def test_a_plot_takes_another_model(moons):
    drawn = plot.decision_regions(AdaBoostClassifier().fit(*moons), *moons, resolution=30)
    _pixels(drawn.ax)
    drawn.update(other := SmoothSVC().fit(*moons))
    _assert_shows(drawn, other)
    with pytest.raises(ValueError, match="classes_"):
        drawn.update(SmoothSVC().fit(moons[0], moons[1] + 1))
