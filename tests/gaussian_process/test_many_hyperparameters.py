"""The Hamiltonian sampler against a long random walk on a likelihood written out by itself."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from kriglet import GaussianProcess, LogNormal, Param, kernels

INPUTS = 24


def test_dozens_of_hyperparameters_agree_with_a_long_random_walk():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(35, INPUTS))
    y = np.sin(1.5 * X[:30, 0]) + 0.5 * X[:30, 1] + rng.normal(0, 0.1, 30)
    centers, gaps = np.r_[0.0, np.full(INPUTS, 2.0), -1.5], (X[:, None] - X[:30]) ** 2

    def evaluate(theta):
        covariance = np.exp(2 * theta[0] - 0.5 * gaps @ np.exp(-2 * theta[1:-1]))
        factor = cho_factor(
            covariance[:30] + np.exp(2 * theta[-1]) * np.eye(30), check_finite=False
        )
        alpha = cho_solve(factor, y, check_finite=False)
        density = (
            -0.5 * (y @ alpha + np.sum((theta - centers) ** 2)) - np.log(factor[0].diagonal()).sum()
        )
        return density, covariance[30:] @ alpha

    theta, (density, prediction), walk = centers, evaluate(centers), []
    for _ in range(60_000):
        proposal = theta + rng.normal(0, 0.7, len(theta)) * (rng.random(len(theta)) < 0.15)
        proposed = evaluate(proposal)
        if np.log(rng.random()) < proposed[0] - density:
            theta, (density, prediction) = proposal, proposed
        walk.append(np.r_[theta, prediction])
    thetas, predictions = np.hsplit(np.array(walk[5000:]), [len(centers)])

    kernel = kernels.SquaredExponential(
        amplitude=Param(prior=LogNormal(0, 1)), length_scale=Param(prior=LogNormal(2, 1)), ard=True
    )
    model = GaussianProcess(
        kernel, noise=Param(prior=LogNormal(-1.5, 1)), mean="zero", tuning="posterior"
    )
    tuning = model.fit(X[:30], y).tuning_
    assert tuning.r_hat < 1.05
    assert tuning.ess > 100
    np.testing.assert_allclose(
        (tuning.center - thetas.mean(axis=0)) / thetas.std(axis=0), 0, atol=0.3
    )
    np.testing.assert_allclose(np.log(tuning.draws).std(axis=0), thetas.std(axis=0), rtol=0.35)
    np.testing.assert_allclose(model.predict(X[30:]), predictions.mean(axis=0), atol=0.05)
