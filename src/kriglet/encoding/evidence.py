"""A quick test of whether held-out rows are predicted better with something more to go on."""

from math import comb

import numpy as np
import pandas as pd
import scipy

from kriglet.runtime.arrays import Floats, Ints, spread_sample

_RUNS, _RUN_ROWS = 40, 50
_MOST_TERMS = 300
# Twice the gain in held-out log likelihood. A useless term gains this about once in a hundred.
_CLEAR_GAIN = 7.0


class RidgeEvidence:
    """Ridge regression on the inputs that are surely in use, judged on rows left out one by one.

    The response is predicted both as it is and by its ranks, so that wild values hide nothing.

    Attributes
    ----------
    rows : the sample that is used: runs of neighbouring rows, which show short cycles too.
    errors : its held-out errors, a column for each form of the response.
    """

    def __init__(self, numbers: list[Floats], codes: list[Floats], y: Floats) -> None:
        measured = np.flatnonzero(~np.isnan(y))
        runs = spread_sample(-(-len(measured) // _RUN_ROWS), _RUNS)
        rows = (runs[:, None] * _RUN_ROWS + np.arange(_RUN_ROWS)).ravel()
        self.rows: Ints = measured[rows[rows < len(measured)]]
        y = y[self.rows]
        targets = _standardized(np.column_stack([y, scipy.stats.rankdata(y)]))
        terms = _terms([x[self.rows] for x in numbers], [x[self.rows] for x in codes], targets)
        axes, sizes, _ = np.linalg.svd(terms, full_matrices=False)
        axes = np.column_stack([np.full(len(y), len(y) ** -0.5), axes])
        fits = []
        for penalty in len(y) * np.logspace(-6, 1, 8):
            self._smoother = axes * np.sqrt(np.r_[1, sizes**2 / (sizes**2 + penalty)])
            freedom = 1 - np.sum(self._smoother**2, axis=1)
            fits.append((self._smoother, self._unexplained(targets), np.maximum(freedom, 1e-9)))
        best = min(fits, key=lambda fit: np.sum((fit[1] / fit[2][:, None]) ** 2))
        self._smoother, self._residuals, self._freedom = best
        self.errors = self._residuals / self._freedom[:, None]

    def favors(self, terms: Floats) -> bool:
        """Whether adding these terms, given for `rows`, clearly lowers the held-out errors."""
        terms = _standardized(terms)
        new = self._unexplained(terms)
        inverse = np.linalg.inv(terms.T @ new + 1e-3 * np.eye(terms.shape[1]))
        residuals = self._residuals - new @ inverse @ (terms.T @ self._residuals)
        freedom = np.maximum(self._freedom - np.sum(new @ inverse * new, axis=1), 1e-9)
        before = np.sum(self.errors**2, axis=0)
        after = np.sum((residuals / freedom[:, None]) ** 2, axis=0)
        return bool(np.any(before > after * np.exp(_CLEAR_GAIN / len(terms))))

    def shows_drift(self, values: Floats) -> bool:
        """Whether the response drifts along `values`, beyond what the inputs explain."""
        line = _standardized(values[self.rows, None])
        return self.favors(line) or self.favors(line ** np.arange(1, 5))

    def shows_cycle(self, values: Floats) -> bool:
        """Whether rows that are next to each other along `values`, or nearly, err alike."""
        order = np.argsort(values[self.rows], kind="stable")
        errors = np.pad(self.errors[order, 1], 2)
        near = np.empty((len(order), 2))
        near[order] = np.column_stack([errors[1:-3] + errors[3:-1], errors[:-4] + errors[4:]])
        # Neighbours predict each other, so a chance likeness counts twice, and must be stronger.
        likeness = np.abs(_standardized(near).T @ _standardized(self.errors[:, 1:]))
        return bool(likeness.max() > 4.5 * np.sqrt(len(order)))

    def _unexplained(self, columns: Floats) -> Floats:
        return columns - self._smoother @ (self._smoother.T @ columns)


def _terms(numbers: list[Floats], codes: list[Floats], targets: Floats) -> Floats:
    """Products of the numbers, as many as the rows can bear, and indicators of common levels."""
    rows = len(targets)
    terms = [np.zeros((rows, 1))]
    if numbers:
        room = min(rows / 3, _MOST_TERMS / 2)
        degree = max(d for d in range(1, 6) if d == 1 or comb(len(numbers) + d, d) <= room)
        from sklearn.preprocessing import PolynomialFeatures  # predicting does without it

        terms.append(PolynomialFeatures(degree).fit_transform(_standardized(np.array(numbers).T)))
    for column in codes:
        common = pd.Series(column).value_counts().index[: max(3 * _MOST_TERMS // len(codes), 10)]
        terms.append(column[:, None] == common.to_numpy())
    scores = _standardized(np.hstack(terms))
    return scores[:, np.argsort(-np.abs(targets[:, 1] @ scores))[:_MOST_TERMS]]


def _standardized(columns: Floats) -> Floats:
    """Each column with mean 0 and sd 1; blanks and constant columns become 0."""
    known = np.ma.masked_invalid(columns.astype(float))
    return np.ma.filled((known - known.mean(axis=0)) / known.std(axis=0), 0.0)
