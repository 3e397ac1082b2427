"""Both solvers against dense algebra written from the definitions."""

from dataclasses import replace
from graphlib import TopologicalSorter

import numpy as np
import pytest
from kernel_zoo import ZOO, rows
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from kriglet import kernels
from kriglet.gp.kernels.space import ThetaSpace
from kriglet.gp.solvers import neighbors
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.gp.solvers.metric import Metric, metric_of
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.gp.solvers.ordering import Blocking, ordered_blocks
from kriglet.gp.solvers.search import Search
from kriglet.gp.solvers.vecchia import VecchiaScorer

ROWS = 37
FOLDS = np.array_split(np.arange(ROWS), 5)
COMPLETE = {
    "exact": ExactSolver(),
    "all neighbours": NeighborSolver(ROWS, ROWS),
    "one cell": NeighborSolver(tuning_neighbors=ROWS),
}
SOLVERS = COMPLETE | {"few neighbours": NeighborSolver(9, 6, tuning_rows=25)}


def process_of(name, count=ROWS):
    rng = np.random.default_rng(2)
    return Process(ZOO[name][0], rows(count), rng.normal(size=count), rng.uniform(0.2, 0.6, count))


def naive(process, formula, known, X):
    covariance = formula(process.X[known], process.X[known]) + np.diag(process.variances[known])
    weights = np.linalg.solve(covariance, formula(process.X[known], X)).T
    return weights @ process.targets[known], formula(X, X) - weights @ formula(process.X[known], X)


@pytest.mark.parametrize("solver", COMPLETE)
@pytest.mark.parametrize("name", ZOO)
def test_likelihood_and_predictions(name, solver):
    process, formula, solver = process_of(name), ZOO[name][1], COMPLETE[solver]
    covariance = formula(process.X, process.X) + np.diag(process.variances)
    expected = multivariate_normal(cov=covariance).logpdf(process.targets)
    assert solver.scorer(process).log_likelihood(process) == pytest.approx(expected, rel=1e-9)

    new, posterior = rows(8, seed=5), solver.condition(process)
    mean, joint = naive(process, formula, slice(None), new)
    np.testing.assert_allclose(posterior.predict(new), [mean, joint.diagonal()], atol=1e-8)
    np.testing.assert_allclose(posterior.mean(new), posterior.predict(new).mean, atol=1e-12)
    total = np.ones((8, 8))
    posterior.add_covariance(new, 0.5, total)
    np.testing.assert_allclose(total, 1 + 0.5 * joint, atol=1e-8)


def test_a_matrix_built_in_several_strips():
    process = process_of("composed", 700)
    covariance = ZOO["composed"][1](process.X, process.X) + np.diag(process.variances)
    expected = multivariate_normal(cov=covariance).logpdf(process.targets)
    assert ExactSolver().scorer(process).log_likelihood(process) == pytest.approx(expected)
    check_gradient(ExactSolver().scorer(process).likelihood_score, process, atol=0.03)


@pytest.mark.parametrize(
    ("solver", "name", "size"),
    [
        ("exact", "composed", 1),
        ("exact", "composed", 8),
        ("all neighbours", "composed", 1),
        ("all neighbours", "absolute", 8),
        ("all neighbours", "composed", 8),
        ("all neighbours", "codes", 5),
        ("one cell", "composed", 1),
        ("one cell", "composed", 3),
        ("one cell", "codes", 30),
        ("all neighbours", "curves", 1),
        ("all neighbours", "curves", 30),
    ],
)
def test_held_out_values_equal_refitting(solver, name, size):
    process, groups = process_of(name), np.arange(ROWS) // size
    mean, variance = COMPLETE[solver].condition(process).held_out(np.arange(ROWS), groups)
    for group in np.unique(groups):
        inside = groups == group
        expected, joint = naive(process, ZOO[name][1], ~inside, process.X[inside])
        np.testing.assert_allclose(mean[inside], expected, atol=1e-8)
        np.testing.assert_allclose(variance[inside], joint.diagonal(), atol=1e-8)


@pytest.mark.parametrize("solver", COMPLETE)
@pytest.mark.parametrize("name", ["composed", "curves"])
def test_cross_validation_equals_refitting_fold_by_fold(name, solver):
    process, formula = process_of(name), ZOO[name][1]
    refitted = [
        naive(process, formula, np.setdiff1d(np.arange(ROWS), fold), process.X[fold])[0]
        for fold in FOLDS
    ]
    expected = np.mean((np.concatenate(refitted) - process.targets) ** 2)
    score = COMPLETE[solver].scorer(process, FOLDS).error_score(process)
    assert score.value == pytest.approx(expected, rel=1e-9)


def check_gradient(objective, process, step=1e-5, atol=1e-6):
    space = ThetaSpace(process.kernel.slots(process.X, 1.0))
    direction = np.random.default_rng(0).normal(size=len(process.X))

    def at(theta, nudge=0.0):
        kernel = process.kernel.with_values(space.values(theta))
        moved = replace(process, kernel=kernel, variances=process.variances + nudge * direction)
        return objective(moved).value

    score = objective(process)
    steps = step * np.eye(len(space.start))
    numeric = [(at(space.start + h) - at(space.start - h)) / (2 * step) for h in steps]
    np.testing.assert_allclose(score.by_kernel, numeric, rtol=1e-5, atol=atol)
    numeric = (at(space.start, step) - at(space.start, -step)) / (2 * step)
    assert score.by_variance @ direction == pytest.approx(numeric, rel=1e-5, abs=atol)


