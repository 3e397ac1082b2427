"""A forecast's trend, seasons, holidays and other inputs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kriglet import GaussianProcess, kernels, plots

DAYS = pd.date_range("2023-01-02", periods=126)
WEEKLY = np.array([-12.0, -8, -5, 0, 5, 30, -10])


def shop(rng, size=1.0):
    X = pd.DataFrame({"day": DAYS, "promo": 1.0 * (rng.random(len(DAYS)) < 0.2)})
    parts = {"trend": 100 + 0.2 * X.index, "weekly": WEEKLY[DAYS.day_of_week]}
    parts = size * pd.DataFrame(parts | {"other inputs": 25 * X.promo})
    return X, parts.sum(axis=1) + rng.normal(0, size, len(X)), parts


@pytest.fixture(scope="module")
def panel():
    rng = np.random.default_rng(0)
    shops = {name: shop(rng, size) for name, size in {"a": 1, "b": 3, "c": 2}.items()}
    X = pd.concat([own[0].assign(shop=name) for name, own in shops.items()], ignore_index=True)
    y, parts = (pd.concat([own[at] for own in shops.values()], ignore_index=True) for at in (1, 2))
    is_past = X.day < DAYS[-14]
    return GaussianProcess().fit(X[is_past], y[is_past]), X, parts


def test_a_series_parts_are_found_and_sum_to_the_prediction():
    X, y, parts = shop(np.random.default_rng(1))
    model = GaussianProcess().fit(X[:-14], y[:-14])
    found = model.components(X)
    assert_allclose(found.sum(axis=1), model.predict(X))
    assert np.all((found[list(parts)] - parts).abs().mean() < 1.5)


def test_each_series_of_a_panel_has_its_own(panel):
    model, X, parts = panel
    found = model.components(X[::-1])
    assert found.index.equals(X.index[::-1])
    assert_allclose(found.sum(axis=1), model.predict(X[::-1]))
    assert np.all((found[list(parts)] - parts).abs().mean() < 5)
    future = model.future(3)
    assert_allclose(model.components(future).sum(axis=1), model.predict(future))


def test_a_holiday_is_a_part_of_its_own_day_alone():
    rng, days = np.random.default_rng(2), pd.date_range("2020-01-01", "2023-01-10")
    is_christmas = (days.month == 12) & (days.day == 25)
    X, y = pd.DataFrame({"day": days}), rng.poisson(np.where(is_christmas, 600, 200))
    found = GaussianProcess(holidays="US").fit(X[:-30], y[:-30]).components(X[-30:])
    assert list(found) == ["trend", "yearly", "weekly", "holidays"]
    assert found.holidays[is_christmas[-30:]].item() > 300
    assert found.holidays.iloc[0] == 0


def test_the_plot_has_a_panel_for_each_part(panel):
    figure = plots.components(panel[0], 7, series="a")
    assert [axes.get_title("left") for axes in figure.axes] == list(
        panel[0].components(panel[1][:1])
    )
    assert figure.axes[0].get_title("right") == "a"
    with pytest.raises(ValueError, match="one series"):
        plots.components(panel[0], 7, series=["a", "b"])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"time": None}, "no time"), ({"kernel": kernels.Matern(), "time": "day"}, "own kernel")],
)
def test_without_a_time_or_the_default_kernel_they_are_refused(options, message):
    X, y, _ = shop(np.random.default_rng(3))
    with pytest.raises(ValueError, match=message):
        GaussianProcess(**options).fit(X[:20], y[:20]).components(X[:1])
