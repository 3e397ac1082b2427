"""Covariances through inducing points, beside the exact posterior's."""

import numpy as np
import pytest

from kriglet import kernels
from kriglet.gp.solvers import nearest
from kriglet.gp.solvers.exact import ExactPosterior
from kriglet.gp.solvers.interface import Process

RNG = np.random.default_rng(0)
PLACES = RNG.random((1300, 2))
PLACES = PLACES[np.hypot(*(PLACES - 0.5).T) > 0.2]
GRID = np.reshape(np.meshgrid(*[np.linspace(0, 1, 20)] * 2), (2, -1)).T


@pytest.fixture(autouse=True)
def few_points(monkeypatch):
    monkeypatch.setattr(nearest, "_JOINT_ROWS", 300)
    monkeypatch.setattr(nearest, "_INDUCING_POINTS", 150)
    monkeypatch.setattr(nearest, "_SAMPLED_ROWS", (600, 200))


def covariances(kernel, noise, X):
    process = Process(kernel, PLACES, np.zeros(len(PLACES)), np.full(len(PLACES), noise))
    posterior, (found, exact) = (
        nearest.NearestPosterior(process, 63, 23),
        np.zeros((2, len(X), len(X))),
    )
    posterior.add_covariance(X, 2.0, found)
    ExactPosterior(process).add_covariance(X, 2.0, exact)
    np.testing.assert_allclose(found.diagonal(), 2 * posterior.predict(X).variance)
    assert np.linalg.eigvalsh(found)[0] > -1e-6 * found.max()
    return found, exact


def test_sums_over_a_map_and_over_its_gap_have_about_the_exact_sd():
    kernel = kernels.Matern(1.5, amplitude=1.0, length_scale=0.12) + kernels.Constant(1.0)
    found, exact = covariances(kernel, 0.2, GRID)
    for rows in (GRID[:, 0] >= 0, GRID[:, 0] < 0.3, np.hypot(*(GRID - 0.5).T) < 0.2):
        ratio = found[np.ix_(rows, rows)].sum() / exact[np.ix_(rows, rows)].sum()
        assert 0.88 < np.sqrt(ratio) < 1.25


@pytest.mark.parametrize("noise", [0.2, 0.0])
def test_rows_that_coincide_move_together(noise):
    kernel = kernels.Matern(amplitude=1.0, length_scale=0.1) + kernels.Constant(100.0)
    found, _ = covariances(kernel, noise, np.vstack([GRID, GRID]))
    pairs = found.diagonal(len(GRID)) / found.diagonal()[: len(GRID)]
    assert np.median(pairs) > 0.99
