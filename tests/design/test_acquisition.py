"""The acquisition's closed forms, against brute force."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import integrate, stats

from kriglet.design.acquisition import Improvement, log_ramp
from kriglet.design.front import extends, on_front, open_boxes
from kriglet.design.goals import Limit, Objective
from kriglet.design.warp import Warp
from kriglet.gp.solvers.interface import Moments


class Unwarped:
    def forward(self, y):
        return y


@dataclass
class Stated:
    """A posterior whose mean is one column of the settings, and whose sd is the last."""

    column: int
    warp = Unwarped()

    def scores(self, X):
        return Moments(X[:, self.column], X[:, -1] ** 2)


@pytest.mark.parametrize("z", [-300, -40, -5, -0.1, 0, 2, 30])
def test_log_ramp(z):
    shift = stats.norm.logpdf(min(z, 0))
    reach = 40 / max(-z, 1) + max(z, 0)
    area, _ = integrate.quad(lambda t: t * np.exp(stats.norm.logpdf(t - z) - shift), 0, reach)
    assert log_ramp(np.array(z)) == pytest.approx(np.log(area) + shift, abs=1e-6)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_boxes_hold_once_each_point_that_extends_the_front(width):
    rng = np.random.default_rng(width)
    points, probes = rng.integers(1, 8, (30, width)) / 10, rng.random((2000, width))
    front = points[on_front(points)]
    low, high = open_boxes(front, np.zeros(width))
    holders = np.all((low < probes[:, None]) & (probes[:, None] < high), axis=2).sum(axis=1)
    is_new = ~np.all(points >= probes[:, None], axis=2).any(axis=1)
    np.testing.assert_array_equal(holders, is_new)
    np.testing.assert_array_equal(extends(front, probes), is_new)
    assert all(extends(np.delete(front, i, axis=0), front[i]) for i in range(len(front)))


def test_gain_in_volume_within_a_limit_matches_simulation():
    rivals = np.array([[1, 1, 0, 1e-9], [0, -0.5, 0, 1e-9], [3, -3, 5, 1e-9], [-1, 1.5, 0, 1e-9]])
    posteriors = {name: Stated(column) for column, name in enumerate("abc")}
    goals = [Objective("a", 1), Objective("b", -1)]
    gain = Improvement(posteriors, goals, [Limit("c", high=1)], rivals)

    rng = np.random.default_rng(0)
    a, b, c = rng.normal([0.8, 0.1, 0.6], 0.7, (1_000_000, 3)).T
    x, y = rng.uniform([-2, -3], [4, 2.5], (1_000_000, 2)).T
    was_covered = ((x < 1) & (y > 1)) | ((x < 0) & (y > -0.5))
    expected = 6 * 5.5 * np.mean((x < a) & (y > b) & (c <= 1) & ~was_covered)
    assert np.exp(gain(np.array([[0.8, 0.1, 0.6, 0.7]]))) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("mean", [0.2, 1.1, 3.0])
def test_gain_in_aim_matches_integration(mean):
    gain = Improvement({"a": Stated(0)}, [Objective("a", 0, 1.0)], [], np.array([[0.5, 1e-9]]))
    expected = stats.norm(mean, 0.4).expect(lambda f: 0.5 - abs(f - 1), lb=0.5, ub=1.5)
    assert np.exp(gain(np.array([[mean, 0.4]]))) == pytest.approx(expected, rel=1e-3)


def test_warp_rises_inverts_and_is_not_stretched_by_a_slip():
    y = np.random.default_rng(0).normal(50, 10, 30)
    warp, probes = Warp.learn(np.r_[y, 5000]), np.linspace(-500, 9000, 999)
    assert np.all(np.diff(warp.forward(probes)) > 0)
    np.testing.assert_allclose(warp.inverse(warp.forward(probes)), probes, atol=1e-6)
    assert warp.forward(y).std() > 0.8
