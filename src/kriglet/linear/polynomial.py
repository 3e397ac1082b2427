"""Least squares on the powers of each input, without the ill conditioning of raw powers."""

from dataclasses import dataclass
from math import comb
from typing import Self

import numpy as np

from kriglet.linear.ridge import RidgePath
from kriglet.runtime.arrays import Floats, Ints

_NO_PENALTY = np.zeros(1)


@dataclass(frozen=True)
class PowerBasis:
    """Powers of the inputs, each input first mapped onto [−1, 1].

    Term `t` is input `columns[t]` to the power `powers[t]`. An input with d distinct values stops
    at the power d − 1, since higher ones add nothing: an indicator is never squared.
    """

    middle: Floats
    radius: Floats
    degree: int
    columns: Ints
    powers: Ints

    @classmethod
    def fit(cls, x: Floats, degree: int) -> Self:
        """Choose the terms for the training inputs `x`."""
        low, high = x.min(axis=0), x.max(axis=0)
        distinct = np.array([len(np.unique(column)) for column in x.T])
        exponents, columns = np.nonzero(np.arange(1, degree + 1)[:, None] < distinct)
        radius = np.where(high > low, (high - low) / 2, 1.0)
        return cls((low + high) / 2, radius, degree, columns, exponents + 1)

    def expand(self, x: Floats) -> Floats:
        """The terms at `x`, rows by terms."""
        terms = ((x - self.middle) / self.radius)[:, self.columns]
        return np.power(terms, self.powers, out=terms)

    def in_raw_powers(self, weights: Floats) -> Floats:
        """Rewrite `Σ weight·term` by the binomial theorem: powers 0 to `degree`, by inputs."""
        raw = np.zeros((self.degree + 1, len(self.middle)))
        for weight, column, power in zip(weights, self.columns, self.powers, strict=True):
            shift, scaled = -self.middle[column], weight / self.radius[column] ** power
            for lower in range(power + 1):
                raw[lower, column] += scaled * comb(power, lower) * shift ** (power - lower)
        return raw


@dataclass(frozen=True)
class Polynomial:
    """A least-squares fit of a sum of polynomials, one in each input."""

    basis: PowerBasis
    path: RidgePath
    n_rows: int
    squared_error: float

    @classmethod
    def fit(cls, x: Floats, y: Floats, degree: int, weights: Floats | None = None) -> Self:
        """Fit `y` on the powers of `x` up to `degree`, with an intercept. `weights` average 1."""
        basis = PowerBasis.fit(x, degree)
        terms = basis.expand(x)
        path = RidgePath.fit(terms, y, weights)
        residuals = y - path.predict(terms, _NO_PENALTY)[:, 0]
        return cls(basis, path, len(y), len(y) * float(np.average(residuals**2, weights=weights)))

    @property
    def degrees_of_freedom(self) -> int:
        """Rows left over after the intercept and the independent terms."""
        return self.n_rows - 1 - len(self.path.singular)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        """The fitted values at `x`, and their variances in units of the noise variance."""
        terms = self.basis.expand(x)
        mean = self.path.predict(terms, _NO_PENALTY)[:, 0]
        return mean, 1 / self.n_rows + self.path.leverage(terms, _NO_PENALTY)[:, 0]

    def coefficients(self) -> tuple[float, Floats]:
        """The intercept, and the coefficients of the raw powers from 1 up, powers by inputs."""
        weights = self.path.coefficients(_NO_PENALTY)[:, 0]
        raw = self.basis.in_raw_powers(weights)
        return float(self.path.level - self.path.center @ weights + raw[0].sum()), raw[1:]
