"""Imputed values for blank numbers, from what the rest of the row says."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Bools, Floats, Ints, spread_sample

_SAMPLE_ROWS = 20_000
# With fewer blanks than this in training, what a blank means cannot be learned.
LEARNABLE_BLANKS = 8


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
        flagged = np.flatnonzero(np.isnan(matrix).sum(axis=0) >= LEARNABLE_BLANKS)
        return cls(numeric, flagged, center, scale, low, high, precision_of(sample))

    def indicators(self, matrix: Floats) -> Floats:
        return np.isnan(matrix.take(self.flagged, axis=1)).astype(float)

    def fill(self, matrix: Floats) -> Floats:
        """Each blank replaced by its conditional mean, kept within the training range."""
        if not np.count_nonzero(np.isnan(matrix)):
            return matrix
        filled = matrix.copy()
        for rows, blank in patterns(np.isnan(matrix[:, self.numeric])):
            known = (matrix[np.ix_(rows, self.numeric)] - self.center) / self.scale
            means = conditional_means(np.nan_to_num(known), self.precision, blank)
            values = self.center[blank] + self.scale[blank] * means
            filled[np.ix_(rows, self.numeric[blank])] = np.clip(
                values, self.low[blank], self.high[blank]
            )
        return filled


def precision_of(scores: Floats) -> Floats:
    """The inverse of standardised columns' correlation, shrunk by one more row for each column."""
    rows, columns = scores.shape
    correlation = scores.T @ scores / (rows + columns)
    np.fill_diagonal(correlation, 1.0)
    return np.linalg.inv(correlation).astype(float)


def conditional_means(scores: Floats, precision: Floats, blank: Ints) -> Floats:
    """`−P_bb⁻¹ P_bk z_k` for each row of `scores`, whose `blank` columns hold 0."""
    from_known = scores @ precision[:, blank]
    return -np.linalg.solve(precision[np.ix_(blank, blank)], from_known.T).T.astype(float)


def patterns(is_blank: Bools) -> Iterator[tuple[Ints, Ints]]:
    """The rows that share each pattern of blanks, and its columns."""
    rows = np.flatnonzero(is_blank.any(axis=1))
    _, pattern, counts = np.unique(
        np.packbits(is_blank[rows], axis=1), axis=0, return_inverse=True, return_counts=True
    )
    for alike in np.split(rows[np.argsort(pattern.ravel())], np.cumsum(counts)[:-1]):
        if len(alike):
            yield alike, np.flatnonzero(is_blank[alike[0]])
