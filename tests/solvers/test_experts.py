"""Prediction from overlapping cells, against dense algebra in each cell and the exact solver."""

from dataclasses import replace

import numpy as np
import pytest
from kernel_zoo import ZOO, rows

from kriglet import kernels
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.metric import metric_of
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.gp.solvers.partition import Partition

SOLVER = NeighborSolver(expert_rows=100)


def drawn(name, count=800):
    rng, (kernel, formula), X = np.random.default_rng(0), ZOO[name], rows(count)
    y = np.linalg.cholesky(formula(X, X) + 0.1 * np.eye(count)) @ rng.normal(size=count)
    return Process(kernel, X, y, np.full(count, 0.1))


def blended(process, formula, new, hidden=lambda place: []):
    metric = metric_of(process, SOLVER.tuning_neighbors)
    experts, moments = Partition(metric(process.X), SOLVER.expert_rows), np.zeros((2, len(new)))
    for place, expert, weight in zip(*experts.shares(metric(new)), strict=True):
        own, x = (
            process.take(np.setdiff1d(experts.members[experts.span(expert)], hidden(place))),
            new[[place]],
        )
        cross = formula(own.X, x)[:, 0]
        kriging = np.linalg.solve(formula(own.X, own.X) + np.diag(own.variances), cross)
        moments[0, place] += weight * kriging @ own.targets
        moments[1, place] += weight * (formula(x, x)[0, 0] - kriging @ cross)
    return moments


def test_a_prediction_is_a_blend_of_kriging_in_each_expert():
    process, new = drawn("absolute"), rows(40, seed=1)
    expected = blended(process, ZOO["absolute"][1], new)
    np.testing.assert_allclose(SOLVER.condition(process).predict(new), expected, atol=1e-9)


@pytest.mark.parametrize("group_size", [1, 3, 100])
def test_held_out_values_are_that_same_blend_without_the_group(group_size):
    process, some = drawn("absolute"), np.arange(0, 800, 20)
    groups = np.arange(800) // group_size
    expected = blended(
        process,
        ZOO["absolute"][1],
        process.X[some],
        lambda place: np.flatnonzero(groups == groups[some[place]]),
    )
    np.testing.assert_allclose(
        SOLVER.condition(process).held_out(some, groups), expected, atol=1e-9
    )


@pytest.mark.parametrize("has_trend", [False, True])
def test_experts_come_close_to_the_exact_process(has_trend):
    process, new, everyone = drawn("matern 3/2"), rows(300, seed=1), np.arange(800)
    if has_trend:
        kernel = process.kernel + kernels.Constant(3.0) + kernels.Linear(2.0)
        process = replace(process, kernel=kernel, targets=process.targets + 2 * process.X[:, 0])
    blocks = np.digitize(process.X[:, 0], [-1, -0.3, 0.3, 1])
    posteriors = (
        NeighborSolver(expert_rows=250).condition(process),
        ExactSolver().condition(process),
    )
    for ask in (
        lambda posterior: posterior.predict(new),
        lambda posterior: posterior.held_out(everyone, everyone),
        lambda posterior: posterior.held_out(everyone, blocks),
    ):
        ours, exact = map(ask, posteriors)
        sd = np.sqrt(exact.variance + 0.1)
        assert np.sqrt(np.mean(((ours.mean - exact.mean) / sd) ** 2)) < 0.25
        assert np.mean(np.sqrt(ours.variance + 0.1) / sd) == pytest.approx(1, abs=0.04)


def test_an_answer_depends_on_neither_its_batch_nor_earlier_ones():
    process, new = drawn("composed"), rows(200, seed=1)
    together, posterior = SOLVER.condition(process).predict(new), SOLVER.condition(process)
    alone = np.hstack([posterior.predict(row[None]) for row in new[:20]])
    np.testing.assert_allclose(alone, np.array(together)[:, :20], rtol=1e-6)
    np.testing.assert_array_equal(posterior.mean(new), together.mean)


def test_the_surface_has_no_seams_even_where_a_grid_ties_the_centres():
    X = np.indices((32, 32)).reshape(2, -1).T.astype(float)
    y = np.random.default_rng(0).normal(size=len(X))
    kernel = kernels.Matern(amplitude=1.0, length_scale=8.0)
    posterior = NeighborSolver(expert_rows=64).condition(Process(kernel, X, y, np.ones(len(X))))

    def largest_steps(count):
        along = np.linspace(-5, 36, count)
        return abs(np.diff(posterior.predict(np.column_stack([along, along])))).max(axis=1)

    # Across a seam, a step would not shrink with the spacing.
    assert np.all(largest_steps(16_000) < 0.3 * largest_steps(4000))


def test_a_table_with_few_distinct_places():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 3, size=(1500, 1)).astype(float)
    kernel = kernels.Matern(amplitude=1.0, length_scale=1.0) + kernels.Constant(1.0)
    process = Process(kernel, X, rng.normal(X[:, 0], 0.3), np.full(1500, 0.09))
    posterior, everyone = SOLVER.condition(process), np.arange(1500)
    np.testing.assert_allclose(posterior.mean(X[:50]), X[:50, 0], atol=0.1)
    np.testing.assert_allclose(posterior.held_out(everyone, everyone).mean, X[:, 0], atol=0.15)


@pytest.mark.parametrize("solver", [SOLVER, NeighborSolver(20), ExactSolver()])
def test_no_rows_and_absurdly_distant_ones(solver):
    process = drawn("matern 3/2", 300)
    posterior = solver.condition(replace(process, kernel=process.kernel + kernels.Constant(1.0)))
    assert np.shape(posterior.predict(np.empty((0, 3)))) == (2, 0)
    assert np.shape(posterior.held_out(np.arange(0), np.arange(300))) == (2, 0)
    mean, variance = posterior.predict(np.array([[1e100, 0, 0], [1e9, -1e9, 0]]))
    assert np.all((abs(mean) < 1) & (variance >= 1) & (variance < 2))
