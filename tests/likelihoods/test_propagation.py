"""Expectation propagation against importance sampling from the prior."""

import numpy as np
import pytest
from scipy import special, stats

from kriglet import GaussianProcess
from kriglet.default import response
from kriglet.distributions.transforms import Logit, Transform
from kriglet.gp.likelihoods.amounts import Accrued
from kriglet.gp.likelihoods.binary import Binary, Occurrence
from kriglet.gp.likelihoods.counts import Counted
from kriglet.gp.likelihoods.propagation import by_quadrature
from kriglet.kernels import SquaredExponential

# Two rows repeat the inputs of others, and so share their sites.
X = np.r_[np.linspace(0, 4, 12), 0, 4]
NEW = np.array([0.0, 1.3, 2.9, 5.0])
EXPOSURE = np.tile([0.5, 1.5], 7)
LOG = Transform(0.0)
YES = [0, 0, 1, 0, 0, 1, 1, 1, 1, 0, 1, 1, 0, 1]

# The likelihood, its responses, the expected response, and SciPy's log chance given that.
CASES = {
    "count": (
        Counted(LOG),
        [0, 1, 0, 4, 0, 9, 1, 2, 3, 1, 0, 0, 2, 3],
        lambda f, exposure: np.exp(f) * exposure,
        lambda y, mean, spread: stats.nbinom.logpmf(y, 1 / spread, 1 / (1 + spread * mean)),
    ),
    "binary": (
        Binary(Logit(0.0, 1.0)),
        YES,
        lambda f, exposure: special.expit(f),
        lambda y, mean, spread: stats.bernoulli.logpmf(y, mean),
    ),
    "occurrence": (
        Occurrence(LOG),
        YES,
        lambda f, exposure: 1 - np.exp(-np.exp(f) * exposure),
        lambda y, mean, spread: stats.bernoulli.logpmf(y, mean),
    ),
    "gamma": (
        Accrued(LOG),
        [0.1, 1.2, 0.9, 1.1, 0.3, 6.0, 0.5, 4.1, 1.9, 0.7, 0.1, 1.6, 0.7, 0.4],
        lambda f, exposure: np.exp(f) * exposure,
        lambda y, mean, spread: stats.gamma.logpdf(
            y, EXPOSURE / spread, 0, mean * spread / EXPOSURE
        ),
    ),
}


@pytest.fixture(scope="module")
def prior():
    """Draws of the latent function at the training rows, then at the new ones."""
    x = np.r_[X, NEW]
    covariance = np.exp(-0.5 * np.subtract.outer(x, x) ** 2 / 1.5**2)
    return np.random.default_rng(0).multivariate_normal(0 * x, covariance, 200_000, method="eigh")


@pytest.mark.parametrize("solver", ["exact", "neighbors"])
@pytest.mark.parametrize("kind", CASES)
def test_posterior_and_evidence(kind, solver, prior, monkeypatch):
    likelihood, y, expected, log_chance = CASES[kind]
    # No argument gives a kernel of one's own the gamma likelihood.
    monkeypatch.setattr(response, "first_likelihood", lambda *_: likelihood)
    kernel = SquaredExponential(length_scale=1.5, amplitude=1.0)
    gp = GaussianProcess(kernel, tuning="fixed", solver=solver).fit(
        X[:, None], y, exposure=EXPOSURE
    )

    dispersion = getattr(gp.model_.likelihood, "dispersion", None)
    logs = log_chance(y, expected(prior[:, : len(X)], EXPOSURE), dispersion).sum(axis=1)
    weights = special.softmax(logs)
    assert 1 / (weights @ weights) > 1000
    assert gp.log_likelihood_ == pytest.approx(special.logsumexp(logs, b=1 / len(logs)), abs=0.05)

    values = expected(prior[:, len(X) :], 1.0)
    mean = weights @ values
    sd = np.sqrt(weights @ (values - mean) ** 2)
    found_mean, found_sd = gp.predict(NEW[:, None], True, include_noise=False, exposure=1)
    np.testing.assert_allclose(found_mean, mean, rtol=0.03)
    np.testing.assert_allclose(found_sd, sd, rtol=0.1)


@pytest.mark.parametrize("distance", [3, 12, 40, 300])
def test_the_quadrature_reaches_a_likelihood_far_from_its_first_nodes(distance):
    zero, one = np.zeros(1), np.ones(1)
    tilted = by_quadrature(lambda f: -2 * (f - distance) ** 2, zero, one, (zero, one))
    assert tilted.shift.item() == pytest.approx(0.8 * distance, abs=0.01)
    assert tilted.shrinkage.item() == pytest.approx(0.8, abs=0.01)
