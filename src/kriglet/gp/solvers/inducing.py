"""The covariance of many predictions from a large table, through inducing points.

This is the fully independent training conditional approximation (FITC). With `L Lᵀ = k(Z, Z)` at
the inducing points Z, each row has the features `φ(x) = (L⁻¹ k(Z, x), h(x))`, where h are the
trend's. What they leave of the prior, `r(x) = k(x, x) − |L⁻¹ k(Z, x)|²`, counts as noise in the
training rows. Their coefficients then have the precision `A = I + Σ φ φᵀ / (r + noise)`, and the
errors of two predictions share `φ(x)ᵀ A⁻¹ φ(x′)`.
"""

import numpy as np
from scipy.linalg import blas, cholesky, lapack

from kriglet.gp.kernels.pairs import by_column
from kriglet.gp.solvers.dense import add_tiles, cross_covariance
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.runtime.arrays import Floats, blocks

_JITTER = 1e-8
_ROWS_AT_ONCE = 1000


class InducingPoints:
    def __init__(self, process: Process, points: Floats, weights: Floats) -> None:
        """Each of the process's rows stands for as many as its weight."""
        self._terms, self._points = LocalPlusTrend(process.kernel), by_column(points)
        prior = cross_covariance(self._terms.local, points, self._points)
        prior[np.diag_indices(len(points))] *= 1 + _JITTER
        self._inverse_root = _inverse_root(prior + 1e-300 * np.eye(len(points)))

        precision = np.eye(len(points) + self._terms.features(points[:1]).shape[1], order="F")
        for rows in blocks(len(process.X), _ROWS_AT_ONCE):
            features, left = self._features(process.X[rows])
            features *= np.sqrt(weights[rows] / (left + process.variances[rows]))[:, None]
            precision = blas.dsyrk(1.0, features.T, 1.0, precision, overwrite_c=True)
        precision[np.diag_indices(len(precision))] *= 1 + _JITTER**1.5
        self._posterior_root = _inverse_root(precision)

    def add_covariance(self, X: Floats, weight: float, out: Floats, variance: Floats) -> None:
        """Each row keeps its `variance`. What is not shared through the features is nearly its own.

        That part has the cube of the correlation which the features leave of the prior. So rows
        that nearly coincide still move together, but the faint ties between all the others, which
        the training rows would have explained, do not add up.
        """
        features, left = self._features(X)
        local = features[:, : self._points.shape[1]].copy()
        shared = blas.dtrmm(1.0, self._posterior_root, features.T, trans_a=True, overwrite_b=True).T
        shared_variance = np.einsum("ij,ij->i", shared, shared) + 1e-300
        shared *= np.sqrt(weight * np.minimum(variance / shared_variance, 1))[:, None]
        own_variance = weight * np.maximum(variance - shared_variance, 0)
        scales = np.sqrt(own_variance / left) / left

        def tile(rows: slice, columns: slice) -> Floats:
            values = cross_covariance(self._terms.local, X[rows], by_column(X[columns]))
            values -= local[rows] @ local[columns].T
            cubes = np.square(values)
            cubes *= values
            cubes *= scales[rows, None]
            cubes *= scales[columns]
            if rows == columns:
                np.fill_diagonal(cubes, own_variance[rows])
            cubes += shared[rows] @ shared[columns].T
            return cubes

        add_tiles(tile, out)

    def _features(self, X: Floats) -> tuple[Floats, Floats]:
        """φ and r."""
        cross = cross_covariance(self._terms.local, X, self._points)
        local = blas.dtrmm(1.0, self._inverse_root, cross.T, trans_a=True, overwrite_b=True).T
        prior = self._terms.local.diagonal(X)
        left = np.maximum(prior - np.einsum("ij,ij->i", local, local), 0) + _JITTER * prior + 1e-100
        return np.hstack([local, self._terms.features(X)]), left


def _inverse_root(matrix: Floats) -> Floats:
    """`U⁻¹`, where the matrix, of which only the upper triangle is read, is `Uᵀ U`."""
    return lapack.dtrtri(cholesky(matrix, check_finite=False))[0]
