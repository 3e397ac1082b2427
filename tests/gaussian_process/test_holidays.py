"""Holidays in rows of any length, and days that recur."""

import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

from kriglet import GaussianProcess

RNG = np.random.default_rng


def said_of_days(model):
    return next(line for line in model.summary().choices if line.startswith("These days"))


@pytest.mark.parametrize(
    ("period", "date_of", "years"),
    [("W-SUN", "start_time", 5), ("W-FRI", "end_time", 5), ("W-SAT", "start_time", 5),
     ("M", "start_time", 18), ("M", "end_time", 18)],
)  # fmt: skip
def test_easter_lifts_the_period_that_holds_it(period, date_of, years):
    periods = pd.period_range(f"{2024 - years}-01-01", "2024-06-30", freq=period)
    fridays = pd.to_datetime([easter(year) for year in range(2000, 2025)]) - pd.Timedelta(days=2)
    truth = 100 + 60 * periods.isin(fridays.to_period(period))
    X, y = pd.DataFrame({"t": getattr(periods, date_of).normalize()}), RNG(0).normal(truth, 3)
    past = X.t < "2024"
    model = GaussianProcess(holidays="DE").fit(X[past], y[past])
    assert abs(model.predict(X[~past]) - truth[~past]).max() < 15


def test_the_summary_names_only_holidays_that_the_data_had():
    X = pd.DataFrame({"t": pd.date_range("2023-07-01", "2023-10-15")})
    model = GaussianProcess(holidays="DE-Augsburg").fit(X, RNG(0).normal(size=len(X)))
    assert said_of_days(model).endswith(
        ": Augsburg Peace Festival, Assumption Day, German Unity Day."
    )


def test_years_that_the_holiday_calendar_lacks_are_named():
    X, y = pd.DataFrame({"t": pd.date_range("1985", periods=96, freq="MS")}), RNG(0).normal(size=96)
    with pytest.raises(ValueError, match=r"known from 1991 .* runs from 1985 to 1987"):
        GaussianProcess(holidays="DE").fit(X[:36], y[:36])
    with pytest.warns(UserWarning, match=r"known from 1991 .* other years have none"):
        GaussianProcess(holidays="DE").fit(X[60:], y[60:])
    X = pd.DataFrame({"t": pd.date_range("2000", periods=20, freq="YS")})
    with pytest.raises(ValueError, match="no effect on yearly rows"):
        GaussianProcess(holidays="DE").fit(X, y[:20])


@pytest.mark.parametrize(("freq", "name"), [("ME", "last day"), ("BME", "last working day")])
def test_a_months_end_recurs(freq, name):
    days = pd.date_range("2022-01-01", "2023-09-30")
    truth = 100 + 100 * days.isin(pd.date_range(days[0], days[-1], freq=freq))
    X = pd.DataFrame({"t": days})
    model = GaussianProcess().fit(X[:420], RNG(0).normal(truth, 5)[:420])
    assert abs(model.predict(X[420:]) - truth[420:]).max() < 15
    assert f"the {name} of a month" in said_of_days(model)
