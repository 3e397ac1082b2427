"""No row is discarded: an extreme is believed, or else counts in the mean and the tails."""

import numpy as np
import pandas as pd
import pytest
from measures import rmse

from kriglet import ExtremeWarning, GaussianProcess
from kriglet.default.contamination import _winsorized, count_gross_errors

RNG = np.random.default_rng


def test_extremes_move_the_mean_by_what_the_warning_says_and_not_the_median():
    x = np.linspace(0, 1, 100)[:, None]
    truth = 20 + 5 * np.sin(5 * x[:, 0])
    y = truth + RNG(0).normal(0, 0.5, 100)
    y[[40, 70, 90]] += 120, 100, 80
    with pytest.warns(
        ExtremeWarning,
        match=r"rows 40, 70, 90 .* raises the predicted mean by (2\.9\d|3|3\.0\d)\. ",
    ):
        model = GaussianProcess().fit(x, y)
    belief, summary = model.predict_distribution(x), model.summary()
    assert rmse(belief.quantile(0.5), truth) < 0.25
    assert belief.mean.mean() == pytest.approx(y.mean(), abs=0.1)
    assert summary.rmse == pytest.approx(17.5, rel=0.1)
    assert np.mean(1 - belief.cdf(50)) == pytest.approx(0.03, rel=0.1)
    dropped = GaussianProcess(outliers="drop").fit(x, y)
    assert rmse(dropped.predict(x), truth) < 0.25 and dropped.summary().rmse < 0.7
    kept = GaussianProcess(outliers="keep").fit(x, y)
    assert kept.summary().wild_rows == []


@pytest.mark.parametrize("factor", [10, -1000, 1e7])
@pytest.mark.parametrize("seed", range(2))
def test_one_typo_is_named_and_counts_in_the_error_but_hardly_in_the_mean(seed, factor):
    x = RNG(seed).random((70, 2))
    truth = 10 + 3 * x[:, 0]
    y = truth + RNG(seed + 1).normal(0, 0.3, 70)
    y[5] *= factor
    with pytest.warns(ExtremeWarning, match="row 5 .* Nothing in the other rows leads up to it"):
        model = GaussianProcess().fit(x, y)
    assert rmse(model.predict(x), truth) < 0.25
    assert model.summary().rmse == pytest.approx(abs(y[5] - truth[5]) / 70**0.5, rel=0.05)


@pytest.mark.filterwarnings("ignore::kriglet.ExtremeWarning")
@pytest.mark.parametrize("seed", range(4))
def test_a_price_with_a_zero_too_many_neither_rules_out_the_log_scale_nor_lifts_the_rest(seed):
    area = RNG(seed).lognormal(4.4, 0.5, (300, 1))
    price = 4000 * area[:, 0] * RNG(seed + 10).lognormal(0, 0.12, 300)
    mean, sd = GaussianProcess().fit(area, price).predict(area, return_std=True)
    price[area.argsort(axis=0)[30]] *= 10
    with_typo = GaussianProcess().fit(area, price).predict(area, return_std=True)
    assert np.median(with_typo[0] / mean) == pytest.approx(1, abs=0.01)
    assert np.median(with_typo[1] / sd) == pytest.approx(1, abs=0.15)


def test_the_largest_of_a_heavy_tail_is_seldom_discounted():
    tails = -np.sort(-RNG(0).pareto(1.7, (200, 100)), axis=1)
    assert np.mean([count_gross_errors(sizes) > 0 for sizes in tails]) < 0.05


@pytest.mark.filterwarnings("ignore::kriglet.ExtremeWarning")
@pytest.mark.parametrize("where", ["anywhere", "in a band"])
def test_the_chance_of_an_extreme_follows_the_inputs_only_if_it_does(where):
    rng = RNG(3)
    X = rng.random((700, 2))
    in_band = abs(X[:, 0] - 0.5) < 0.15
    chance = 0.2 * in_band if where == "in a band" else np.full(700, 0.06)
    y = rng.normal(2 * X[:, 1], 0.5) + 40 * (rng.random(700) < chance)
    said = 1 - GaussianProcess().fit(X, y).predict_distribution(X).cdf(20)
    assert rmse(said, chance) < (0.075 if where == "in a band" else 0.03)
    assert said.mean() == pytest.approx(np.mean(y > 20), rel=0.15)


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


def test_an_outlier_that_the_others_predict_exactly_spoils_no_prediction():
    x = np.linspace(0, 1, 60)[:, None]
    y = np.sin(5 * x[:, 0]) + RNG(0).normal(0, 0.05, 60) + 30 * (np.arange(60) == 20)
    with pytest.warns(ExtremeWarning):
        model = GaussianProcess().fit(x, y).model_
    excesses, discounted = _winsorized(model, np.array([20, 40]), np.array([30.0, 0.0]))
    assert np.isfinite(excesses).all()
    assert (excesses[1], discounted) == (0, 1)
