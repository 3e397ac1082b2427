"""The Gaussian process in which each row is conditioned on its nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from kriglet.gp.solvers.exact import ExactPosterior, ExactSolver
from kriglet.gp.solvers.interface import SMALLEST_VARIANCE, Moments, Process, Solver
from kriglet.gp.solvers.metric import Metric
from kriglet.gp.solvers.neighborhoods import Conditionals, Neighborhoods
from kriglet.gp.solvers.search import Search, earlier_neighbors
from kriglet.gp.solvers.split import Split
from kriglet.gp.solvers.vecchia import TrendFit, VecchiaScorer
from kriglet.runtime.arrays import Floats, Ints, blocks, spread_sample
from kriglet.runtime.threads import map_threads

_TREND_ROWS = 20_000
_JOINT_ROWS = 4000
_MEMBERS_AT_ONCE = 15_000
_MOST_LEVERAGE = 0.95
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

    def scorer(self, process: Process, folds: Sequence[Ints] = ()) -> VecchiaScorer:
        posterior, rows, count = self.condition(process), self.tuning_rows, self.tuning_neighbors
        # On a smooth function of many inputs, distant rows still matter once the near ones are
        # known. Small neighbourhoods then mislead the tuning, and fewer large ones do better.
        if self.neighbors is None:
            gain = posterior.log_variance(count) - posterior.log_variance(_DEEP_NEIGHBORS)
            if gain > _DEEP_GAIN:
                rows, count = rows // 5, _DEEP_NEIGHBORS
        return VecchiaScorer(process, posterior.search.points, folds, rows, count)

    def condition(self, process: Process) -> "NeighborPosterior":
        return NeighborPosterior(process, self)

    def settled(self, process: Process) -> Solver:
        if self.neighbors is not None:
            return self
        count = _worthwhile_neighbors(self.condition(process), len(process.X))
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

    def predict(self, X: Floats) -> Moments:
        trend, count = self._trend, self.neighbors

        def predict_block(rows: slice) -> Floats:
            found = self.search.nearest(self._metric(X[rows]), count)
            own = len(self._process.X) + np.arange(len(found))
            residuals, features, local = self._contrast(own, found, X[rows])
            return np.array([features @ trend.mean - residuals, local + trend.variance(features)])

        return Moments(*np.hstack(map_threads(predict_block, self._blocks(len(X), count))))

    def covariance(self, X: Floats) -> Floats:
        """Correlations from the exact process on the rows near `X`; variances as predicted."""
        found = self.search.nearest(self._metric(X), self.neighbors).T.ravel()
        near = found[np.sort(np.unique(found, return_index=True)[1])[:_JOINT_ROWS]]
        process = self._process
        joint = ExactPosterior(
            Process(process.kernel, process.X[near], process.targets[near], process.variances[near])
        ).covariance(X)
        variance = self.predict(X).variance
        ratio = np.sqrt(variance / np.maximum(joint.diagonal(), variance * 1e-3))
        return joint * np.outer(ratio, ratio)

    def held_out(self, rows: Ints, groups: Ints, rough: bool = False) -> Moments:
        count = self._solver.tuning_neighbors if rough else self.neighbors
        trend, found = self._trend, self.search.outside_group(rows, groups, count)

        def hold_out_block(part: slice) -> Floats:
            residuals, features, local = self._contrast(rows[part], found[part])
            # The trend has seen the row; its leverage says by how much that flatters.
            keep = 1 - np.minimum(trend.variance(features) / local, _MOST_LEVERAGE)
            return np.array([residuals - features @ trend.mean, local]) / keep

        residual, variance = np.hstack(
            [np.empty((2, 0)), *map_threads(hold_out_block, self._blocks(len(rows), count))]
        )
        latent = np.maximum(variance - self._process.variances[rows], SMALLEST_VARIANCE * variance)
        return Moments(self._process.targets[rows] - residual, latent)

    def log_variance(self, count: int) -> float:
        """The typical log variance of a target, given the trend and `count` neighbours."""
        everyone = np.arange(len(self._process.X))
        rows = spread_sample(len(everyone), _PROBE_ROWS)
        found = self.search.outside_group(rows, everyone, count)
        return float(np.log(self._contrast(rows, found)[2]).mean())

    @cached_property
    def _trend(self) -> TrendFit:
        if not self._split.trends:
            return TrendFit(np.empty((0, 0)), np.empty(0), np.empty(0))
        count = self._solver.tuning_neighbors
        rows, found = earlier_neighbors(self.search.points, _TREND_ROWS, count)
        parts = map_threads(
            lambda part: self._contrast(rows[part], found[part]), self._blocks(len(rows), count)
        )
        residuals, features, variance = map(np.concatenate, zip(*parts, strict=True))
        return TrendFit(features, residuals, variance)

    def _contrast(
        self, rows: Ints, found: Ints, new: Floats | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """What the neighbours leave of each row's target and trend features, and its variance.

        Rows numbered past the training rows are those of `new`, with no noise and a target of 0.
        """
        layout, process = Neighborhoods(rows, found), self._process
        old = layout.used[layout.used < len(process.X)]
        X = process.X[old] if new is None else np.vstack([process.X[old], new])
        padding = 0, len(X) - len(old)
        conditionals = Conditionals(
            self._split.local, layout, X, np.pad(process.variances[old], padding)
        )
        return (
            conditionals.contrasts @ np.pad(process.targets[old], padding),
            self._split.features(X, conditionals.contrasts),
            conditionals.variance,
        )

    def _blocks(self, rows: int, neighbors: int) -> list[slice]:
        return blocks(rows, _MEMBERS_AT_ONCE // min(neighbors, len(self._process.X)))
