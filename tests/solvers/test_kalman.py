"""The Kalman solver gives the dense solver's answers."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kriglet.gp.kernels import Constant, Linear, Matern, Sum
from kriglet.gp.kernels.markov import DampedTrend, DriftingHarmonics, Markov
from kriglet.gp.kernels.seasons import Harmonics
from kriglet.gp.kernels.trends import LevelEffects
from kriglet.gp.solvers.batch import Batch, OneByOne, values_of
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.kalman import KalmanSolver
from kriglet.gp.solvers.state_space import has_state_space

WALK = Markov(amplitude=1.5, length_scale=30.0, columns=(0,))
STRUCTURAL = Sum(
    (
        Constant(1.0),
        WALK,
        Linear(np.array([0.2, 0.7]), columns=(0, 2), ard=True),
        DampedTrend(amplitude=0.4, length_scale=1.5, reach=40.0, columns=(0,)),
        Harmonics(0.5, columns=(1, 0), first=1, last=4),
        DriftingHarmonics(amplitude=0.3, length_scale=4.0, first=2, last=3, columns=(1, 0)),
        Markov(amplitude=0.3, length_scale=0.2, columns=(0,)),
        LevelEffects(0.4, columns=(3,), levels=(np.arange(3.0),)),
    )
)
CLOSE = {"rtol": 1e-6, "atol": 1e-7}


def rows_of(rng, count, low=0.0, high=6.0):
    """Out of order, unevenly spaced, and with some at the same time."""
    times = rng.uniform(low, high, count).round(1)
    return np.c_[times, times / 0.7, rng.normal(size=count), rng.integers(0, 3, count)]


@pytest.fixture(params=[STRUCTURAL, WALK], ids=["structural", "no trends"])
def process(request):
    rng = np.random.default_rng(0)
    return Process(request.param, rows_of(rng, 70), rng.normal(size=70), rng.uniform(0.01, 0.5, 70))


@pytest.fixture
def batch():
    rng, lengths = np.random.default_rng(1), [40, 1, 0, 25, 3]
    series = rng.permutation(np.repeat(np.arange(5), lengths))
    values = values_of(STRUCTURAL) * rng.lognormal(0, 0.5, (5, STRUCTURAL.gradient_length()))
    targets, variances = rng.normal(size=69), rng.uniform(0.01, 0.5, 69)
    return Batch(STRUCTURAL, values, rows_of(rng, 69), targets, variances, series)


def assert_all_close(ours, theirs):
    for our, their in zip(ours, theirs, strict=True):
        assert_allclose(our, their, **CLOSE)


def test_likelihood_and_its_gradients(process):
    ours, dense = KalmanSolver().scorer(process), ExactSolver().scorer(process)
    assert_all_close(ours.likelihood_score(process), dense.likelihood_score(process))
    assert_allclose(ours.log_likelihood(process), dense.log_likelihood(process))


def test_predictions_before_among_and_after_the_rows(process):
    X = rows_of(np.random.default_rng(2), 30, -3, 10)
    ours, dense = KalmanSolver().condition(process), ExactSolver().condition(process)
    assert_all_close(ours.predict(X), dense.predict(X))
    assert_allclose(ours.mean(X), dense.mean(X), **CLOSE)
    covariances = np.ones((2, 30, 30))
    ours.add_covariance(X, 0.5, covariances[0])
    dense.add_covariance(X, 0.5, covariances[1])
    assert_allclose(*covariances, **CLOSE)


@pytest.mark.parametrize("count", [3, 40, None])
def test_held_out_rows_and_groups(process, count):
    groups = np.random.default_rng(3).integers(0, count, 70) if count else np.arange(70)
    rows = np.arange(0, 70, 2)
    ours, dense = KalmanSolver().condition(process), ExactSolver().condition(process)
    assert_all_close(ours.held_out(rows, groups), dense.held_out(rows, groups))


def test_rows_without_noise_are_passed_through():
    X = np.linspace(0, 5, 30)[:, None]
    process = Process(WALK + Constant(1.0), X, np.sin(X[:, 0]), np.zeros(30))
    mean, variance = KalmanSolver().condition(process).predict(X)
    assert_allclose(mean, process.targets, atol=1e-9)
    assert variance.max() < 1e-9


def test_a_batch_is_its_series_one_by_one(batch):
    rng, ours, dense = np.random.default_rng(4), KalmanSolver(), OneByOne(ExactSolver())
    chosen, groups = np.array([True, True, True, False, True]), rng.integers(0, 30, 69)
    X, series = rows_of(rng, 20, -1, 9), rng.choice([0, 1, 4], 20)
    assert_all_close(*(each.batch_scorer(batch).scores(batch, chosen) for each in (ours, dense)))
    assert_allclose(ours.log_likelihoods(batch), dense.log_likelihoods(batch), **CLOSE)
    assert_all_close(ours.predictions(batch, X, series), dense.predictions(batch, X, series))
    assert_allclose(ours.means(batch, X, series), dense.means(batch, X, series), **CLOSE)
    assert_all_close(ours.held_out(batch, groups), dense.held_out(batch, groups))
    evidence = [
        {at: gram for own in each.evidence(batch) for at, gram in zip(*own, strict=True)}
        for each in (ours, dense)
    ]
    assert_all_close(*([each[at] for at in (0, 1, 3, 4)] for each in evidence))


def test_only_sums_of_trends_and_markov_terms_in_one_time_have_a_state_space():
    assert has_state_space(STRUCTURAL)
    assert not has_state_space(STRUCTURAL + Matern(columns=(2,)))
    assert not has_state_space(STRUCTURAL + replace(WALK, columns=(2,)))
    assert not has_state_space(Constant(1.0))
