"""No row is discarded: an extreme is believed, or else counts in the mean and the tails."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse

from kriglet import ExtremeWarning, GaussianProcess

RNG = np.random.default_rng


def test_a_lone_extreme_moves_the_mean_by_what_the_warning_says_and_not_the_median():
    x = np.linspace(0, 1, 100)[:, None]
    truth = 20 + 5 * np.sin(5 * x[:, 0])
    y = truth + RNG(0).normal(0, 0.5, 100)
    y[40] += 300
    with pytest.warns(
        ExtremeWarning, match=r"row 40 .* raises the predicted mean by (2\.9\d|3|3\.0\d)\. "
    ):
        model = GaussianProcess().fit(x, y)
    belief, summary = model.predict_distribution(x), model.summary()
    assert rmse(belief.quantile(0.5), truth) < 0.25
    assert belief.mean.mean() == pytest.approx(y.mean(), abs=0.1)
    assert summary.rmse == pytest.approx(300 / 100**0.5, rel=0.1)
    assert np.mean(1 - belief.cdf(100)) == pytest.approx(0.01, rel=0.1)
    dropped = GaussianProcess(outliers="drop").fit(x, y)
    assert rmse(dropped.predict(x), truth) < 0.25 and dropped.summary().rmse < 0.7
    kept = GaussianProcess(outliers="keep").fit(x, y)
    assert kept.summary().wild_rows == []


def test_a_replicated_extreme_is_believed():
    X = np.vstack([RNG(1).random((50, 2)), np.full((3, 2), 0.4)])
    y = np.r_[RNG(2).normal(3, 1, 50), 61, 63, 62]
    model = GaussianProcess().fit(X, y)
    assert model.predict(X[-1:])[0] > 50 and model.summary().wild_rows == []


@pytest.mark.parametrize("seed", range(11))
def test_two_peaks_whose_rims_rise_are_believed(seed):
    X = pd.DataFrame(1e5 * RNG(seed).random((150, 2)), columns=["x", "y"])
    y = RNG(seed + 1).normal(100, 10, 150)
    for peak in (5, 90):
        beside = np.argsort(np.hypot(*(X - X.iloc[peak]).to_numpy().T))[1]
        y[[peak, beside]] += 1200, 60
    model = GaussianProcess().fit(X, y)
    predicted = model.predict(X)
    assert model.summary().wild_rows == [] and predicted[[5, 90]].min() > np.median(predicted) + 10


def test_a_date_that_peaks_every_year_is_foreseen():
    days = pd.date_range("2020-01-01", "2023-12-31")
    is_peak, past = (days.month == 2) & (days.day == 14), days.year < 2023
    y, X = 30 + 200 * is_peak + RNG(0).normal(0, 2, len(days)), pd.DataFrame({"day": days})
    errors = GaussianProcess(solver="neighbors").fit(X[past], y[past]).predict(X[~past]) - y[~past]
    assert abs(errors).max() < 30 and rmse(errors, 0) < 3
