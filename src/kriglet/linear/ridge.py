"""Ridge regression for every penalty at once, from one factorisation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from kriglet.runtime.arrays import Floats, blocks

_BLOCK_ROWS = 4096


@dataclass(frozen=True)
class RidgePath:
    """The SVD `x − center = U·diag(singular)·directionsᵀ`, cut to its numerical rank.

    With weights, which average 1, each row of `x − center` is first multiplied by its √weight.
    Centring takes the intercept out of the problem, which is why it carries no penalty.
    """

    center: Floats
    level: float
    singular: Floats
    directions: Floats
    projected: Floats  # Uᵀ(y − level)

    @classmethod
    def fit(cls, x: Floats, y: Floats, weights: Floats | None = None) -> Self:
        """Factorise the inputs `x`, and project the response `y` on them."""
        weights = np.ones(len(y)) if weights is None else weights
        center, level = _mean(x, weights), float(_mean(y, weights))
        triangle = _triangle(x, y, center, level, weights)
        inputs, response = triangle[:, :-1], triangle[:, -1]

        span = _numerical_span(inputs, center, len(x))
        # With the largest columns first, QR iteration keeps small singular values accurate.
        order = np.argsort(-linalg.norm(inputs, axis=0), kind="stable")
        left, singular, right = linalg.svd(
            span.T @ inputs[:, order], full_matrices=False, lapack_driver="gesvd"
        )
        directions = right.T[np.argsort(order)]
        return cls(center, level, singular, directions, left.T @ (span.T @ response))

    def coefficients(self, lams: Floats) -> Floats:
        """Slopes, inputs by penalties: `V·diag(s / (s² + λ))·Uᵀy`."""
        return self.directions @ (self._gains(lams) * self.projected[:, None])

    def predict(self, x: Floats, lams: Floats) -> Floats:
        """Predictions, rows by penalties."""
        slopes = self.coefficients(lams)
        parts = [(x[rows] - self.center) @ slopes for rows in blocks(len(x), _BLOCK_ROWS)]
        return self.level + np.concatenate(parts)

    def leverage(self, x: Floats, lams: Floats) -> Floats:
        """Variance that the slopes add to each prediction, in units of σ²: rows by penalties."""
        return ((x - self.center) @ self.directions) ** 2 @ self._gains(lams) ** 2

    def _gains(self, lams: Floats) -> Floats:
        singular = self.singular[:, None]
        return 1 / (singular + lams / singular)


def _mean(values: Floats, weights: Floats) -> Floats:
    """The mean of the rows, taken so that a constant column centres to exactly zero."""
    sums = [weights[rows] @ (values[rows] - values[0]) for rows in blocks(len(values), _BLOCK_ROWS)]
    return values[0] + np.sum(sums, axis=0) / weights.sum()


def _triangle(x: Floats, y: Floats, center: Floats, level: float, weights: Floats) -> Floats:
    """R of the QR factorisation of the centred `[x, y]`, taking in a block of rows at a time."""
    width = x.shape[1] + 1
    triangle = np.empty((0, width))
    for rows in blocks(len(x), max(_BLOCK_ROWS, 4 * width)):
        centered = np.column_stack([x[rows] - center, y[rows] - level])
        centered *= np.sqrt(weights[rows, None])
        triangle = linalg.qr(np.vstack([triangle, centered]), mode="raw")[1]
    return triangle


def _numerical_span(inputs: Floats, center: Floats, n_rows: int) -> Floats:
    """An orthonormal basis for what the columns span beyond their rounding errors.

    Rounding is relative to a column's size before centring. Judging each column by its own size
    keeps a share between 0 and 1 from being lost beside a time in nanoseconds.
    """
    size = np.hypot(linalg.norm(inputs, axis=0), np.sqrt(n_rows) * center)
    left, singular, _ = linalg.svd(inputs / np.where(size > 0, size, 1), full_matrices=False)
    tolerance = 8 * np.finfo(float).eps * max(len(center), np.sqrt(n_rows))
    return left[:, singular > tolerance]
