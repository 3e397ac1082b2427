"""The acquisition's closed forms, against brute force."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import integrate, stats

from kriglet.design.acquisition.improvement import ExpectedImprovement
from kriglet.design.acquisition.normal import log_h
from kriglet.design.acquisition.variance import VarianceReduction
from kriglet.design.goals import Limit, Objective
from kriglet.design.pareto import improves_on, is_non_dominated, non_dominated_boxes
from kriglet.design.policy import REFERENCE_MARGIN, WHOLE_FRONT_WEIGHT
from kriglet.design.surrogate import Surrogate
from kriglet.design.warp import Warp
from kriglet.gp.solvers.interface import Moments


class Unwarped:
    forward = inverse = staticmethod(np.asarray)


@dataclass
class Stated:
    """A surrogate whose mean is one column of the settings, and whose sd is the last."""

    column: int
    responses: Callable = np.asarray
    warp = Unwarped()
    slopes = Surrogate.slopes

    def scores(self, X):
        return Moments(X[:, self.column], X[:, -1] ** 2)


@pytest.mark.parametrize("z", [-300, -40, -5, -0.1, 0, 2, 30])
def test_log_ramp(z):
    shift = stats.norm.logpdf(min(z, 0))
    reach = 40 / max(-z, 1) + max(z, 0)
    area, _ = integrate.quad(lambda t: t * np.exp(stats.norm.logpdf(t - z) - shift), 0, reach)
    assert log_h(np.array(z)) == pytest.approx(np.log(area) + shift, abs=1e-6)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_boxes_hold_once_each_point_that_extends_the_front(width):
    rng = np.random.default_rng(width)
    points, probes = rng.integers(1, 8, (30, width)) / 10, rng.random((2000, width))
    front = points[is_non_dominated(points)]
    low, high = non_dominated_boxes(front, np.zeros(width))
    holders = np.all((low < probes[:, None]) & (probes[:, None] < high), axis=2).sum(axis=1)
    is_new = ~np.all(points >= probes[:, None], axis=2).any(axis=1)
    np.testing.assert_array_equal(holders, is_new)
    np.testing.assert_array_equal(improves_on(front, probes), is_new)
    assert all(improves_on(np.delete(front, i, axis=0), front[i]) for i in range(len(front)))


@pytest.mark.parametrize("least", [-np.inf, 0.5])
def test_hypervolume_improvement_matches_simulation(least):
    """With a limit on a third response, a stretched scale, and perhaps a limit on an objective."""

    def stretched(scores):
        return scores + 2 * np.maximum(scores, 0)

    runs = np.array([[1, 1, 0, 1e-9], [0, -0.5, 0, 1e-9], [3, -3, 5, 1e-9], [-1, 1.5, 0, 1e-9]])
    surrogates = {"a": Stated(0, stretched), "b": Stated(1), "c": Stated(2)}
    goals, limits = [Objective("a", 1), Objective("b", -1)], [Limit("c", high=1), Limit("a", least)]
    settings = np.array([[-2, 3, 0, 0], [0.2, 0.4, 0, 0], [2, -3, 0, 0], [3, -4, 0, 0]])
    masses = np.array([0.3, 0.4, 0.2, 0.1])  # so the second setting is the typical one
    gain = ExpectedImprovement(surrogates, goals, limits, runs).with_typical(settings, masses)

    rng = np.random.default_rng(0)
    a, b, c = rng.normal([0.8, 0.1, 0.6], 0.7, (1_000_000, 3)).T
    left, top = max(stretched(least), -1 - REFERENCE_MARGIN), 1.5 + REFERENCE_MARGIN
    x, y = rng.uniform([left, -3], [12, top], (1_000_000, 2)).T
    was_covered = ((x < 3) & (y > 1)) | ((x < 0) & (y > -0.5))
    beats_typical = (y < 0.4) & (x > stretched(least if least > -np.inf else 0.2))
    weights = np.where(beats_typical, 1, WHOLE_FRONT_WEIGHT)
    share = np.mean(weights * ((x < stretched(a)) & (y > b) & ~was_covered))
    expected = (12 - left) * (top + 3) * share * np.mean((c <= 1) & (a >= least))
    assert np.exp(gain(np.array([[0.8, 0.1, 0.6, 0.7]]))) == pytest.approx(expected, rel=0.03)


def test_variance_reduction_is_what_conditioning_on_the_run_gives():
    rng = np.random.default_rng(0)
    X, points, trials, weights = *rng.random((3, 12, 2)), rng.random(12)
    y = np.sin(5 * X[:, 0]) + X[:, 1] + rng.normal(0, 0.1, 12)
    surrogate = Surrogate.fit(X, y, Warp.of_power(y, 1), np.zeros(2, bool), 0, (-9, 9))
    reduction = VarianceReduction({"y": surrogate}, [], points, {"y": weights})
    after = [surrogate.with_pending(each[None]).scores(points).variance for each in trials]
    expected = (surrogate.scores(points).variance - after) @ weights
    np.testing.assert_allclose(np.exp(reduction(trials)), expected, rtol=1e-5)


@pytest.mark.parametrize("power", [1, 0.5, 0])
def test_a_power_warp_is_box_cox_standardised(power):
    y = np.random.default_rng(0).uniform(1, 30, 40)
    warp, exact = Warp.of_power(y, power), stats.boxcox(y, power)
    np.testing.assert_allclose(warp.forward(y), stats.zscore(exact), atol=1e-4)
    jacobian = np.sum((power - 1) * np.log(y) - np.log(exact.std()))
    assert warp.log_jacobian(y) == pytest.approx(jacobian, abs=0.1)


@pytest.mark.parametrize("mean", [0.2, 1.1, 3.0])
def test_gain_in_aim_matches_integration(mean):
    gain = ExpectedImprovement(
        {"a": Stated(0)}, [Objective("a", 0, 1.0)], [], np.array([[0.5, 1e-9]])
    )
    expected = stats.norm(mean, 0.4).expect(lambda f: 0.5 - abs(f - 1), lb=0.5, ub=1.5)
    assert np.exp(gain(np.array([[mean, 0.4]]))) == pytest.approx(expected, rel=1e-3)


def test_warp_rises_inverts_and_is_not_stretched_by_a_slip():
    y = np.random.default_rng(0).normal(50, 10, 30)
    warp, probes = Warp.of_ranks(np.r_[y, 5000]), np.linspace(-500, 9000, 999)
    assert np.all(np.diff(warp.forward(probes)) > 0)
    np.testing.assert_allclose(warp.inverse(warp.forward(probes)), probes, atol=1e-6)
    assert warp.forward(y).std() > 0.8
