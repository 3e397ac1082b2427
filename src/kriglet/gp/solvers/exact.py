"""The exact Gaussian process, for up to a few thousand rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve

from kriglet.gp.kernels.pairs import by_column
from kriglet.gp.solvers import lapack
from kriglet.gp.solvers.batch import BatchSolver, OneByOne
from kriglet.gp.solvers.dense import (
    Factor,
    Layout,
    add_tiles,
    cross_covariance,
    leave_out,
    mirrored,
)
from kriglet.gp.solvers.interface import SMALLEST_VARIANCE, Moments, Process, Score, Scorer
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.gp.solvers.ordering import Blocking
from kriglet.gp.solvers.vecchia import approximate_scorer
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.threads import threaded_blas

_CROSS_ENTRIES = 2_000_000
_MOST_ROWS_WITHOUT_APPROXIMATION = 700


@dataclass(frozen=True)
class ExactSolver:
    """By the Cholesky factor of the whole covariance matrix."""

    uses_neighbors: ClassVar[bool] = False

    def approximate_scorer(self, process: Process) -> Scorer | None:
        rows = len(process.X)
        if (
            rows <= _MOST_ROWS_WITHOUT_APPROXIMATION
            or not LocalPlusTrend(process.kernel).local.terms
        ):
            return None
        return approximate_scorer(process, Blocking(rows, own=64, neighbors=96))

    def scorer(self, process: Process, folds: Sequence[Ints] = ()) -> "ExactScorer":
        return ExactScorer(Layout(process), folds, len(process.X))

    def condition(self, process: Process) -> "ExactPosterior":
        return ExactPosterior(process)

    def settled(self, process: Process) -> "ExactSolver":
        return self

    def with_neighbors(self, count: int) -> "ExactSolver":
        return self

    def for_batches(self) -> BatchSolver:
        return OneByOne(self)


@dataclass(frozen=True)
class ExactScorer:
    layout: Layout
    folds: Sequence[Ints]
    rows: int

    def log_likelihood(self, process: Process) -> float:
        return Factor(process, self.layout).log_likelihood

    def likelihood_score(self, process: Process) -> Score:
        # ∂ log p = −½ Σ (C⁻¹ − ααᵀ) ∘ ∂C
        factor = Factor(process, self.layout, differentiable=True)
        weights = factor.inverse(may_round=True)
        lapack.add_outer(weights, -1.0, factor.alpha.astype(weights.dtype)[:, None])
        return Score(
            factor.log_likelihood,
            -0.5 * factor.pull_back(weights),
            -0.5 * weights.diagonal().astype(float),
        )

    def error_score(self, process: Process) -> Score:
        # A fold's residuals are r = (C⁻¹)_II⁻¹ α_I. With u = (C⁻¹)_II⁻¹ r, the gradient of rᵀr in C
        # is 2 (C⁻¹_·I u)(C⁻¹_·I r − α)ᵀ.
        factor = Factor(process, self.layout, differentiable=True)
        inverse = mirrored(factor.inverse())
        left, right = np.empty((2, len(self.folds), factor.rows))
        total, count = 0.0, sum(map(len, self.folds))
        for index, fold in enumerate(self.folds):
            strip = inverse[fold]
            block = cho_factor(strip[:, fold], check_finite=False)
            residuals = cho_solve(block, factor.alpha[fold], check_finite=False)
            left[index] = cho_solve(block, residuals, check_finite=False) @ strip
            right[index] = residuals @ strip - factor.alpha
            total += residuals @ residuals
        weights = blas.dsyr2k(1 / count, left.T, right.T)
        return Score(total / count, factor.pull_back(weights), weights.diagonal())


class ExactPosterior:
    """The mean `kᵀ C⁻¹ y`, and the covariance `k(x, x′) − kᵀ C⁻¹ k′`."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._terms = LocalPlusTrend(process.kernel)
        self._points = by_column(process.X)
        self._factor = Factor(process, Layout(process))
        self._coefficients = self._factor.alpha @ self._factor.features
        self._rows_at_once = _CROSS_ENTRIES // max(self._factor.features.shape)

    def mean(self, X: Floats) -> Floats:
        mean = np.empty(len(X))
        for rows in blocks(len(X), self._rows_at_once):
            mean[rows] = self._mean(*self._against_training(X[rows]))
        return mean

    def predict(self, X: Floats) -> Moments:
        mean, variance = np.empty((2, len(X)))
        for rows in blocks(len(X), self._rows_at_once):
            local, features = self._against_training(X[rows])
            mean[rows] = self._mean(local, features)
            variance[rows] = self._variance(X[rows], features, self._whiten(local, features))
        return Moments(mean, variance)

    def add_covariance(
        self, X: Floats, weight: float, out: Floats, variance: Floats | None = None
    ) -> None:
        """Given a `variance` for each row, only the correlations are this process's own."""
        whitened, scales = np.empty((len(X), self._factor.rows)), np.ones(len(X))
        for rows in blocks(len(X), self._rows_at_once):
            local, features = self._against_training(X[rows])
            whitened[rows] = self._whiten(local, features)
            if variance is not None:
                own = self._variance(X[rows], features, whitened[rows])
                scales[rows] = np.sqrt(variance[rows] / np.maximum(own, 1e-3 * variance[rows]))

        def tile(rows: slice, columns: slice) -> Floats:
            values = cross_covariance(self._terms.local, X[rows], by_column(X[columns]))
            values += self._terms.features(X[rows]) @ self._terms.features(X[columns]).T
            values -= whitened[rows] @ whitened[columns].T
            values *= np.outer(weight * scales[rows], scales[columns])
            return values

        add_tiles(tile, out)

    def covariance_with(self, points: Floats) -> Callable[[Floats], Floats]:
        """A function from rows to their covariances with the points, which are solved for once."""
        local, of_points = self._against_training(points)
        whitened, columns = self._whiten(local, of_points), by_column(points)

        def covariance(X: Floats) -> Floats:
            local, features = self._against_training(X)
            prior = cross_covariance(self._terms.local, X, columns) + features @ of_points.T
            return prior - self._whiten(local, features) @ whitened.T

        return covariance

    def held_out(self, rows: Ints, groups: Ints) -> Moments:
        root, residual = self._factor.root(), self._factor.alpha.copy()
        variance = leave_out(root, np.arange(len(groups)), groups, residual[:, None])
        # A new row's variance has no jitter, so one that calibrates it must have none either.
        noise, diagonal = self._process.variances, self._factor.diagonal
        latent = variance - noise - self._factor.jitter * diagonal
        latent = np.maximum(latent, SMALLEST_VARIANCE * diagonal)
        return Moments((self._process.targets - residual)[rows], latent[rows])

    def _against_training(self, X: Floats) -> tuple[Floats, Floats]:
        """The local covariances with the training rows, and the trend's features."""
        return cross_covariance(self._terms.local, X, self._points), self._terms.features(X)

    def _mean(self, local: Floats, features: Floats) -> Floats:
        return local @ self._factor.alpha + features @ self._coefficients

    def _whiten(self, local: Floats, features: Floats) -> Floats:
        """`U⁻ᵀk` for each row, in the place of `local`."""
        if len(local) == 1:  # for which BLAS's matrix routines would first copy the whole factor
            cross = local[0] + self._factor.features @ features[0]
            return blas.dtrsv(self._factor.upper, cross, trans=True)[None]
        cross = local.T
        with threaded_blas(min(local.shape)):
            if features.size:
                cross = blas.dgemm(
                    1.0, self._factor.features, features.T, 1.0, cross, overwrite_c=True
                )
            return blas.dtrsm(1.0, self._factor.upper, cross, trans_a=True, overwrite_b=True).T

    def _variance(self, X: Floats, features: Floats, whitened: Floats) -> Floats:
        prior = self._terms.local.diagonal(X) + _squares(features)
        return np.maximum(prior - _squares(whitened), SMALLEST_VARIANCE * prior)


def _squares(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)
