"""The seasonal naive forecast is the textbook's (Hyndman and Athanasopoulos, sections 5.2, 5.5)."""

import numpy as np
import pandas as pd
import pytest
from samples import as_dataset

from kriglet.app.compare.forecasts import naive_forecast

MONTHS = pd.date_range("2019-01-01", periods=60, freq="MS")


def forecast(table, is_past, **roles):
    data = as_dataset(table, "y", time="t", **roles)
    return naive_forecast(*(data.take(np.flatnonzero(rows)) for rows in (is_past, ~is_past)))


@pytest.mark.parametrize(
    ("times", "period"),
    [
        (MONTHS, 12),
        (pd.date_range("2019-03-31", periods=60, freq="QE"), 4),
        (pd.date_range("2024-01-01", periods=60), 7),
        (pd.bdate_range("2024-01-01", periods=60), 5),
        (np.arange(60), 12),
    ],
    ids=["months", "quarters", "days", "weekdays", "numbers"],
)
def test_latest_season_is_repeated_with_growing_errors(times, period):
    rng = np.random.default_rng(0)
    y = np.resize(rng.normal(0, 10, period), 60) + rng.normal(size=60)
    said = forecast(pd.DataFrame({"t": times, "y": y}), np.arange(60) < 40)
    sigma = np.sqrt(np.mean((y[period:40] - y[: 40 - period]) ** 2))
    np.testing.assert_allclose(said.mean, np.resize(y[40 - period : 40], 20))
    np.testing.assert_allclose(said.scales[:, 0], sigma * np.sqrt(np.arange(20) // period + 1))


def test_each_series_has_its_own_values_and_errors_and_a_new_one_the_mean():
    y = 10 * np.sin(np.arange(60) * np.pi / 6) + np.random.default_rng(0).normal(size=60)
    parts = [
        pd.DataFrame({"t": MONTHS, "shop": name, "y": k * y}) for name, k in (("a", 1), ("b", 9))
    ]
    table = pd.concat([*parts, parts[0].tail(1).assign(shop="new")], ignore_index=True)
    is_past = table.t < "2023"
    said = forecast(table, is_past, series=("shop",))
    np.testing.assert_allclose(said.mean, [*y[36:48], *9 * y[36:48], table.y[is_past].mean()])
    np.testing.assert_allclose(said.sd[12:24], 9 * said.sd[:12])
    assert said.sd[-1] > table.y[is_past].std()
