"""Draws, covariances and the function of a fitted model agree with its marginals, in every kind."""

import warnings
from typing import NamedTuple

import numpy as np
import pytest
from scipy import stats

from kriglet import ExtremeWarning, GaussianProcess

ROWS, DRAWS = 120, 6000
NEW = np.array([[0.1], [0.45], [0.5], [0.95]])
NEW_EXPOSURE = np.array([0.3, 1.0, 2.0, 4.0])


class Case(NamedTuple):
    y: np.ndarray
    settings: dict
    low: float = 0
    high: float = np.inf
    is_whole: bool = False


rng = np.random.default_rng(0)
X, EXPOSURE = rng.uniform(size=ROWS), rng.uniform(0.3, 3, ROWS)
RATE, SLIPS = np.exp(np.sin(5 * X)), np.isin(np.arange(ROWS), [7, 70])
EVENTS = rng.poisson(0.6 * RATE * EXPOSURE)
CASES = {
    "count": Case(rng.poisson(RATE), {}, is_whole=True),
    "rounded count": Case(np.round(9 * RATE + rng.normal(0, 1, ROWS)), {}, is_whole=True),
    "binary": Case(rng.random(ROWS) < RATE / 3, {}, high=1, is_whole=True),
    "bounded": Case(np.clip(RATE + rng.normal(0, 0.3, ROWS), 0.5, 2), {"bounds": (0.5, 2)}, 0.5, 2),
    "two-part": Case((rng.random(ROWS) < RATE / 3) * rng.lognormal(4 - X, 0.3), {}),
    "extremes": Case(RATE - 2 + rng.normal(0, 0.2, ROWS) + 30 * SLIPS, {}, -np.inf),
    "count, extremes": Case(rng.poisson(RATE) + 90 * SLIPS, {}, is_whole=True),
    "count, exposure": Case(EVENTS, {}, is_whole=True),
    "binary, exposure": Case(EVENTS > 0, {}, high=1, is_whole=True),
    "gamma, exposure": Case(rng.gamma(4 * EXPOSURE, RATE), {}),
    "two-part, exposure": Case(rng.gamma(3 * EVENTS, 10), {}),
    "real, exposure": Case(rng.normal((RATE - 1) * EXPOSURE, 0.3 * EXPOSURE**0.5), {}, -np.inf),
    "two-part, extremes, exposure": Case(rng.gamma(9 * EVENTS, 10) + 1e4 * SLIPS, {}),
    "count, extremes, exposure": Case(EVENTS + 90 * SLIPS, {}, is_whole=True),
}


@pytest.fixture(scope="module", params=CASES)
def fitted(request):
    """The case, its model, and the options for predicting the new rows."""
    name, case = request.param, CASES[request.param]
    exposure = EXPOSURE if "exposure" in name else None
    with warnings.catch_warnings(action="ignore", category=ExtremeWarning):
        gp = GaussianProcess(outliers="auto" if "extremes" in name else "keep", **case.settings)
        gp.fit(X[:, None], case.y, exposure=exposure)
    assert len(gp.model_.parts) == 1 + ("two-part" in name)
    assert bool(gp.model_.outliers.chance) == ("extremes" in name)
    assert gp.model_.kind == "count" or "count" not in name
    return case, gp, {} if exposure is None else {"exposure": NEW_EXPOSURE}


def test_draws_follow_the_marginals_within_the_support(fitted):
    case, gp, options = fitted
    draws, predictive = gp.sample_y(NEW, DRAWS, **options), gp.predict_distribution(NEW, **options)
    assert case.low <= draws.min() <= draws.max() <= case.high
    assert np.all(draws % 1 == 0) == case.is_whole
    assert np.all(abs(draws.mean(axis=1) - predictive.mean) < 4 * predictive.sd / DRAWS**0.5)
    np.testing.assert_allclose(draws.std(axis=1), predictive.sd, rtol=0.2)
    for row, values in enumerate(draws):
        places = predictive.take(np.full(DRAWS, row)).pit(values)
        assert stats.kstest(places, "uniform").statistic < 0.03


