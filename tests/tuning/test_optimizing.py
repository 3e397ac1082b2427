"""Optimising from the optimum of an approximate likelihood."""

from dataclasses import replace

import numpy as np
import pytest

from kriglet import GaussianProcess, kernels
from kriglet.default.tuned import with_sites_from
from kriglet.distributions.transforms import Logit
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.likelihoods.binary import Binary
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import TuningPlan, optimize
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.gp.tuning.problem import Tuning
from kriglet.model.process import ProcessMember


def table(rows, frequency):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(rows, 3))
    return X, np.sin(frequency * X[:, 0]) + X[:, 1] - 0.5 + rng.normal(0, 0.1, rows)


def begun(X, y, likelihood, solver):
    zeros = np.zeros(len(y))
    data = Observations(X, y, zeros, zeros, zeros + 1, np.arange(len(y)), zeros + 1)
    spec = Spec("", np.asarray, kernels.Matern(ard=True), None)
    return Fit.begin(spec, Targets.of(data, likelihood, zeros > 0), solver)


def test_the_approximate_likelihood_leads_to_the_exact_optimum(monkeypatch):
    def fitted():
        return GaussianProcess(kernels.Matern(ard=True), n_starts=1).fit(*table(750, 6))

    approximated = fitted().log_likelihood_
    monkeypatch.setattr(ExactSolver, "approximate_scorer", lambda solver, process: None)
    assert approximated == pytest.approx(fitted().log_likelihood_, abs=0.2)


def test_a_start_that_took_fine_structure_for_noise_is_overruled():
    fit = begun(*table(1500, 25), Measured(), NeighborSolver())
    misled = replace(fit, tuning=Tuning(np.array([[1.0, 1e4, 2.0, 1e4, 0.7]])))
    assert np.exp(optimize(misled, TuningPlan(tolerance=2)).theta[-1]) == pytest.approx(
        0.1, rel=0.15
    )


def test_neighbours_are_found_again_once_the_optimiser_has_left_them_behind():
    fit = begun(*table(1500, 25), Measured(), NeighborSolver())
    misled = replace(fit, tuning=Tuning(np.array([[1.0, 1e2, 2.0, 1e2, 0.7]])))
    exact = replace(fit, solver=ExactSolver()).marginal_likelihood().value
    found = optimize(misled, TuningPlan(starts_near_optimum=True))
    assert exact(found.theta) > exact(optimize(fit, TuningPlan()).theta) - 10


def test_the_gain_is_what_trusting_the_approximation_loses():
    fit = begun(*table(750, 6), Measured(), ExactSolver())
    exact, trusting = (optimize(fit, TuningPlan(trusts_approximation=it)) for it in (False, True))
    value = fit.marginal_likelihood().value
    assert exact.gain > 0
    assert exact.gain == pytest.approx(value(exact.theta) - value(trusting.theta))


@pytest.mark.parametrize(
    ("likelihood", "observed"),
    [
        (Binary(Logit(0.0, 1.0)), lambda y: 1.0 * (y > 0)),
        (Measured(bounds=(0.0, np.inf)), lambda y: np.maximum(y, 0)),
    ],
)
def test_a_pilot_brings_ep_sites_nearer_than_an_iteration_does(likelihood, observed):
    X, y = table(300, 6)
    pilot = optimize(begun(X[:100], observed(y[:100]), likelihood, ExactSolver()), TuningPlan())
    guessed = begun(X, observed(y), likelihood, ExactSolver()).targets
    warmed = with_sites_from(ProcessMember.of(pilot, pilot.theta), guessed)
    cold, warm = (Fit.begin(pilot.spec, each, ExactSolver(), pilot) for each in (guessed, warmed))

    def means(fit):
        return fit.solver.condition(fit.family.at(fit.theta)[0]).mean(X)

    settled = means(cold.after_ep(20))
    assert np.std(means(warm) - settled) < np.std(means(cold.after_ep(1)) - settled)
