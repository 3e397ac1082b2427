"""Imputed values for blank numbers, from what the rest of the row says."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample

_SAMPLE_ROWS = 20_000
# With fewer blanks than this in training, what a blank means cannot be learned.
_LEARNABLE_BLANKS = 8


@dataclass(frozen=True)
class BlankFiller:
    """A joint Gaussian over the numeric columns, conditioned on the cells that a row has.

    Attributes
    ----------
    numeric : positions of the columns that are not categories.
    flagged : positions of the columns blank often enough to earn an indicator.
    """

    numeric: Ints
    flagged: Ints
    center: Floats
    scale: Floats
    low: Floats
    high: Floats
    precision: Floats

    @classmethod
    def learn(cls, matrix: Floats, is_category: Bools) -> "BlankFiller":
        numeric = np.flatnonzero(~is_category)
        values = matrix[:, numeric]
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        center = np.nanmean(values, axis=0)
        scale = np.where(high > low, np.nanstd(values, axis=0), 1.0)
        sample = np.nan_to_num((values[spread_sample(len(values), _SAMPLE_ROWS)] - center) / scale)
        rows, columns = sample.shape
        shrinkage = columns / (rows + columns)
        correlation = (1 - shrinkage) * sample.T @ sample / rows
        np.fill_diagonal(correlation, 1.0)
        flagged = np.flatnonzero(np.isnan(matrix).sum(axis=0) >= _LEARNABLE_BLANKS)
        return cls(numeric, flagged, center, scale, low, high, np.linalg.inv(correlation))

    def indicators(self, matrix: Floats) -> Floats:
        return np.isnan(matrix[:, self.flagged]).astype(float)

    def fill(self, matrix: Floats) -> Floats:
        """Each blank replaced by its conditional mean, kept within the training range."""
        if not np.isnan(matrix).any():
            return matrix
        filled = matrix.copy()
        for rows, blank in self._patterns(matrix):
            known = (matrix[np.ix_(rows, self.numeric)] - self.center) / self.scale
            pull = np.nan_to_num(known) @ self.precision[:, blank]
            means = -np.linalg.solve(self.precision[np.ix_(blank, blank)], pull.T).T
            values = self.center[blank] + self.scale[blank] * means
            filled[np.ix_(rows, self.numeric[blank])] = self._within_range(values, blank)
        return filled

    def is_unexpected(self, matrix: Floats) -> Bools:
        """Rows with a blank of a kind that training did not teach."""
        if not np.isnan(matrix).any():
            return np.zeros(len(matrix), dtype=bool)
        return np.delete(np.isnan(matrix), self.flagged, axis=1).sum(axis=1) > 0

    def completions(self, matrix: Floats, count: int) -> Floats:
        """`count` copies of the matrix, with plausible values for the unexpected blanks.

        The values are a fixed Latin hypercube, so a row gets the same ones in any company.
        """
        scores = ndtri((np.arange(count) + 0.5) / count)
        scores = np.tile(scores / scores.std(), (len(self.numeric), 1))
        scores = np.random.default_rng(0).permuted(scores, axis=1)
        filled = self.fill(matrix)
        copies = np.repeat(matrix[None], count, axis=0)
        for rows, blank in self._patterns(matrix):
            root = np.linalg.cholesky(np.linalg.inv(self.precision[np.ix_(blank, blank)]))
            unexpected = ~np.isin(self.numeric[blank], self.flagged)
            offsets = (root @ scores[blank]).T[:, None, unexpected]
            drawn = blank[unexpected]
            values = filled[np.ix_(rows, self.numeric[drawn])] + self.scale[drawn] * offsets
            copies[:, rows[:, None], self.numeric[drawn]] = self._within_range(values, drawn)
        return copies

    def _within_range(self, values: Floats, columns: Ints) -> Floats:
        return np.clip(values, self.low[columns], self.high[columns])

    def _patterns(self, matrix: Floats) -> Iterator[tuple[Ints, Ints]]:
        """The rows that share each pattern of blanks, and its positions within `numeric`."""
        blank = np.isnan(matrix[:, self.numeric])
        rows = np.flatnonzero(blank.any(axis=1))
        _, pattern, counts = np.unique(
            np.packbits(blank[rows], axis=1), axis=0, return_inverse=True, return_counts=True
        )
        for alike in np.split(rows[np.argsort(pattern.ravel())], np.cumsum(counts)[:-1]):
            if len(alike):
                yield alike, np.flatnonzero(blank[alike[0]])
