"""Least squares on the inputs and their powers."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from kriglet.distributions.errors import ErrorDistribution
from kriglet.distributions.predictive import Predictive
from kriglet.encoding.design import MOST_INDICATORS, Design
from kriglet.estimators.linear import LinearRegressor
from kriglet.linear.held_out import random_folds
from kriglet.linear.polynomial import Polynomial
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.threads import serial_blas

# Each level of a category has its own effect, as far as time and memory allow.
_MOST_LEVELS, _INDICATOR_CELLS = 1_000, 20_000_000
_FOLDS = 5


class LeastSquares(LinearRegressor):
    """Least squares with an intercept, on each input and its powers up to `degree`.

    Predictions follow the textbook Student-t, which assumes independent Gaussian errors of one
    size, unless you give `groups`. Collinear columns, and more columns than rows, get the smallest
    solution.

    Parameters
    ----------
    degree : int, default 1
        2 adds each input's square, 3 its cube too. There are no products of different inputs.
    categorical : list of str or int, optional
        Columns of numbers that are codes for categories.
    not_missing : list, optional
        Values that look like a code for missing, such as -9999 or `"9999-12-31"`, but are real.

    Attributes
    ----------
    coef_ : ndarray of shape (degree * n_terms,)
        Coefficients in the user's units: of every term, then of their squares, and so on. The terms
        are the numeric inputs (dates in days since 1970), then indicators of categories and blanks.
    intercept_ : float
    errors_ : ErrorDistribution
        `.scale` is the residual sd, and `.dof` its degrees of freedom. With `groups`, they
        describe the held-out errors.
    weight_ : float or None
        The training rows' mean weight, which a row to predict has unless given a `sample_weight`.
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    design_: Design
    polynomial_: Polynomial
    errors_: ErrorDistribution

    def __init__(
        self,
        degree: int = 1,
        *,
        categorical: Sequence[str | int] | None = None,
        not_missing: Any = None,
    ) -> None:
        self.degree = degree
        self.categorical = categorical
        self.not_missing = not_missing

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to the table `X` and the response `y`.

        A row's `sample_weight` divides its error variance; a weight of zero drops it.
        With `groups`, the error bars are sized for a new group, by holding out whole ones.
        """
        if not isinstance(self.degree, Integral) or self.degree < 1:
            raise ValueError(f"degree must be a whole number from 1 up; got {self.degree!r}")
        matrix, y, groups, weights, _ = self._learn_table(X, y, groups, sample_weight)
        most = int(np.clip(_INDICATOR_CELLS // len(y), MOST_INDICATORS, _MOST_LEVELS))
        with serial_blas():
            self.design_ = Design.learn(self.encoder_, matrix, most)
            self.design_.warn_of_pooling(self.encoder_)
            x, degree = self.design_(matrix), int(self.degree)
            self.polynomial_ = Polynomial.fit(x, y, degree, weights)
            if groups is None:
                errors = _residual_errors(self.polynomial_, y)
            else:
                errors = _errors_in_new_groups(x, y, degree, weights, groups)
            self._forget_rows()
        self.intercept_, by_power = self.polynomial_.coefficients()
        self.coef_ = by_power.ravel()
        self.errors_ = errors
        return self

    def _distribution(self, matrix: Floats, weight: Floats | float) -> Predictive:
        return self.errors_.around(*self.polynomial_.predict(self.design_(matrix)), weight)


def _residual_errors(fit: Polynomial, y: Floats) -> ErrorDistribution:
    if fit.degrees_of_freedom < 1:
        # A fit through every row says nothing of the noise: all of y's spread might be noise.
        return ErrorDistribution.of_held_out(y - y.mean())
    variance = fit.squared_error / fit.degrees_of_freedom
    return ErrorDistribution(float(np.sqrt(variance)), fit.degrees_of_freedom)


def _errors_in_new_groups(
    x: Floats, y: Floats, degree: int, weights: Floats | None, groups: Ints
) -> ErrorDistribution:
    """By cross validation, with each error as it would be at no leverage and the mean weight."""
    weights, errors = np.ones(len(y)) if weights is None else weights, []
    for kept, held in random_folds(x, y, groups, _FOLDS, np.random.RandomState(0)):
        unit = weights[kept].mean()
        fit = Polynomial.fit(x[kept], y[kept], degree, weights[kept] / unit)
        mean, leverage = fit.predict(x[held])
        errors.append((y[held] - mean) / np.sqrt(1 / weights[held] + leverage / unit))
    return ErrorDistribution.of_held_out(np.concatenate(errors))
