"""The Gaussian process in which each row is conditioned on its nearest neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from kriglet.runtime.arrays import Floats, Ints, blocks, spread_sample
from kriglet.runtime.threads import map_threads
from kriglet.solvers.exact import ExactPosterior
from kriglet.solvers.interface import SMALLEST_VARIANCE, Moments, Process
from kriglet.solvers.metric import Metric
from kriglet.solvers.neighborhoods import Conditionals, Neighborhoods
from kriglet.solvers.search import Search, earlier_neighbors
from kriglet.solvers.split import Split
from kriglet.solvers.vecchia import TrendFit, VecchiaScorer

_TREND_ROWS = 20_000
_JOINT_ROWS = 4000
_MEMBERS_AT_ONCE = 15_000
_MOST_LEVERAGE = 0.95
_NEIGHBOR_COUNTS = (47, 95, 191, 383)
_PROBE_ROWS = 64
# The fall in log predictive variance that one more neighbour must bring. It is lower on smaller
# tables, which can afford more, so that little changes where the exact solver hands over.
_PRICE_OF_NEIGHBOR = 4.5e-4
_FULL_PRICE_ROWS = 20_000


@dataclass(frozen=True)
class NeighborSolver:
    """Tunes on `tuning_rows` rows with `tuning_neighbors` each, and predicts from `neighbors`."""

    # Neighbours are found again in the metric that the round before has learned.
    rounds: ClassVar[int] = 2

    neighbors: int | None = None
    tuning_neighbors: int = 23
    tuning_rows: int = 4000

    def scorer(self, process: Process, folds: Sequence[Ints] = ()) -> VecchiaScorer:
        points = metric_of(process, self.tuning_neighbors)(process.X)
        return VecchiaScorer(process, points, folds, self.tuning_rows, self.tuning_neighbors)

    def condition(self, process: Process) -> "NeighborPosterior":
        return NeighborPosterior(process, self)


def metric_of(process: Process, neighbors: int) -> Metric:
    return Metric.learn(Split(process.kernel).local, process.X, neighbors)


class NeighborPosterior:
    """Kriging from the nearest rows, around a trend fitted to the whole table."""

    def __init__(self, process: Process, solver: NeighborSolver) -> None:
        self._process, self._solver = process, solver
        self._split = Split(process.kernel)
        self._metric = metric_of(process, solver.tuning_neighbors)
        self._search = Search(self._metric(process.X))

    def predict(self, X: Floats) -> Moments:
        trend, count = self._trend, self.neighbors

        def predict_block(rows: slice) -> Floats:
            found = self._search.nearest(self._metric(X[rows]), count)
            own = len(self._process.X) + np.arange(len(found))
            residuals, features, local = self._contrast(own, found, X[rows])
            return np.array([features @ trend.mean - residuals, local + trend.variance(features)])

        return Moments(*np.hstack(map_threads(predict_block, self._blocks(len(X), count))))

    def covariance(self, X: Floats) -> Floats:
        """Correlations from the exact process on the rows near `X`; variances as predicted."""
        found = self._search.nearest(self._metric(X), self.neighbors).T.ravel()
        near = found[np.sort(np.unique(found, return_index=True)[1])[:_JOINT_ROWS]]
        process = self._process
        joint = ExactPosterior(
            Process(process.kernel, process.X[near], process.targets[near], process.variances[near])
        ).covariance(X)
        variance = self.predict(X).variance
        ratio = np.sqrt(variance / np.maximum(joint.diagonal(), variance * 1e-3))
        return joint * np.outer(ratio, ratio)

    def held_out(self, rows: Ints, groups: Ints, rough: bool = False) -> Moments:
        return self._held_out(
            rows, groups, self._solver.tuning_neighbors if rough else self.neighbors
        )

    @cached_property
    def neighbors(self) -> int:
        """The number asked for, or else the fewest beyond which the model expects little gain."""
        if self._solver.neighbors is not None:
            return self._solver.neighbors
        everyone = np.arange(len(self._process.X))
        rows = spread_sample(len(everyone), _PROBE_ROWS)
        variances = (
            np.log(
                self._held_out(rows, everyone, count).variance + self._process.variances[rows]
            ).mean()
            for count in _NEIGHBOR_COUNTS
        )
        price = _PRICE_OF_NEIGHBOR * min(len(everyone) / _FULL_PRICE_ROWS, 1)
        for count, (fewer, more) in zip(_NEIGHBOR_COUNTS, pairwise(variances), strict=False):
            if fewer - more < price * count:
                return count
        return _NEIGHBOR_COUNTS[-1]

    def _held_out(self, rows: Ints, groups: Ints, count: int) -> Moments:
        trend, found = self._trend, self._search.outside_group(rows, groups, count)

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

    @cached_property
    def _trend(self) -> TrendFit:
        if not self._split.trends:
            return TrendFit(np.empty((0, 0)), np.empty(0), np.empty(0))
        count = self._solver.tuning_neighbors
        rows, found = earlier_neighbors(self._search.points, _TREND_ROWS, count)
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