@pytest.mark.parametrize("objective", ["likelihood_score", "error_score"])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", ZOO)
def test_gradients_agree_with_finite_differences(name, solver, objective):
    process = process_of(name)
    check_gradient(getattr(SOLVERS[solver].scorer(process, FOLDS), objective), process)


@pytest.mark.parametrize("scored", [ROWS, 20])
def test_blocks_give_vecchias_product_of_conditionals(scored):
    process, formula = process_of("absolute"), ZOO["absolute"][1]
    blocking, expected, seen = Blocking(scored, own=4, neighbors=6), 0.0, []
    points = metric_of(process, 6)(process.X)
    for block in ordered_blocks(points, [points], blocking):
        near, own = (part[part >= 0] for part in (block[:-4], block[-4:]))
        mean, covariance = naive(process, formula, near, process.X[own])
        covariance += np.diag(process.variances[own])
        expected += multivariate_normal(mean, covariance).logpdf(process.targets[own])
        seen += own.tolist()
    assert len(set(seen)) == len(seen) == pytest.approx(scored, abs=3)
    scorer = VecchiaScorer(process, blocking, (), 6)
    assert scorer.log_likelihood(process) == pytest.approx(expected)


@pytest.mark.parametrize("name", [name for name in ZOO if LocalPlusTrend(ZOO[name][0]).local.terms])
def test_the_gradient_of_small_blocks(name):
    process = process_of(name)
    check_gradient(VecchiaScorer(process, Blocking(30, 4, 6), (), 6).likelihood_score, process)


def test_no_block_is_its_own_ancestor():
    points = rows(500)
    table = ordered_blocks(
        points, [points[:, :1], points[:, 1:]], Blocking(500, own=8, neighbors=16)
    )
    owner = {row: block for block, own in enumerate(table[:, -8:]) for row in own if row >= 0}
    parents = {
        at: {owner[row] for row in near if row >= 0} for at, near in enumerate(table[:, :-8])
    }
    assert len(owner) == 500
    assert len(list(TopologicalSorter(parents).static_order())) == len(table)


@pytest.mark.parametrize("solver", SOLVERS)
def test_repeated_rows_without_noise_give_finite_answers(solver):
    X = np.repeat(np.linspace(0, 1, 15), 2)[:, None]
    kernel = kernels.SquaredExponential(amplitude=1.0, length_scale=3.0)
    process = Process(kernel, X, X[:, 0] ** 2, np.zeros(30))
    mean, variance = SOLVERS[solver].condition(process).predict(X + 0.01)
    np.testing.assert_allclose(mean, (X[:, 0] + 0.01) ** 2, atol=2e-3)
    assert np.all(variance > 0)


def test_the_metric_follows_the_length_scales():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    kernel = kernels.Matern(amplitude=1.0, length_scale=np.array([0.5, 2.0, 1e4]))
    metric = Metric.learn(kernel, X, 30)
    assert metric.numbers.tolist() == [0, 1]
    assert metric.steps[1] / metric.steps[0] == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize("group_size", [3, 100])
def test_neighbours_outside_a_group_are_near_and_outside(group_size):
    points = np.sort(np.random.default_rng(0).normal(size=(400, 2)), axis=0)
    groups = np.arange(400) // group_size
    found = Search(points).outside_group(np.arange(400), groups, 5)
    distances = np.where(groups[:, None] == groups, np.inf, cdist(points, points))
    fifth = np.sort(distances, axis=1)[:, [4]]
    assert np.all(np.take_along_axis(distances, found, axis=1) <= 2 * fifth)


def test_the_size_of_a_neighbourhood_follows_the_kernel(monkeypatch):
    rng = np.random.default_rng(0)

    def settled(solver, kernel, inputs):
        X = rng.normal(size=(2000, inputs))
        return solver.settled(Process(kernel, X, X[:, 0], np.full(2000, 1e-4)))

    markov = kernels.Exponential(amplitude=1.0, length_scale=1.0)
    smooth = kernels.SquaredExponential(amplitude=1.0, length_scale=2.0)
    assert settled(NeighborSolver(exact_rows=2000), markov, 1).expert_rows == 320
    assert settled(NeighborSolver(exact_rows=1999), smooth, 8).expert_rows > 1000
    assert settled(NeighborSolver(exact_rows=2000), smooth, 8) == ExactSolver()
    assert settled(NeighborSolver(10, exact_rows=2000), smooth, 8).neighbors == 10

    monkeypatch.setattr(neighbors, "_BUDGET", 2000 * 500)
    assert settled(NeighborSolver(), smooth, 8).expert_rows == 500
    monkeypatch.setattr(neighbors, "_MOST_PARTITIONED_ROWS", 1000)
    assert settled(NeighborSolver(), markov, 1) == NeighborSolver(31)
    assert settled(NeighborSolver(), smooth, 8) == NeighborSolver(95)
    monkeypatch.setattr(neighbors, "_BUDGET", 2000 * 50)
    assert settled(NeighborSolver(), smooth, 8) == NeighborSolver(47)
