"""A Euclidean space in which rows are near when the kernel finds them alike."""

from dataclasses import dataclass

import numpy as np

from kriglet.gp.kernels.base import Kernel, spreads
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.runtime.arrays import Floats, Ints, mapped_rows, spread_sample

_STEPS = np.geomspace(1e-5, 4, 60)
# Inputs this much narrower than a neighbourhood would only slow the search down.
_NEGLIGIBLE = 0.03
_UNRELATED = np.sqrt([2.0, 3.0, 5.0])


@dataclass(frozen=True)
class Metric:
    """Each input divided by the step along it that costs the same covariance.

    The steps are found by probing the kernel, so any sum, product or user's kernel has a metric.
    Their common cost is the one at which a box of such steps holds a neighbourhood's share of rows.
    """

    numbers: Ints
    steps: Floats
    codes: Ints
    code_gaps: Floats

    @classmethod
    def learn(cls, kernel: Kernel, X: Floats, neighbors: int) -> "Metric":
        sample = X[spread_sample(len(X), 5000)]
        is_code = np.zeros(X.shape[1], dtype=bool)
        is_code[[code for leaf in kernel.leaves() for code in leaf.code_columns]] = True
        scales = spreads(sample)
        losses = _losses(kernel, np.median(sample, axis=0), np.where(is_code, 1e6, scales))
        losses[np.ptp(sample, axis=0) == 0] = 0
        losses = np.maximum(losses, 1e-14 * losses.max() * _STEPS**2 + 1e-300)
        costs = np.geomspace(losses.min(), losses.max(), 200)
        steps = np.array([_step_costing(costs, along) for along in losses])
        shares = np.minimum(steps / 2, 1)
        for column in np.flatnonzero(is_code):
            alike = np.sum((np.unique(sample[:, column], return_counts=True)[1] / len(sample)) ** 2)
            shares[column] = np.where(costs < losses[column, -1], alike, 1)
        chosen = int(np.searchsorted(shares.prod(axis=0)[:-1], neighbors / len(X)))
        extents = np.where(is_code, np.sqrt(losses[:, -1] / costs[chosen]), 1 / steps[:, chosen])
        matters = extents >= _NEGLIGIBLE * min(extents.max(), 1)
        numbers, codes = np.flatnonzero(matters & ~is_code), np.flatnonzero(matters & is_code)
        return cls(numbers, (scales / extents)[numbers], codes, extents[codes])

    def __call__(self, X: Floats) -> Floats:
        return mapped_rows(self._points, X)

    def _points(self, X: Floats) -> Floats:
        parts = [X.take(self.numbers, axis=1) / self.steps]
        for column, gap in zip(self.codes, self.code_gaps, strict=True):
            # Unrelated angles scatter the levels at roughly equal distances from one another.
            angles = (X[:, column, None] + 1) ** 2 * _UNRELATED
            parts.append(gap * np.sqrt(2) * (angles - np.floor(angles)))
        return np.concatenate(parts, axis=1)


def metric_of(process: Process, neighbors: int) -> Metric:
    return Metric.learn(LocalPlusTrend(process.kernel).local, process.X, neighbors)


def _losses(kernel: Kernel, center: Floats, scales: Floats) -> Floats:
    """For each input and step, the most that the function's variogram reaches up to that step."""
    return np.maximum.accumulate(kernel.variogram(center, np.outer(scales, _STEPS)), axis=1)


def _step_costing(costs: Floats, losses: Floats) -> Floats:
    """The step at which the loss reaches each cost, growing as its root beyond the last probe."""
    within = np.exp(np.interp(np.log(costs), np.log(losses), np.log(_STEPS)))
    return within * np.sqrt(np.maximum(costs / losses[-1], 1))
