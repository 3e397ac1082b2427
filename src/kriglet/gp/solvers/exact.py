"""The exact Gaussian process, for up to a few thousand rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve

from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.solvers.dense import PAIRS_AT_ONCE, Factor, Layout
from kriglet.gp.solvers.interface import SMALLEST_VARIANCE, Moments, Process, Score
from kriglet.gp.solvers.split import Split
from kriglet.runtime.arrays import Floats, Ints, blocks, rows_by_label
from kriglet.runtime.threads import map_threads, threaded_blas

_CROSS_ENTRIES = 4_000_000


@dataclass(frozen=True)
class ExactSolver:
    rounds: ClassVar[int] = 1

    def scorer(self, process: Process, folds: Sequence[Ints] = ()) -> "ExactScorer":
        return ExactScorer(Layout(process), folds)

    def condition(self, process: Process) -> "ExactPosterior":
        return ExactPosterior(process)

    def settled(self, process: Process) -> "ExactSolver":
        return self


@dataclass(frozen=True)
class ExactScorer:
    layout: Layout
    folds: Sequence[Ints]

    def log_likelihood(self, process: Process) -> float:
        return Factor(process, self.layout).log_likelihood

    def likelihood_score(self, process: Process) -> Score:
        # ∂ log p = −½ Σ (C⁻¹ − ααᵀ) ∘ ∂C
        factor = Factor(process, self.layout, differentiable=True)
        weights = blas.dsyr(-1.0, factor.alpha, a=factor.inverse(overwrite=True), overwrite_a=True)
        return Score(
            factor.log_likelihood, -0.5 * factor.pull_back(weights), -0.5 * weights.diagonal()
        )

    def error_score(self, process: Process) -> Score:
        # A fold's residuals are r = (C⁻¹)_II⁻¹ α_I. With u = (C⁻¹)_II⁻¹ r, the gradient of rᵀr in C
        # is 2 (C⁻¹_·I u)(C⁻¹_·I r − α)ᵀ.
        factor = Factor(process, self.layout, differentiable=True)
        inverse = _symmetric(factor.inverse(overwrite=True))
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
    def __init__(self, process: Process) -> None:
        self._process = process
        self._split = Split(process.kernel)
        self._points = by_column(process.X)
        self._factor = Factor(process, Layout(process))

    def predict(self, X: Floats) -> Moments:
        mean, variance = np.empty((2, len(X)))
        for rows in blocks(len(X), _CROSS_ENTRIES // self._factor.rows):
            features = self._split.features(X[rows])
            cross = self._cross(X[rows], features)
            mean[rows] = cross @ self._factor.alpha
            whitened = self._whiten(cross)
            prior = self._split.local.diagonal(X[rows]) + np.sum(features**2, axis=1)
            explained = np.einsum("ij,ij->j", whitened, whitened)
            variance[rows] = np.maximum(prior - explained, SMALLEST_VARIANCE * prior)
        return Moments(mean, variance)

    def covariance(self, X: Floats) -> Floats:
        features = self._split.features(X)
        whitened = self._whiten(self._cross(X, features))
        return self._split.local(X) + features @ features.T - whitened.T @ whitened

    def held_out(self, rows: Ints, groups: Ints, rough: bool = False) -> Moments:
        inverse, alpha = self._factor.inverse(), self._factor.alpha
        variance = 1 / inverse.diagonal()
        residual = alpha * variance
        for group in rows_by_label(groups, at_least=2):
            covariance = np.linalg.inv(_symmetric(inverse[np.ix_(group, group)]))
            residual[group], variance[group] = covariance @ alpha[group], covariance.diagonal()
        latent = np.maximum(variance - self._process.variances, SMALLEST_VARIANCE * abs(variance))
        return Moments((self._process.targets - residual)[rows], latent[rows])

    def _cross(self, X: Floats, features: Floats) -> Floats:
        cross = np.empty((len(X), self._factor.rows))

        def fill(rows: slice) -> None:
            values = self._split.local.evaluate(Pairs.grid(by_column(X[rows]), self._points))[0]
            cross[rows] = values.reshape(-1, self._factor.rows)

        map_threads(fill, blocks(len(X), PAIRS_AT_ONCE // self._factor.rows))
        if features.size:
            cross += features @ self._factor.features.T
        return cross

    def _whiten(self, cross: Floats) -> Floats:
        with threaded_blas(self._factor.rows):
            return blas.dtrsm(1.0, self._factor.upper, cross.T, trans_a=True, overwrite_b=True)


def _symmetric(upper: Floats) -> Floats:
    full = upper + upper.T
    np.fill_diagonal(full, upper.diagonal())
    return full