def test_function_is_the_mean_and_surer_than_an_observation(fitted):
    case, gp, options = fitted
    mean, sd = gp.predict(NEW, return_std=True, **options)
    function = gp.predict_distribution(NEW, include_noise=False, **options)
    np.testing.assert_allclose(function.mean, mean, rtol=1e-3)
    assert np.all((function.sd > 0) & (function.sd < sd))
    draws = gp.sample_y(NEW, DRAWS, include_noise=False, **options)
    assert case.low <= draws.min() <= draws.max() <= case.high
    assert np.all(abs(draws.mean(axis=1) - mean) < 4 * function.sd / DRAWS**0.5)
    np.testing.assert_allclose(draws.std(axis=1), function.sd, rtol=0.1)


@pytest.mark.parametrize("include_noise", [True, False])
def test_covariance_has_the_marginals_and_the_correlations_of_draws(fitted, include_noise):
    _, gp, options = fitted
    options = options | {"include_noise": include_noise}
    mean, covariance = gp.predict(NEW, return_cov=True, **options)
    sd = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose([mean, sd], gp.predict(NEW, return_std=True, **options))
    assert np.linalg.eigvalsh(covariance).min() > -1e-12
    correlation = np.corrcoef(gp.sample_y(NEW, DRAWS, **options))
    np.testing.assert_allclose(covariance / np.outer(sd, sd), correlation, atol=0.07)


@pytest.mark.parametrize("fitted", [name for name in CASES if "exposure" in name], indirect=True)
def test_mean_is_proportional_to_exposure(fitted):
    case, gp, options = fitted
    rate, mean = gp.predict(NEW, exposure=1), gp.predict(NEW, **options)
    if case.high == 1:  # it is the number of events, or the chance over a moment, that is
        rate = gp.predict(NEW, exposure=1e-6) * 1e6
        mean = gp.predict_distribution(NEW, **options).events
    np.testing.assert_allclose(mean, rate * NEW_EXPOSURE, rtol=0.01)


def coverage(model, X, y, exposure):
    lower, upper = model.predict_interval(X, exposure=exposure)
    return np.mean((lower <= y) & (y <= upper))


@pytest.mark.parametrize("seed", range(3))
def test_replicates_show_the_dispersion(seed):
    rng = np.random.default_rng(seed)
    X, exposure = rng.integers(0, [60, 5], (600, 2)), rng.lognormal(3, 1, 600)
    y = exposure * rng.lognormal(X[:, 0] / 30, 0.7)
    model = GaussianProcess().fit(X[:300], y[:300], exposure=exposure[:300])
    assert coverage(model, X[300:], y[300:], exposure[300:]) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_the_spread_between_groups_does_not_hide_the_dispersion(seed):
    rng = np.random.default_rng(seed)
    groups, exposure = rng.integers(0, 40, 600), rng.uniform(1, 9, 600)
    X = np.c_[groups, rng.random(600)]
    y = rng.gamma(exposure, np.exp(rng.normal(size=40)[groups] + X[:, 1]))
    model = GaussianProcess(categorical=[0])
    model.fit(X[:300], y[:300], exposure=exposure[:300], groups=groups[:300])
    assert coverage(model, X[300:], y[300:], exposure[300:]) > 0.88


def test_a_zero_that_no_amount_reached_is_not_infinitely_likely():
    rng = np.random.default_rng(0)
    X, exposure = rng.normal(size=(100, 1)), rng.uniform(1, 5, 100)
    model = GaussianProcess().fit(X, rng.gamma(0.3 * exposure) + 1e-9, exposure=exposure)
    assert np.all(model.log_density(X[:2], [0, 0], exposure=[1, 100]) == -np.inf)
