"""`backtest`, against fits to the same cuts made by hand."""

import numpy as np
import pandas as pd
import pytest

from kriglet import GaussianProcess, LeastSquares, backtest, plots

RNG = np.random.default_rng


def shops(months=36, names=(3, 20)):
    dates = pd.date_range("2021-01-01", periods=months, freq="MS")
    table = pd.concat([pd.DataFrame({"date": dates, "shop": shop}) for shop in names])
    truth = 10 * table.shop * np.exp(0.3 * np.sin(table.date.dt.month * np.pi / 6))
    table["y"] = truth * RNG(0).lognormal(0, 0.03, len(table))
    return table.set_axis(100 + np.arange(len(table))).sample(frac=1, random_state=0)


def test_each_forecast_is_that_of_a_fit_to_the_rows_before_its_origin():
    table = shops()
    found = backtest(GaussianProcess(), table[["date", "shop"]], table.y, horizon=4, origins=2)
    assert list(found)[:6] == ["shop", "date", "origin", "step", "actual", "prediction"]
    assert list(found.origin.unique()) == list(pd.to_datetime(["2023-04-01", "2023-08-01"]))
    np.testing.assert_array_equal(found.step, found.date.dt.month - found.origin.dt.month)
    np.testing.assert_array_equal(found.actual, table.y[found.index])
    last_year = table.sort_values("date").groupby("shop").y.shift(12)
    np.testing.assert_allclose(found.naive, last_year[found.index])
    for origin, rows in found.groupby("origin"):
        past = table[table.date <= origin]
        model = GaussianProcess().fit(past[["date", "shop"]], past.y)
        np.testing.assert_allclose(rows.prediction, model.predict(rows))
        np.testing.assert_allclose(rows[["lower", "upper"]].T, model.predict_interval(rows))
    totals, errors = plots.backtest(found).axes
    np.testing.assert_allclose(errors.lines[-1].get_ydata(), found.groupby("step").abs_error.mean())
    np.testing.assert_allclose(totals.lines[-1].get_ydata(), found.groupby("date").actual.sum())


def test_steps_follow_the_calendar_across_a_gap_with_an_exposure_and_two_responses():
    days = pd.bdate_range("2024-01-01", periods=40).delete(37)
    hours = RNG(0).uniform(1, 9, 39)
    y = pd.DataFrame({"a": 2 * hours, "b": 5 * hours}) * RNG(1).lognormal(0, 0.01, (39, 2))
    y.loc[38, "b"] = np.nan
    found = backtest(GaussianProcess(), pd.DataFrame({"origin": days}), y, 5, 1, exposure=hours)
    assert (list(found["a"].step), list(found["b"].step)) == ([1, 2, 4, 5], [1, 2, 4])
    assert list(found["a"]["origin (input)"]) == list(days[-4:])
    for name in ("prediction", "naive"):
        np.testing.assert_allclose(found["b"][name], found["b"].actual, rtol=0.06)


def test_series_that_end_apart_are_each_cut_at_their_own_end():
    table = shops(48, (1, 2, 3))
    table = table[table.date.dt.year <= 2021 + table.shop]
    X = table.set_index("date")[["shop"]]  # the time may be the index
    found = backtest(GaussianProcess(), X, table.y, horizon=2, origins=1).reset_index(drop=True)
    assert list(found.groupby("shop").origin.max().astype(str)) == [
        f"{year}-10-01" for year in (2022, 2023, 2024)
    ]


def test_what_cannot_be_backtested_is_refused():
    table = shops()
    X, y = table[["date", "shop"]], table.y
    with pytest.raises(ValueError, match=r"3 forecasts of 12 periods .* the table's 36"):
        backtest(GaussianProcess(), X, y, horizon=12)
    with pytest.raises(ValueError, match="needs a time"):
        backtest(GaussianProcess(time=None), X, y, horizon=1)
    with pytest.raises(TypeError, match="takes a GaussianProcess"):
        backtest(LeastSquares(), X, y, horizon=1)


def test_weights_reach_each_fit_and_a_row_without_weight_is_not_there():
    table = shops(names=(3,)).sort_values("date")
    table["w"] = np.tile([1.0, 4.0], 18)
    table.loc[table.index[[20, -1]], ["y", "w"]] = 1e6, 0
    found = backtest(GaussianProcess(), table[["date"]], table.y, 3, 1, sample_weight=table.w)
    kept = table[table.w > 0]
    past, future = kept[:-3], kept[-3:]
    model = GaussianProcess().fit(past[["date"]], past.y, sample_weight=past.w)
    assert list(found.index) == list(future.index)
    np.testing.assert_array_equal(found.weight, future.w)
    expected = model.predict_interval(future, sample_weight=future.w)
    np.testing.assert_allclose(found[["lower", "upper"]].T, expected)
    assert found.naive.max() < 1e3
    totals = plots.backtest(found).axes[1].lines[-1].get_ydata()
    np.testing.assert_allclose(totals, found.abs_error)


def test_each_response_keeps_its_own_limits():
    days = pd.DataFrame({"date": pd.date_range("2021-01-01", periods=30, freq="MS")})
    high, low = np.tile([9.0, 10.2, 11.0], 10) + RNG(0).normal(0, 0.1, 30), RNG(1).random(30)
    y = pd.DataFrame({"high": pd.Series(high, dtype=object).mask(high < 9.5, "<9.5"), "low": low})
    found = backtest(GaussianProcess(), days, y, horizon=3, origins=1)
    np.testing.assert_array_equal(found["low"].actual, low[-3:])
    alone = backtest(GaussianProcess(), days, y.high, horizon=3, origins=1)
    pd.testing.assert_frame_equal(found["high"], alone)


def test_a_right_model_covers_95_in_100_counts_though_its_intervals_hold_more():
    table = shops(months=120, names=range(5))
    counts = pd.Series(RNG(0).poisson(0.4, len(table)), table.index)
    found = backtest(GaussianProcess(), table[["date", "shop"]], counts, horizon=60, origins=1)
    assert 0.9 < found.covered.mean() < found.actual.between(found.lower, found.upper).mean()
