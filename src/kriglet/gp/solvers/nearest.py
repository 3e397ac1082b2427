"""Prediction from each row's own nearest neighbours."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from kriglet.gp.solvers.coefficients import Evidence
from kriglet.gp.solvers.exact import ExactPosterior
from kriglet.gp.solvers.inducing import InducingPoints
from kriglet.gp.solvers.interface import SMALLEST_VARIANCE, Moments, Process
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.gp.solvers.metric import metric_of
from kriglet.gp.solvers.neighborhoods import MEMBERS_AT_ONCE, Conditionals, Neighborhoods, contrast
from kriglet.gp.solvers.search import Search
from kriglet.gp.solvers.trend import GlobalTrend
from kriglet.runtime.arrays import Floats, Ints, blocks, spread_sample
from kriglet.runtime.threads import map_threads

# Correlations come from the exact process on the near rows, if those are no more than this.
_JOINT_ROWS = 4000
# With more near rows than that, so many points and rows give totals an sd as good (`explanations`).
_INDUCING_POINTS, _SAMPLED_ROWS = 500, (1800, 600)
_PROBE_ROWS = 64
_HELD_ROWS = 30_000
_HELD_FEATURES = 25_000_000


class NearestPosterior:
    """Kriging from the nearest rows, around a trend fitted to the whole table."""

    def __init__(self, process: Process, neighbors: int, trend_neighbors: int) -> None:
        self._process, self._neighbors, self._trend_neighbors = process, neighbors, trend_neighbors
        self._terms = LocalPlusTrend(process.kernel)
        self._metric = metric_of(process, trend_neighbors)

    def mean(self, X: Floats) -> Floats:
        return self._predict(X, with_variance=False)[0]

    def predict(self, X: Floats) -> Moments:
        return Moments(*self._predict(X, with_variance=True))

    def add_covariance(self, X: Floats, weight: float, out: Floats) -> None:
        """Variances as predicted, and correlations from the process on the rows near `X`."""
        points, variance = X[spread_sample(len(X), _INDUCING_POINTS)], self.predict(X).variance
        near = self._near(points)
        near = self._near(X) if len(near) <= _JOINT_ROWS and len(points) < len(X) else near
        if len(near) <= _JOINT_ROWS:
            ExactPosterior(self._process.take(near)).add_covariance(X, weight, out, variance)
            return
        points = np.vstack([points, self._process.X[near[: _INDUCING_POINTS - len(points)]]])
        rows, weights = self._standing_for_all(near)
        joint = InducingPoints(self._process.take(rows), points, weights)
        joint.add_covariance(X, weight, out, variance)

    def held_out(self, rows: Ints, groups: Ints) -> Moments:
        without, (residual, variance) = self._trend.without(groups), np.empty((2, len(rows)))
        # Rows that lie together share their neighbours.
        order = self._search.together(rows)
        for part in blocks(len(rows), min(_HELD_FEATURES // (self._trend.width + 1), _HELD_ROWS)):
            own = order[part]
            features, residuals, local = self._left_by_others(rows[own], groups)
            mean, trend_variance = without(rows[own], features)
            residual[own], variance[own] = residuals - mean, local + trend_variance
        latent = np.maximum(variance - self._process.variances[rows], SMALLEST_VARIANCE * variance)
        return Moments(self._process.targets[rows] - residual, latent)

    def log_variance(self, count: int) -> float:
        """The typical log variance of a target, given the trend and `count` neighbours."""
        everyone = np.arange(len(self._process.X))
        rows = spread_sample(len(everyone), _PROBE_ROWS)
        found = self._search.outside_group(rows, everyone, count)
        local = replace(self._process, kernel=self._terms.local)
        return float(np.log(contrast(local, rows, found).variance).mean())

    @cached_property
    def _search(self) -> Search:
        return Search(self._metric(self._process.X), is_busy=True)

    @cached_property
    def _trend(self) -> GlobalTrend:
        return GlobalTrend(self._process, self._metric(self._process.X), self._trend_neighbors)

    def _near(self, X: Floats) -> Ints:
        """The rows that are neighbours of any of these, the nearest first."""
        found = self._search.nearest(self._metric(X), self._neighbors).T.ravel()
        return found[np.sort(np.unique(found, return_index=True)[1])]

    def _standing_for_all(self, near: Ints) -> tuple[Ints, Floats]:
        """Samples of the near rows and of the rest, and how many rows each stands for."""
        rest = np.setdiff1d(np.arange(len(self._process.X)), near)
        rows, weights = [], []
        for stratum, most in zip((near, rest), _SAMPLED_ROWS, strict=True):
            rows.append(stratum[spread_sample(len(stratum), most)])
            weights.append(np.full(len(rows[-1]), len(stratum) / max(len(rows[-1]), 1)))
        return np.concatenate(rows), np.concatenate(weights)

    def _left_by_others(self, rows: Ints, groups: Ints) -> Evidence:
        """What other groups leave of some rows' features and targets, under the local part."""
        found = self._search.outside_group(rows, groups, self._neighbors)
        return contrast(self._process, rows, found)[:3]

    def _predict(self, X: Floats, with_variance: bool) -> Floats:
        process, trend, moments = self._process, self._trend, np.empty((2, len(X)))
        search, points = self._search, self._metric(X)
        # The variance needs the neighbours' features anyway, and those give their trend.
        targets = process.targets if with_variance else trend.detrended
        order = Search(points).together(np.arange(len(X))) if len(X) else np.arange(0)

        def predict_block(part: slice) -> None:
            rows = order[part]
            found = search.nearest(points[rows], self._neighbors)
            # New rows are numbered after the training rows, and have no noise.
            layout = Neighborhoods(len(process.X) + np.arange(len(found)), found)
            old, padding = layout.used[: -len(found)], (0, len(found))
            used = np.vstack([process.X.take(old, axis=0), X[rows]])
            noise = np.pad(process.variances[old], padding)
            given = Conditionals(self._terms.local, layout, used, noise)
            kriged = -given.contrasts @ np.pad(targets[old], padding)
            if with_variance:
                mean, trend_variance = trend.coefficients.moments(
                    self._terms.features(used, given.contrasts)
                )
                moments[:, rows] = kriged + mean, given.variance + trend_variance
            else:
                moments[0, rows] = kriged + trend.at(X[rows])

        rows_at_once = min(MEMBERS_AT_ONCE // self._neighbors, trend.rows_at_once)
        map_threads(predict_block, blocks(len(X), rows_at_once))
        return moments
