"""The tuners on objectives whose answers are known."""

from dataclasses import dataclass, replace
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.stats import genpareto, multivariate_normal, truncnorm

from kriglet.gp.tuning.diagnostics import chain_diagnostics, pareto_k
from kriglet.gp.tuning.hamiltonian import sample_chains
from kriglet.gp.tuning.importance import sample_adaptively, sample_prior
from kriglet.gp.tuning.optimize import ascend, maximize
from kriglet.gp.tuning.problem import Problem


@dataclass
class Gaussian:
    center: np.ndarray
    covariance: np.ndarray

    def __post_init__(self):
        self.density = multivariate_normal(self.center, self.covariance)
        self.precision = np.linalg.inv(self.covariance)

    def value(self, theta):
        return self.density.logpdf(theta)

    def score(self, theta):
        return self.value(theta), self.precision @ (self.center - theta)


def conjugate(size, width, bound=20.0):
    """A Gaussian likelihood under a standard normal prior, with its posterior and evidence."""
    rng = np.random.default_rng(size)
    root = rng.normal(size=(size, size)) / np.sqrt(size)
    likelihood = Gaussian(rng.normal(size=size) / 2, width**2 * (root @ root.T + np.eye(size) / 4))
    zeros, ones = np.zeros(size), np.ones(size)
    covariance = np.linalg.inv(likelihood.precision + np.eye(size))
    mean = covariance @ likelihood.precision @ likelihood.center
    evidence = multivariate_normal(zeros, likelihood.covariance + np.eye(size)).logpdf(
        likelihood.center
    )
    return (
        Problem(likelihood, zeros, -bound * ones, bound * ones, zeros, ones),
        mean,
        covariance,
        evidence,
    )


def test_every_start_is_kept_and_reaches_the_mode():
    problem, mean, _, _ = conjugate(4, 0.3)
    tuning = maximize(problem, 3, 1e-8, np.random.default_rng(0))
    assert len({tuple(start.initial) for start in tuning.starts}) == 3
    for start in tuning.starts:
        np.testing.assert_allclose(np.log(start.final), mean, atol=1e-4)


def test_a_known_curvature_shortens_a_climb_on_more_data():
    sample, *_ = conjugate(12, 0.3)
    center, covariance = sample.objective.center + 0.1, sample.objective.covariance / 9
    end, curvature, _ = ascend(sample, 1e-3)
    whole = replace(sample, objective=Gaussian(center, covariance), start=np.log(end.final))
    mode = np.linalg.solve(np.eye(12) + covariance, center)
    counts = []
    for known in (None, curvature.scaled(9)):
        counted = Mock(wraps=whole.objective)
        found, *_ = ascend(replace(whole, objective=counted), 1e-3, known)
        np.testing.assert_allclose(np.log(found.final), mode, atol=0.01)
        counts.append(counted.score.call_count)
    assert counts[1] < 0.7 * counts[0]


@pytest.mark.parametrize(
    ("size", "width", "sample"),
    [
        (2, 1.0, lambda problem, mode, rng: sample_prior(problem, 2000, rng)),
        (4, 0.1, lambda problem, mode, rng: sample_adaptively(problem, mode[None], 1000, rng)),
        (40, 0.3, lambda problem, mode, rng: sample_chains(problem, mode, 1000, rng)),
    ],
)
def test_samplers_find_the_posterior_and_the_evidence(size, width, sample):
    problem, mean, covariance, evidence = conjugate(size, width)
    tuning = sample(problem, mean, np.random.default_rng(0))
    sds = np.sqrt(covariance.diagonal())
    assert tuning.ess > 400
    assert not tuning.doubts
    np.testing.assert_allclose((tuning.center - mean) / sds, 0, atol=0.2)
    np.testing.assert_allclose(
        np.sqrt(tuning.weights @ (np.log(tuning.draws) - mean) ** 2), sds, rtol=0.2
    )
    assert tuning.log_evidence == pytest.approx(evidence, abs=0.25)


def test_chains_respect_bounds():
    likelihood = Gaussian(np.ones(8), np.eye(8))
    problem = Problem(
        likelihood, np.zeros(8), np.zeros(8), np.full(8, 9.0), np.zeros(8), np.ones(8)
    )
    thetas = np.log(sample_chains(problem, np.full(8, 0.5), 1000, np.random.default_rng(0)).draws)
    expected = truncnorm(-(0.5**0.5), np.inf, 0.5, 0.5**0.5)
    assert thetas.min() >= 0
    assert thetas.mean() == pytest.approx(expected.mean(), abs=0.04)
    assert thetas.std() == pytest.approx(expected.std(), abs=0.04)


def test_too_few_effective_draws_are_said_plainly():
    tuning = sample_prior(conjugate(4, 0.1)[0], 1000, np.random.default_rng(0))
    assert tuning.ess < 10
    assert "too few to trust" in tuning.doubts[0]


@pytest.mark.parametrize("shape", [0.2, 0.9])
def test_pareto_k_recovers_the_tail_shape(shape):
    weights = genpareto(shape).rvs(200_000, random_state=0)
    assert pareto_k(np.log(weights)) == pytest.approx(shape, abs=0.1)


def test_chain_diagnostics_on_an_autoregression():
    chains = np.random.default_rng(0).normal(size=(4, 5000, 1))
    for step in range(1, 5000):
        chains[:, step] += 0.8 * chains[:, step - 1]
    ess, r_hat = chain_diagnostics(chains)
    assert ess == pytest.approx(20_000 * 0.2 / 1.8, rel=0.2)
    assert r_hat < 1.01
    chains[0] += 3
    assert chain_diagnostics(chains)[1] > 1.2
