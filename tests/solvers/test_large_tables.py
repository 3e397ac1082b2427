"""The neighbour solver beside the exact one, where it has to approximate, and their memory."""

import tracemalloc

import numpy as np
import pytest
from kernel_zoo import ZOO, rows

from kriglet import kernels
from kriglet.gp.kernels.trends import Curves, LevelEffects
from kriglet.gp.solvers import trend
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.neighbors import NeighborSolver

SOLVERS = {
    "exact": ExactSolver(),
    "neighbours": NeighborSolver(47),
    "cells": NeighborSolver(expert_rows=200),
}


def conditioned(solver, process):
    return SOLVERS[solver].settled(process).condition(process)


def assert_close(moments, exact, noise, within):
    sd = np.sqrt(exact.variance + noise)
    assert np.sqrt(np.mean(((moments.mean - exact.mean) / sd) ** 2)) < within
    np.testing.assert_allclose(np.sqrt(moments.variance + noise), sd, rtol=2 * within)


def peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


@pytest.mark.parametrize("solver", ["neighbours", "cells"])
@pytest.mark.parametrize("has_local_part", [True, False])
@pytest.mark.parametrize(("places", "trend_rows"), [(30, 20_000), (4, 20_000), (30, 400)])
def test_a_held_out_site_is_hidden_from_the_trend(
    places, trend_rows, has_local_part, solver, monkeypatch
):
    monkeypatch.setattr(trend, "_TREND_ROWS", trend_rows)
    rng = np.random.default_rng(0)
    site, dose = np.arange(1200) % places, rng.random(1200)
    y = np.sin(3 * dose) + rng.normal(size=places)[site] + rng.normal(0, 0.2, 1200)
    kernel = kernels.Constant(1.0) + LevelEffects(1.0, columns=[1], levels=(np.arange(places),))
    if has_local_part:
        kernel += kernels.Matern(amplitude=0.5, length_scale=0.5, columns=[0])
    process = Process(kernel, np.column_stack([dose, site]), y, np.full(1200, 0.04))
    some = np.arange(0, 1200, 7)
    held, exact = (conditioned(each, process).held_out(some, site) for each in (solver, "exact"))
    assert_close(held, exact, 0.04, 0.1 if has_local_part else 1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", ["matern 3/2", "composed", "linear"])
@pytest.mark.parametrize("spread", ["none", "wide"])
def test_variances_may_be_zero_or_differ_by_many_orders(spread, name, solver):
    rng, (kernel, formula) = np.random.default_rng(0), ZOO[name]
    X = rows(700)
    truth = rng.multivariate_normal(np.zeros(700), formula(X, X), method="eigh")
    variances = np.zeros(600) if spread == "none" else 10 ** rng.uniform(-8, 8, 600)
    process = Process(kernel, X[:600], rng.normal(truth[:600], np.sqrt(variances)), variances)
    posterior, everyone = conditioned(solver, process), np.arange(600)
    score = SOLVERS[solver].scorer(process).likelihood_score(process)
    assert np.isfinite(np.hstack(score)).all()
    for (mean, variance), actual in [
        (posterior.predict(X[600:]), truth[600:]),
        (posterior.held_out(everyone, everyone), truth[:600]),
    ]:
        z = (mean - actual) / np.sqrt(variance + 1e-12)
        assert np.mean(z**2) < 3
        assert name == "linear" or np.mean(z**2) > 0.3
    if spread == "none":
        np.testing.assert_allclose(posterior.mean(X[:600]), truth[:600], atol=1e-4)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_covariance_of_many_tiles_needs_no_second_matrix(solver):
    rng, (kernel, formula) = np.random.default_rng(0), ZOO["matern 3/2"]
    X, new = rows(40), rows(3000, seed=1)
    posterior = conditioned(solver, Process(kernel, X, rng.normal(size=40), np.full(40, 0.1)))
    total = np.zeros((3000, 3000))
    assert peak_megabytes(lambda: posterior.add_covariance(new, 2.0, total)) < 0.5 * 72
    some = new[::9]
    explained = formula(some, X) @ np.linalg.solve(
        formula(X, X) + 0.1 * np.eye(40), formula(X, some)
    )
    np.testing.assert_allclose(total[::9, ::9], 2 * (formula(some, some) - explained), atol=1e-8)
    np.testing.assert_array_equal(total, total.T)


@pytest.mark.parametrize("solver", SOLVERS)
def test_memory_is_linear_in_the_columns(solver):
    X = np.random.default_rng(0).normal(size=(40, 1999))
    kernel = kernels.Matern(amplitude=1.0, length_scale=np.full(1999, 60.0)) + Curves(0.01)
    process, everyone = Process(kernel, X, X[:, 0], np.full(40, 0.1)), np.arange(40)

    def work():
        SOLVERS[solver].scorer(process).likelihood_score(process)
        posterior = conditioned(solver, process)
        posterior.predict(X)
        posterior.held_out(everyone, everyone)

    assert peak_megabytes(work) < 150


def test_more_features_than_rows():
    X = np.random.default_rng(0).normal(size=(15, 4))
    kernel = kernels.Matern(amplitude=1.0, length_scale=2.0) + Curves(np.full(4, 0.5))
    process, everyone = Process(kernel, X, X[:, 0], np.full(15, 0.1)), np.arange(15)
    answers = [
        [
            *solver.scorer(process).likelihood_score(process),
            *solver.condition(process).predict(X + 0.3),
            *solver.condition(process).held_out(everyone, everyone // 2),
        ]
        for solver in (ExactSolver(), NeighborSolver(15, 15))
    ]
    np.testing.assert_allclose(*map(np.hstack, answers), atol=1e-8)
