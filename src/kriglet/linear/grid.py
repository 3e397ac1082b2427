"""Ridge regression plus neighbours' residuals, for a whole grid of K and λ at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kriglet.linear.neighbors import NeighborSearch
from kriglet.linear.ridge import RidgePath
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.caching import Cached
from kriglet.runtime.threads import serial_blas

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class RidgeNeighborGrid(Cached):
    """One fit that serves every pair of `ks` and `lams`.

    The neighbours of a row do not depend on λ, and the K nearest are the first K of the most that
    any cell needs. So one factorisation and one search are enough.

    Distances are taken over the columns `searched`; the ridge part always uses every column.
    """

    ks: Floats
    lams: Floats
    path: RidgePath
    searched: Ints
    points: Floats  # the training rows, in the searched columns; none if no K needs them
    residuals: Floats  # training rows by penalties
    weights: Floats | None  # of the training rows, in the ridge part and among neighbours

    @classmethod
    def fit(
        cls,
        x: Floats,
        y: Floats,
        ks: Floats,
        lams: Floats,
        searched: Ints | None = None,
        weights: Floats | None = None,
    ) -> Self:
        """Fit on the rows `x` and responses `y`."""
        with serial_blas():  # as a decorator, it would keep this method from being pickled
            path = RidgePath.fit(x, y, weights)
            residuals = y[:, None] - path.predict(x, lams)
        searched = np.arange(x.shape[1]) if searched is None else searched
        needed = np.arange(len(x) if ks.min() < len(x) else 0)
        points, weights = x[np.ix_(needed, searched)], None if weights is None else weights[needed]
        return cls(ks, lams, path, searched, points, residuals[needed], weights)

    @property
    def holds_rows(self) -> bool:
        return len(self.points) > 0

    @cached_property
    def _search(self) -> NeighborSearch:
        return NeighborSearch(self.points)

    @serial_blas()
    def predict(self, x: Floats) -> Floats:
        """Predictions: K by rows by λ."""
        return np.concatenate([self._predict_block(x[rows]) for rows in self._blocks(x)], axis=1)

    @serial_blas()
    def squared_error(self, x: Floats, y: Floats) -> Floats:
        """Mean squared error on the rows `x` and responses `y`: K by λ."""
        total = np.zeros((len(self.ks), len(self.lams)))
        for rows in self._blocks(x):
            errors = self._predict_block(x[rows]) - y[rows, None]
            total += np.einsum("krl,krl->kl", errors, errors)
        return total / len(y)

    @cached_property
    def _shares(self) -> Floats:
        """K by rank: 1/K for the K nearest; none if that is all rows, whose residuals cancel."""
        counts = np.where(self.ks < len(self.points), self.ks, 0)
        return (np.arange(counts.max()) < counts[:, None]) / self.ks[:, None]

    def _blocks(self, x: Floats) -> list[slice]:
        return blocks(len(x), _BLOCK_CELLS // (max(self._shares.shape) * len(self.lams)))

    def _predict_block(self, x: Floats) -> Floats:
        trend = self.path.predict(x, self.lams)
        if not self._shares.size:
            return np.tile(trend, (len(self.ks), 1, 1))
        nearest = self._search.nearest(x.take(self.searched, axis=1), self._shares.shape[1])
        residuals = self.residuals.take(nearest.T, axis=0)
        if self.weights is None:
            return trend + np.tensordot(self._shares, residuals, axes=1)
        weights = self.weights[nearest.T, None]
        sums, totals = (
            np.tensordot(self._shares, each, axes=1) for each in (weights * residuals, weights)
        )
        return trend + sums / np.where(totals > 0, totals, 1)


def first_minimum(table: Floats) -> tuple[int, int]:
    """Row and column of the smallest cell; the first such, reading row by row."""
    return divmod(int(np.argmin(table)), table.shape[1])


def best_pair(table: Floats, ks: Floats, lams: Floats) -> tuple[float, float]:
    """The K and λ at the table's first minimum. A finite K is an `int`."""
    row, column = first_minimum(table)
    return int(ks[row]) if np.isfinite(ks[row]) else np.inf, float(lams[column])
