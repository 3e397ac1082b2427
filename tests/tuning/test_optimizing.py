"""Optimising from the optimum of an approximate likelihood."""

from dataclasses import replace

import numpy as np
import pytest

from kriglet import GaussianProcess, kernels
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import TuningPlan, optimize
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.gp.tuning.problem import Tuning


def table(rows, frequency):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(rows, 3))
    return X, np.sin(frequency * X[:, 0]) + X[:, 1] - 0.5 + rng.normal(0, 0.1, rows)


def test_the_approximate_likelihood_leads_to_the_exact_optimum(monkeypatch):
    def fitted():
        return GaussianProcess(kernels.Matern(ard=True), n_starts=1).fit(*table(750, 6))

    approximated = fitted().log_likelihood_
    monkeypatch.setattr(ExactSolver, "approximate_scorer", lambda solver, process: None)
    assert approximated == pytest.approx(fitted().log_likelihood_, abs=0.2)


def test_a_start_that_took_fine_structure_for_noise_is_overruled():
    X, y = table(1500, 25)
    zeros = np.zeros(len(y))
    data = Observations(X, y, zeros, zeros, zeros + 1, np.arange(len(y)))
    spec = Spec("", np.asarray, kernels.Matern(ard=True), None)
    fit = Fit.begin(spec, Targets.of(data, Measured(), zeros > 0), NeighborSolver())
    misled = replace(fit, tuning=Tuning(np.array([[1.0, 1e4, 2.0, 1e4, 0.7]])))
    assert np.exp(optimize(misled, TuningPlan(tolerance=2)).theta[-1]) == pytest.approx(
        0.1, rel=0.15
    )
