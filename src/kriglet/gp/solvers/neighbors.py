"""The Gaussian process in which each row is conditioned on its nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from kriglet.gp.solvers.exact import ExactPosterior, ExactSolver
from kriglet.gp.solvers.interface import (
    SMALLEST_VARIANCE,
    Moments,
    Posterior,
    Process,
    Scorer,
    Solver,
)
from kriglet.gp.solvers.metric import Metric
from kriglet.gp.solvers.neighborhoods import MEMBERS_AT_ONCE, Conditionals, Neighborhoods, contrast
from kriglet.gp.solvers.regression import RegressionPosterior, RegressionScorer
from kriglet.gp.solvers.search import Search
from kriglet.gp.solvers.split import Split
from kriglet.gp.solvers.trend import GlobalTrend
from kriglet.gp.solvers.vecchia import VecchiaScorer
from kriglet.runtime.arrays import Floats, Ints, blocks, spread_sample
from kriglet.runtime.threads import map_threads

_JOINT_ROWS = 4000
_NEIGHBOR_COUNTS = (47, 95, 191, 383)
_MANY_NEIGHBORS = 191
_PROBE_ROWS = 96
# The fall in log predictive variance that one more neighbour must bring, and a factor on it by
# the table's size: small tables can afford many, and huge ones bring many rows to predict.
_PRICE_OF_NEIGHBOR = 4.5e-4
_PRICE_BY_ROWS = (0, 20_000, 40_000, 100_000), (0, 1, 1, 2.5)
_DEEP_NEIGHBORS = 127
_DEEP_GAIN = 0.4


@dataclass(frozen=True)
class NeighborSolver:
    """Tunes on `tuning_rows` rows with `tuning_neighbors` each, and predicts from `neighbors`.

    Unset, `neighbors` is chosen once the kernel is tuned. A process that then wants very many is
    conditioned exactly instead, if it has at most `exact_rows` rows.
    """

    # Neighbours are found again in the metric that the round before has learned.
    rounds: ClassVar[int] = 2

    neighbors: int | None = None
    tuning_neighbors: int = 23
    tuning_rows: int = 4000
    exact_rows: int = 0

    def scorer(self, process: Process, folds: Sequence[Ints] = ()) -> Scorer:
        if not Split(process.kernel).local.terms:
            return RegressionScorer(process, folds, self.tuning_rows)
        posterior = NeighborPosterior(process, self)
        rows, count = self.tuning_rows, self.tuning_neighbors
        # On a smooth function of many inputs, distant rows still matter once the near ones are
        # known. Small neighbourhoods then mislead the tuning, and fewer large ones do better.
        if self.neighbors is None:
            gain = posterior.log_variance(count) - posterior.log_variance(_DEEP_NEIGHBORS)
            if gain > _DEEP_GAIN:
                rows, count = rows // 5, _DEEP_NEIGHBORS
        return VecchiaScorer(process, posterior.search.points, folds, rows, count)

    def condition(self, process: Process) -> Posterior:
        if not Split(process.kernel).local.terms:
            return RegressionPosterior(process)
        return NeighborPosterior(process, self)

    def settled(self, process: Process) -> Solver:
        if self.neighbors is not None or not Split(process.kernel).local.terms:
            return self
        count = _worthwhile_neighbors(NeighborPosterior(process, self), len(process.X))
        if count >= _MANY_NEIGHBORS and len(process.X) <= self.exact_rows:
            return ExactSolver()
        return replace(self, neighbors=count)


def _worthwhile_neighbors(posterior: "NeighborPosterior", rows: int) -> int:
    """The fewest neighbours beyond which the model itself expects little gain."""
    price = _PRICE_OF_NEIGHBOR * np.interp(rows, *_PRICE_BY_ROWS)
    variances = map(posterior.log_variance, _NEIGHBOR_COUNTS)
    for count, (fewer, more) in zip(_NEIGHBOR_COUNTS, pairwise(variances), strict=False):
        if fewer - more < price * count:
            return count
    return _NEIGHBOR_COUNTS[-1]


def metric_of(process: Process, neighbors: int) -> Metric:
    return Metric.learn(Split(process.kernel).local, process.X, neighbors)


class NeighborPosterior:
    """Kriging from the nearest rows, around a trend fitted to the whole table."""

    def __init__(self, process: Process, solver: NeighborSolver) -> None:
        self._process, self._solver = process, solver
        self._split = Split(process.kernel)
        self._metric = metric_of(process, solver.tuning_neighbors)
        self.search = Search(self._metric(process.X))
        self.neighbors = solver.neighbors or solver.tuning_neighbors

    def mean(self, X: Floats) -> Floats:
        return self._predict(X, with_variance=False)[0]

    def predict(self, X: Floats) -> Moments:
        return Moments(*self._predict(X, with_variance=True))

    def add_covariance(self, X: Floats, weight: float, out: Floats) -> None:
        """Correlations from the exact process on the rows near `X`; variances as predicted."""
        found = self.search.nearest(self._metric(X), self.neighbors).T.ravel()
        near = found[np.sort(np.unique(found, return_index=True)[1])[:_JOINT_ROWS]]
        joint = ExactPosterior(self._process.take(near))
        joint.add_covariance(X, weight, out, self.predict(X).variance)

    def held_out(self, rows: Ints, groups: Ints, rough: bool = False) -> Moments:
        count = self._solver.tuning_neighbors if rough else self.neighbors
        found, without = self.search.outside_group(rows, groups, count), self._trend.without(groups)
        residual, variance = np.empty((2, len(rows)))
        for part in blocks(len(rows), self._trend.rows_at_once):
            left = contrast(self._process, rows[part], found[part])
            mean, doubt = without(rows[part], left.features)
            residual[part], variance[part] = left.residuals - mean, left.variance + doubt
        latent = np.maximum(variance - self._process.variances[rows], SMALLEST_VARIANCE * variance)
        return Moments(self._process.targets[rows] - residual, latent)

    def log_variance(self, count: int) -> float:
        """The typical log variance of a target, given the trend and `count` neighbours."""
        everyone = np.arange(len(self._process.X))
        rows = spread_sample(len(everyone), _PROBE_ROWS)
        found = self.search.outside_group(rows, everyone, count)
        local = replace(self._process, kernel=self._split.local)
        return float(np.log(contrast(local, rows, found).variance).mean())

    @cached_property
    def _trend(self) -> GlobalTrend:
        return GlobalTrend(self._process, self.search.points, self._solver.tuning_neighbors)

    def _predict(self, X: Floats, with_variance: bool) -> Floats:
        process, trend, moments = self._process, self._trend, np.empty((2, len(X)))
        detrended = trend.detrended

        def predict_block(rows: slice) -> None:
            found = self.search.nearest(self._metric(X[rows]), self.neighbors)
            # New rows are numbered after the training rows, and have no noise.
            layout = Neighborhoods(len(process.X) + np.arange(len(found)), found)
            old, padding = layout.used[: -len(found)], (0, len(found))
            used, noise = (
                np.vstack([process.X[old], X[rows]]),
                np.pad(process.variances[old], padding),
            )
            given = Conditionals(self._split.local, layout, used, noise)
            moments[0, rows] = trend.at(X[rows]) - given.contrasts @ np.pad(detrended[old], padding)
            if with_variance:
                features = self._split.features(used, given.contrasts)
                moments[1, rows] = given.variance + trend.coefficients.variance(features)

        rows_at_once = min(MEMBERS_AT_ONCE // self.neighbors, trend.rows_at_once)
        map_threads(predict_block, blocks(len(X), rows_at_once))
        return moments
