"""A kernel of trends alone: Bayesian linear regression, which needs no neighbours."""

from collections.abc import Sequence

import numpy as np

from kriglet.gp.solvers.coefficients import Coefficients, Evidence, evidence_blocks
from kriglet.gp.solvers.dense import add_tiles
from kriglet.gp.solvers.interface import Moments, Process, Score
from kriglet.gp.solvers.local_plus_trend import Basis, LocalPlusTrend
from kriglet.gp.solvers.trend import FEATURES_AT_ONCE, refitting_folds
from kriglet.runtime.arrays import Floats, Ints, blocks, fold_labels, spread_sample, sum_by

# The least noise variance, relative to the prior's, so that exact rows have a finite weight.
_JITTER = 1e-11


def _evidence(features: Floats, process: Process) -> Evidence:
    prior = np.einsum("ij,ij->i", features, features)
    return features, process.targets, process.variances + _JITTER * prior + 1e-100


class RegressionScorer:
    """Objectives on a sample of at most `rows` rows."""

    def __init__(self, process: Process, folds: Sequence[Ints], rows: int) -> None:
        self._rows = spread_sample(len(process.X), rows)
        self.rows = len(self._rows)
        labels = fold_labels(folds, len(process.X))[self._rows]
        self._folds = [labels == label for label in np.unique(labels[labels < len(folds)])]
        self._basis = Basis(LocalPlusTrend(process.kernel), process.X[self._rows])

    def log_likelihood(self, process: Process) -> float:
        evidence = self._evidence(process)
        return Coefficients([evidence]).log_likelihood(*evidence)

    def likelihood_score(self, process: Process) -> Score:
        features, targets, variance = evidence = self._evidence(process)
        trend = Coefficients([evidence])
        squares = (targets - features @ trend.mean) ** 2 + trend.variance(features)
        by_variance = 0.5 * (squares / variance - 1) / variance
        return self._score(process, trend.log_likelihood(*evidence), trend.by_scale(), by_variance)

    def error_score(self, process: Process) -> Score:
        features, targets, variance = self._evidence(process)
        total, by_scale, by_variance = 0.0, np.zeros(features.shape[1]), np.zeros(len(targets))
        count = np.sum(self._folds)
        for fold in self._folds:
            trend = Coefficients([(features[~fold], targets[~fold], variance[~fold])])
            residuals = targets - features @ trend.mean
            adjoint = trend.spread(-2 / count * residuals[None, fold] @ features[fold])[0]
            total += residuals[fold] @ residuals[fold] / count
            by_scale += 2 * adjoint * trend.mean
            by_variance -= ~fold * (features @ adjoint) * residuals / variance**2
        return self._score(process, total, by_scale, by_variance)

    def _evidence(self, process: Process) -> Evidence:
        features = self._basis.matrix(LocalPlusTrend(process.kernel).scales(self._basis.widths))
        return _evidence(features, process.take(self._rows))

    def _score(self, process: Process, value: float, by_scale: Floats, by_sample: Floats) -> Score:
        by_kernel = LocalPlusTrend(process.kernel).gradient(
            np.empty(0), by_scale, self._basis.widths
        )
        return Score(value, by_kernel, sum_by(self._rows, by_sample, len(process.X)))


class RegressionPosterior:
    """Exact, from all rows, whose features are only ever held in blocks."""

    def __init__(self, process: Process) -> None:
        self._process, self._terms = process, LocalPlusTrend(process.kernel)
        self._width = self._terms.features(process.X[:1]).shape[1]
        self._rows_at_once = FEATURES_AT_ONCE // self._width
        self._trend = self._fitted(np.arange(len(process.X)))

    def mean(self, X: Floats) -> Floats:
        mean = np.empty(len(X))
        for rows in blocks(len(X), self._rows_at_once):
            mean[rows] = self._terms.features(X[rows]) @ self._trend.mean
        return mean

    def predict(self, X: Floats) -> Moments:
        moments = np.empty((2, len(X)))
        for rows in blocks(len(X), self._rows_at_once):
            moments[:, rows] = self._trend.moments(self._terms.features(X[rows]))
        return Moments(*moments)

    def add_covariance(self, X: Floats, weight: float, out: Floats) -> None:
        def tile(rows: slice, columns: slice) -> Floats:
            spread = self._trend.spread(self._terms.features(X[rows]))
            return weight * spread @ self._terms.features(X[columns]).T

        add_tiles(tile, out)

    def held_out(self, rows: Ints, groups: Ints) -> Moments:
        folds = refitting_folds(np.bincount(groups))[groups]
        moments = np.empty((2, len(rows)))
        for fold in np.unique(folds[rows]):
            chosen = np.flatnonzero(folds[rows] == fold)
            chosen = chosen[np.argsort(groups[rows[chosen]], kind="stable")]
            refit = self._fitted(np.flatnonzero(folds != fold)) if fold >= 0 else None
            for part in blocks(len(chosen), self._rows_at_once):
                own = rows[chosen[part]]
                features = self._terms.features(self._process.X[own])
                moments[:, chosen[part]] = (
                    refit.moments(features) if refit else self._downdated(features, own, groups)
                )
        return Moments(*moments)

    def _downdated(self, features: Floats, rows: Ints, groups: Ints) -> Moments:
        fellows = np.flatnonzero(np.isin(groups, groups[rows]))

        def influence(members: Ints) -> Evidence:
            own, targets, variance = self._evidence(fellows[members.ravel()])
            misfits = (targets - own @ self._trend.mean) / variance
            precision = np.eye(members.shape[1]) / variance.reshape(*members.shape, 1)
            solved = (own / variance[:, None]).reshape(*members.shape, -1)
            return solved, misfits.reshape(members.shape), precision

        return self._trend.without(features, groups[rows], groups[fellows], influence)

    def _fitted(self, rows: Ints) -> Coefficients:
        parts = evidence_blocks(len(rows), self._width) or [slice(0)]
        return Coefficients(self._evidence(rows[part]) for part in parts)

    def _evidence(self, rows: Ints) -> Evidence:
        own = self._process.take(rows)
        return _evidence(self._terms.features(own.X), own)
