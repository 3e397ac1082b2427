"""The fan chart, the maps and the variogram show the model's own figures."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

from kriglet import GaussianProcess, GaussianProcessClassifier, LeastSquares, kernels, plots
from kriglet.explain.plots import fan
from kriglet.explain.variogram import variogram_of

NAMES = [r"$\frac$", "large", "small"]


@pytest.fixture(scope="module")
def panel():
    table = pd.DataFrame({"week": np.tile(np.arange(20.0), 3), "shop": np.repeat(NAMES, 20)})
    y = np.repeat([50, 90, 10], 20) + table.week + np.random.default_rng(0).normal(size=60)
    return GaussianProcess(time="week", series="shop").fit(table, y)


@pytest.fixture(scope="module")
def field():
    rng = np.random.default_rng(0)
    places = pd.DataFrame({"e": rng.uniform(0, 10, 80), "n": rng.uniform(0, 6, 80)})
    kernel = kernels.Matern(nu=0.5, amplitude=3.0, length_scale=2.0)
    model = GaussianProcess(kernel, noise=0.5, tuning="fixed", coordinates=("e", "n"))
    return model.fit(places, 3 * np.sin(places.e) + places.n), places


def test_fan_holds_the_series_and_its_intervals(panel):
    (axes,) = plots.forecast(panel, 4, series=["small"]).axes
    future = panel.future(4).query("shop == 'small'")
    forecast, past = axes.lines
    np.testing.assert_allclose(forecast.get_xydata(), np.c_[20:24, panel.predict(future)])
    np.testing.assert_allclose(past.get_ydata(), panel.model_.data.y[40:])
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    np.testing.assert_allclose(np.unique(band), np.unique(panel.predict_interval(future)))
    with pytest.raises(ValueError, match="no series 'tiny'"):
        plots.forecast(panel, 4, series=["tiny"])


def test_of_many_series_the_largest_are_drawn(panel, monkeypatch):
    monkeypatch.setattr(fan, "_MOST_PANELS", 2)
    figure = plots.forecast(panel, 1)
    assert [axes.get_title("left") for axes in figure.axes] == [r"\$\frac\$", "large"]
    assert figure.get_suptitle() == "the 2 largest of 3 series"
    figure.savefig(io.BytesIO(), format="png")


def test_maps_put_each_figure_at_its_place(field):
    model, _ = field
    for at, axes in enumerate(plots.map(model, 10).axes[:2]):
        mesh = axes.collections[0]
        corners = mesh.get_coordinates()
        middles = pd.DataFrame(((corners[1:, 1:] + corners[:-1, :-1]) / 2).reshape(-1, 2))
        expected = model.predict(middles.set_axis(["e", "n"], axis=1), return_std=True)[at]
        np.testing.assert_allclose(mesh.get_array().ravel(), expected, rtol=1e-6)


def test_variogram_is_matherons_beside_the_kernels(field):
    model, places = field
    found, order = variogram_of(model.model_), np.argsort(pdist(places))
    bins = np.split(order, found.pairs.cumsum())[:-1]
    halves = pdist(model.model_.data.y[:, None], "sqeuclidean") / 2
    textbook = 0.5**2 + 3**2 * (1 - np.exp(-pdist(places) / 2))
    np.testing.assert_allclose(found.data, [halves[pairs].mean() for pairs in bins])
    np.testing.assert_allclose(found.model, [textbook[pairs].mean() for pairs in bins])
    assert "squared units" in plots.variogram(model).axes[0].get_title("left")


def test_one_of_several_responses_is_picked_by_name(field):
    model, places = field
    both = GaussianProcess(**model.get_params(deep=False)).fit(places, places.add_prefix("to "))
    titles = [axes.get_title("left") for axes in plots.map(both, 5).axes[:4:2]]
    assert titles == ["predicted to e", "predicted to n"]
    assert plots.residuals(both, "to n").axes[0].get_xlabel() == "predicted to n"
    with pytest.raises(ValueError, match="several responses"):
        plots.variogram(both)


def test_a_model_without_the_axes_says_what_to_fit(panel, field):
    with pytest.raises(ValueError, match="fit it with time="):
        plots.forecast(field[0], 3)
    for plot in (plots.map, plots.variogram):
        with pytest.raises(ValueError, match="fit it with coordinates="):
            plot(panel)


def test_a_classifier_has_a_map_of_its_chances(field):
    _, places = field
    model = GaussianProcessClassifier(kernels.Matern(), tuning="fixed", coordinates=("e", "n"))
    model.fit(places, np.where(places.e > 5, "wet", "dry"))
    cells = plots.map(model, 10).axes[0].collections[0].get_array().ravel()
    chances = model.predict_proba(model.regressor_.grid(10))[:, 1]
    np.testing.assert_allclose(cells.compressed(), chances[~np.ma.getmaskarray(cells)])


def test_a_linear_model_is_refused_by_name(field):
    _, places = field
    with pytest.raises(TypeError, match="not of LeastSquares"):
        plots.map(LeastSquares().fit(places, np.sin(places.e)))
