"""Which series a table has, and which of them have a future."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse

from kriglet import GaussianProcess, load, plots, save

RNG = np.random.default_rng


def panel(months=18, **labels):
    dates = pd.date_range("2022-01-01", periods=months, freq="MS")
    index = pd.MultiIndex.from_product([*labels.values(), dates], names=[*labels, "month"])
    return index.to_frame(index=False)


def test_two_columns_name_a_series_through_an_update_and_a_file(tmp_path):
    X = panel(store=["north", "south"], item=["tea", "milk"])
    size = np.repeat([100, 500, 400, 150], 18)  # no product of a store's and an item's effects
    y = size * RNG(0).lognormal(0, 0.03, len(X))
    model = GaussianProcess(series=["store", "item"]).fit(X[:54], y[:54])
    assert len(model.future(2)) == 6
    save(model.update(X[54:], y[54:]), tmp_path / "model.kriglet")
    model = load(tmp_path / "model.kriglet")
    future = model.future(2)
    predicted = future.assign(y=model.predict(future)).groupby(["store", "item"]).y.mean()
    assert rmse(predicted / np.array([500, 100, 150, 400]), 1) < 0.1
    assert any("for each 'store' and 'item'" in line for line in model.summary().choices)
    (axes,) = plots.forecast(model, 2, series=("south", "milk")).axes
    assert axes.get_title("left") == "south, milk"


@pytest.mark.parametrize("series", [[], ["store", "store"]])
def test_labels_that_name_nothing_are_refused(series):
    X = panel(store=["north", "south"])
    with pytest.raises(ValueError, match="one column or more, each once"):
        GaussianProcess(series=series).fit(X, np.arange(len(X)))


def test_a_large_network_maps_the_weather_between_its_named_stations():
    rng, X = RNG(0), panel(54, station=[f"s{n:02}" for n in range(50)])
    X["lon"], X["lat"] = np.repeat(rng.uniform([8, 48], [11, 51], (50, 2)).T, 54, axis=1)
    weather = np.sin(X.lon + np.tile(rng.uniform(0, 7, 54), 50))
    y, is_new = weather + np.cos(2 * X.lat) + rng.normal(0, 0.1, len(X)), X.station >= "s40"
    model = GaussianProcess().fit(X[~is_new], y[~is_new])
    lower, upper = model.predict_interval(X[is_new])
    assert model.axes_.series is not None
    assert rmse(model.predict(X[is_new]), y[is_new]) < 0.25
    assert np.mean((lower < y[is_new]) & (y[is_new] < upper)) > 0.88


def test_many_series_refuse_more_starts():
    X = panel(store=["north", "south"])
    with pytest.raises(ValueError, match="n_starts=3 is not for many series"):
        GaussianProcess(series="store", n_starts=3).fit(X, np.arange(len(X)))


def test_named_stations_still_make_a_map():
    X = panel(12, station=[f"s{n:02}" for n in range(16)])
    X["lon"], X["lat"] = np.repeat(np.mgrid[8:12, 48:52].reshape(2, 16), 12, axis=1)
    y = 20 + 3 * np.sin(X.lon) + X.lat % 48 + RNG(0).normal(0, 0.1, len(X))
    model = GaussianProcess().fit(X, y)
    new = X[:2].assign(station="new", lon=[9.5, 30], lat=49.5)
    assert model.predict(new)[0] == pytest.approx(21.5 + 3 * np.sin(9.5), abs=0.4)
    assert list(model.unfamiliar(new)) == [False, True]
    assert model.future(1).notna().all(axis=None)
