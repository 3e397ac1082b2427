"""Ridge regression plus neighbours' residuals, for a whole grid of K and λ at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from kriglet.linear.neighbors import NeighborSearch
from kriglet.linear.ridge import RidgePath
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.caching import Cached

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
    points: Floats  # the training rows, in the searched columns
    residuals: Floats  # training rows by penalties

    @classmethod
    def fit(
        cls, x: Floats, y: Floats, ks: Floats, lams: Floats, searched: Ints | None = None
    ) -> Self:
        """Fit on the rows `x` and responses `y`."""
        path = RidgePath.fit(x, y)
        searched = np.arange(x.shape[1]) if searched is None else searched
        residuals = y[:, None] - path.predict(x, lams)
        return cls(ks, lams, path, searched, x.take(searched, axis=1), residuals)

    @cached_property
    def _search(self) -> NeighborSearch:
        return NeighborSearch(self.points)

    def predict(self, x: Floats) -> Floats:
        """Predictions: rows by K by λ."""
        predictions = np.empty((len(x), len(self.ks), len(self.lams)))
        for rows, block in self._predict_in_blocks(x):
            predictions[rows] = block
        return predictions

    def squared_error(self, x: Floats, y: Floats) -> Floats:
        """Mean squared error on the rows `x` and responses `y`: K by λ."""
        total = np.zeros((len(self.ks), len(self.lams)))
        for rows, block in self._predict_in_blocks(x):
            total += np.sum((block - y[rows, None, None]) ** 2, axis=0)
        return total / len(y)

    def _predict_in_blocks(self, x: Floats) -> Iterator[tuple[slice, Floats]]:
        # Over all rows the residuals average to zero, so such a K needs no search.
        local = self.ks < len(self.points)
        counts = self.ks[local].astype(np.intp)
        most = int(counts.max(initial=0))
        for rows in blocks(len(x), _BLOCK_CELLS // (max(most, len(self.ks)) * len(self.lams))):
            trend = self.path.predict(x[rows], self.lams)
            block = np.repeat(trend[:, None], len(self.ks), axis=1)
            if most:
                nearest = self._search.nearest(x[rows].take(self.searched, axis=1), most)
                sums = self.residuals[nearest].cumsum(axis=1)
                block[:, local] += sums[:, counts - 1] / counts[:, None]
            yield rows, block


def first_minimum(table: Floats) -> tuple[int, int]:
    """Row and column of the smallest cell; the first such, reading row by row."""
    return divmod(int(np.argmin(table)), table.shape[1])


def best_pair(table: Floats, ks: Floats, lams: Floats) -> tuple[float, float]:
    """The K and λ at the table's first minimum. A finite K is an `int`."""
    row, column = first_minimum(table)
    return int(ks[row]) if np.isfinite(ks[row]) else np.inf, float(lams[column])
