"""A quick added-variable test: do further terms lower a ridge regression's leave-one-out error?"""

from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from kriglet.runtime.arrays import Floats, Ints, spread_sample

_RUNS, _RUN_ROWS = 40, 50
_MOST_TERMS = 300
# Twice the gain in held-out log likelihood. A useless term gains this about once in a hundred.
_CLEAR_GAIN = 7.0


class _RidgeFit(NamedTuple):
    root: Floats
    residuals: Floats
    one_minus_leverage: Floats

    @property
    def errors(self) -> Floats:
        return self.residuals / self.one_minus_leverage[:, None]


class RidgeEvidence:
    """Ridge regression on the inputs that are surely in use, scored by leave-one-out errors.

    With the hat matrix H = R Rᵀ, those are eᵢ = (y − H y)ᵢ / (1 − Hᵢᵢ). The penalty is the one with
    the least Σ eᵢ² (PRESS). The response is predicted both as it is and by its ranks, so that
    outliers hide nothing.

    Attributes
    ----------
    rows : the sample that is used: runs of neighbouring rows, which show short cycles too.
    errors : its leave-one-out errors, a column for each form of the response.
    """

    def __init__(self, numbers: list[Floats], codes: list[Floats], y: Floats) -> None:
        self.rows = _in_runs(np.flatnonzero(~np.isnan(y)))
        y = y[self.rows]
        targets = _standardized(np.column_stack([y, scipy.stats.rankdata(y)]))
        terms = _terms([x[self.rows] for x in numbers], [x[self.rows] for x in codes], targets)
        basis, singular, _ = np.linalg.svd(terms, full_matrices=False)
        basis = np.column_stack([np.full(len(y), len(y) ** -0.5), basis])  # a free intercept

        def fit(penalty: float) -> _RidgeFit:
            shrinkage = np.r_[1, singular**2 / (singular**2 + penalty)]
            root = basis * np.sqrt(shrinkage)
            leverages = np.sum(root**2, axis=1)
            return _RidgeFit(root, _residuals(root, targets), np.maximum(1 - leverages, 1e-9))

        fits = map(fit, len(y) * np.logspace(-6, 1, 8))
        self._fit = min(fits, key=lambda each: np.sum(each.errors**2))
        self.errors = self._fit.errors

    def favors(self, terms: Floats) -> bool:
        """Whether adding these terms Z, given for `rows`, clearly lowers the PRESS.

        With M = (I − H) Z, the hat matrix gains M (Zᵀ M)⁻¹ Mᵀ (Frisch, Waugh and Lovell).
        """
        terms, fit = _standardized(terms), self._fit
        added = _residuals(fit.root, terms)
        inverse = np.linalg.inv(terms.T @ added + 1e-3 * np.eye(terms.shape[1]))
        residuals = fit.residuals - added @ inverse @ (terms.T @ fit.residuals)
        added_leverages = np.sum(added @ inverse * added, axis=1)
        one_minus_leverage = np.maximum(fit.one_minus_leverage - added_leverages, 1e-9)
        before = np.sum(self.errors**2, axis=0)
        after = np.sum((residuals / one_minus_leverage[:, None]) ** 2, axis=0)
        return bool(np.any(before > after * np.exp(_CLEAR_GAIN / len(terms))))

    def shows_drift(self, values: Floats) -> bool:
        """Whether the response follows a line or a quartic in `values`, given the inputs."""
        line = _standardized(values[self.rows, None])
        return self.favors(line) or self.favors(line ** np.arange(1, 5))

    def shows_cycle(self, values: Floats) -> bool:
        """Whether the errors of the ranks are autocorrelated along `values`, at lag 1 or 2."""
        order = np.argsort(values[self.rows], kind="stable")
        errors = np.pad(self.errors[order, 1], 2)
        lagged = np.empty((len(order), 2))
        lagged[order] = np.column_stack([errors[1:-3] + errors[3:-1], errors[:-4] + errors[4:]])
        # Neighbours predict each other, so a chance correlation counts twice, and must be stronger.
        products = np.abs(_standardized(lagged).T @ _standardized(self.errors[:, 1:]))
        return bool(products.max() > 4.5 * np.sqrt(len(order)))


def _in_runs(rows: Ints) -> Ints:
    """A sample of the rows, in runs of consecutive ones."""
    runs = spread_sample(-(-len(rows) // _RUN_ROWS), _RUNS)
    positions = (runs[:, None] * _RUN_ROWS + np.arange(_RUN_ROWS)).ravel()
    return rows[positions[positions < len(rows)]]


def _residuals(root: Floats, columns: Floats) -> Floats:
    return columns - root @ (root.T @ columns)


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
