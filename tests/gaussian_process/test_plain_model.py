"""A user's kernel, against scikit-learn's Gaussian process and the definitions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as theirs
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict

from kriglet import GaussianProcess, LogNormal, Param, kernels

RNG = np.random.default_rng(0)
X, NEW = RNG.uniform(0, 4, (60, 2)), RNG.uniform(0, 4, (7, 2))
Y = np.sin(2 * X[:, 0]) + 0.3 * X[:, 1] + RNG.normal(0, 0.2, 60)


@dataclass(frozen=True, kw_only=True)
class RationalQuadratic(kernels.Stationary):
    def profile(self, distance):
        value = 1 / (1 + distance / 2)
        return value, -(value**2) / 2


@pytest.mark.parametrize("solver", ["exact", "neighbors"])
@pytest.mark.parametrize(
    ("ours", "peer"),
    [
        (kernels.SquaredExponential(ard=True), theirs.RBF([1, 1])),
        (kernels.Matern(nu=1.5), theirs.Matern(nu=1.5)),
        (RationalQuadratic(), theirs.RationalQuadratic(alpha_bounds="fixed")),
    ],
)
def test_the_likelihood_optimum_is_scikit_learns(ours, peer, solver):
    model = GaussianProcess(ours, mean="zero", solver=solver, n_neighbors=60).fit(X, Y)
    expected = GaussianProcessRegressor(1.0 * peer + theirs.WhiteKernel(0.1)).fit(X, Y)
    assert model.log_likelihood_ == pytest.approx(expected.log_marginal_likelihood_value_, abs=1e-3)
    np.testing.assert_allclose(
        model.kernel_.length_scale, expected.kernel_.k1.k2.length_scale, rtol=0.02
    )
    for option in ("return_std", "return_cov"):
        for mine, other in zip(
            *(each.predict(NEW, **{option: True}) for each in (model, expected)), strict=True
        ):
            np.testing.assert_allclose(mine, other, atol=2e-3)
    assert len(model.tuning_.starts) == 5


def test_replicates_and_known_errors_follow_the_textbook():
    inputs, y = np.r_[X, X[:9]], np.r_[Y, Y[:9] + RNG.normal(0, 0.3, 9)]
    kernel = kernels.SquaredExponential(amplitude=1.0, length_scale=0.8)
    for known in (np.zeros(69), np.linspace(0.1, 0.9, 69)):
        model = GaussianProcess(kernel, noise=0.2, mean="zero", tuning="fixed").fit(
            inputs, y, noise_sd=known
        )
        expected = GaussianProcessRegressor(
            theirs.RBF(0.8), alpha=0.04 + known**2, optimizer=None
        ).fit(inputs, y)
        assert model.log_likelihood_ == pytest.approx(expected.log_marginal_likelihood_value_)
        mean, sd = expected.predict(NEW, return_std=True)
        np.testing.assert_allclose(model.predict(NEW, True, include_noise=False), [mean, sd])
        np.testing.assert_allclose(model.predict(NEW, True, noise_sd=0.5)[1] ** 2, sd**2 + 0.29)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.permutations(range(60)), st.integers(-9, 9), st.integers(-9, 9), st.floats(-1e3, 1e3))
def test_row_order_and_units_do_not_matter(order, x_power, y_power, shift):
    model = GaussianProcess(kernels.Matern(ard=True), n_starts=1)
    expected = model.fit(X, Y).predict(NEW, return_std=True)
    units = np.array([10.0**x_power, 1])
    model.fit((X[order] + shift) * units, Y[order] * 10.0**y_power)
    result = np.array(model.predict((NEW + shift) * units, return_std=True)) / 10.0**y_power
    np.testing.assert_allclose(result, expected, atol=1e-4)


def test_ties_and_bounds_survive_cloning():
    shared, size = Param(bounds=(2.0, 3.0)), Param(0.5)
    kernel = kernels.Matern(length_scale=shared, amplitude=size) + kernels.Exponential(
        length_scale=shared * 2
    )
    model = clone(GaussianProcess(kernel, noise=size)).fit(X, Y)
    smooth, rough = model.kernel_.terms
    assert 2 - 1e-9 <= smooth.length_scale <= 3 + 1e-9
    assert rough.length_scale == pytest.approx(2 * smooth.length_scale)
    assert model.noise_ == smooth.amplitude != 0.5


def test_a_kernel_on_named_columns_ignores_the_rest():
    frame = pd.DataFrame({"kind": ["a", "b"] * 30, "depth": X[:, 1], "time": X[:, 0]})
    named = GaussianProcess(kernels.Matern(columns=["time"])).fit(frame, Y)
    alone = GaussianProcess(kernels.Matern()).fit(X[:, :1], Y)
    np.testing.assert_allclose(named.predict(frame), alone.predict(X[:, :1]), atol=1e-8)
    with pytest.raises(ValueError, match="did you mean 'time'"):
        GaussianProcess(kernels.Matern(columns=["tme"])).fit(frame, Y)


@pytest.mark.parametrize("solver", ["exact", "neighbors"])
def test_cross_validation_minimises_the_refitted_error_and_sizes_the_bars(solver):
    options = {"mean": "zero", "solver": solver, "n_neighbors": 60}
    tuned = GaussianProcess(kernels.SquaredExponential(), tuning="cv", cv=KFold(5), **options).fit(
        X, Y
    )
    likely = GaussianProcess(kernels.SquaredExponential(), **options).fit(X, Y)
    fixed = [
        GaussianProcess(m.kernel_, noise=m.noise_, tuning="fixed", mean="zero")
        for m in (tuned, likely)
    ]
    errors = [np.mean((cross_val_predict(each, X, Y, cv=KFold(5)) - Y) ** 2) for each in fixed]
    assert tuned.tuning_.cv_mse == pytest.approx(errors[0], rel=0.01)
    assert errors[0] < errors[1]
    z = []
    for train, test in KFold(5).split(X):
        mean, sd = fixed[0].fit(X[train], Y[train]).predict(X[test], return_std=True)
        z += list((Y[test] - mean) / sd)
    assert np.mean(np.square(z)) == pytest.approx(1, abs=0.05)


def test_the_posterior_average_matches_quadrature():
    def build(scale, **options):
        kernel = kernels.SquaredExponential(amplitude=Param(1.0, fixed=True), length_scale=scale)
        return GaussianProcess(kernel, noise=Param(0.3, fixed=True), **options).fit(X[:12], Y[:12])

    logs = np.linspace(-4, 4, 81)
    grid = [build(np.exp(log), tuning="fixed") for log in logs]
    masses = (
        np.exp([each.log_likelihood_ for each in grid] - logs**2 / 2) * 0.1 / np.sqrt(2 * np.pi)
    )
    chance = masses @ [each.predict_distribution(NEW).cdf(0.5) for each in grid] / masses.sum()
    for tuning in ("posterior", "prior_sampling"):
        model = build(Param(prior=LogNormal(0, 1)), tuning=tuning)
        assert model.tuning_.log_evidence == pytest.approx(np.log(masses.sum()), abs=0.1)
        np.testing.assert_allclose(model.predict_distribution(NEW).cdf(0.5), chance, atol=0.02)
    draws = model.sample_y(NEW, 40_000)
    mean, covariance = model.predict(NEW, return_cov=True)
    np.testing.assert_allclose(draws.mean(axis=1), mean, atol=0.02)
    np.testing.assert_allclose(np.cov(draws), covariance, atol=0.02)


def test_too_few_draws_warn():
    with pytest.warns(UserWarning, match="too few to trust"):
        GaussianProcess(kernels.Matern(ard=True), tuning="prior_sampling", n_draws=100).fit(X, Y)


@pytest.mark.parametrize(
    ("options", "fit_options", "message"),
    [
        ({"tuning": "best"}, {}, "tuning must be one of"),
        ({"kernel": theirs.RBF()}, {}, "must come from kriglet.kernels"),
        ({"n_starts": 0}, {}, "n_starts"),
        ({"censoring": (2, 1)}, {}, "low below high"),
        ({"censoring": 3}, {}, "must be a pair"),
        ({"censoring": (50, None)}, {}, "no response between"),
        ({"target_transform": "log"}, {}, "needs a positive response"),
        ({"tuning": "cv", "cv": TimeSeriesSplit()}, {}, "all the other rows"),
        ({}, {"noise_sd": -1}, "noise_sd must not be negative"),
        ({}, {"noise_sd": [1, 2]}, "noise_sd has 2 values"),
        ({}, {"groups": [1, 2]}, "groups has 2 values"),
        ({}, {"y": Y[:5]}, "y has 5 values"),
        ({}, {"y": Y * np.inf}, "y contains NaN or infinity"),
        ({}, {"X": X[:0], "y": Y[:0]}, "no rows"),
    ],
)
def test_bad_arguments_are_named(options, fit_options, message):
    with pytest.raises(ValueError, match=message):
        GaussianProcess(**options).fit(**({"X": X, "y": Y} | fit_options))


def test_the_exact_solver_refuses_what_memory_cannot_hold():
    many = np.arange(400_000.0)
    with pytest.raises(ValueError, match='use solver="neighbors"'):
        GaussianProcess(solver="exact").fit(many[:, None], many)
