"""What a model believes about each row's response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from kriglet.distributions import student
from kriglet.distributions.transforms import Transform
from kriglet.runtime.arrays import Floats, Ints, blocks

# exp(t) has no mean, so through a curved transform the moments and draws stop at this many scales.
TAIL_LIMIT = 5.5
_BISECTIONS = 52
_STRAY_CHANCE = 1e-6


@dataclass(frozen=True)
class Predictive:
    """One distribution a row: a weighted mixture of Student-t's, through an increasing transform.

    Attributes
    ----------
    locations, scales : a row for each row, a column for each component, on the latent scale.
    weights : the components' weights, which sum to one.
    dof : degrees of freedom; infinite for Gaussian components.
    transform : the map from the user's units to the latent scale.
    stray : the centre and width of a faint Cauchy that is added to densities only. It keeps them
        finite at what training never showed, such as a wild value, or a zero among positives.
    """

    locations: Floats
    scales: Floats
    weights: Floats = field(default_factory=lambda: np.ones(1))
    dof: float = np.inf
    transform: Transform = field(default_factory=Transform)
    stray: tuple[float, float] | None = None

    @classmethod
    def single(cls, location: Floats, scale: Floats, dof: float = np.inf) -> "Predictive":
        """One component a row, with no transform."""
        return cls(location[:, None], np.broadcast_to(scale, location.shape)[:, None], dof=dof)

    @classmethod
    def concatenate(cls, parts: Sequence["Predictive"]) -> "Predictive":
        """The rows of several predictions by one model."""
        return replace(
            parts[0],
            locations=np.concatenate([part.locations for part in parts]),
            scales=np.concatenate([part.scales for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.locations)

    def take(self, rows: Ints | slice) -> "Predictive":
        """The distributions of some of the rows."""
        return replace(self, locations=self.locations[rows], scales=self.scales[rows])

    def with_mean_of(self, other: "Predictive") -> "Predictive":
        """Moved to the mean of one with the same locations, which a curved transform sets apart."""
        moved = self
        for _ in range(0 if self.transform.is_linear else 4):
            lift = self.transform.forward(other.mean) - self.transform.forward(moved.mean)
            moved = replace(moved, locations=moved.locations + np.nan_to_num(lift)[:, None])
        return moved

    @cached_property
    def mean(self) -> Floats:
        """The expected response of each row, in the user's units."""
        if self.transform.is_linear:
            return self.transform.inverse(self.locations @ self.weights)
        return self._expectation(lambda values, rows: values)

    @cached_property
    def sd(self) -> Floats:
        """The standard deviation of each row's response, in the user's units."""
        if self.transform.is_linear:
            offsets = self.locations - (self.locations @ self.weights)[:, None]
            variances = self.scales**2 * student.variance(self.dof) + offsets**2
            return self.transform.scale * np.sqrt(variances @ self.weights)
        return np.sqrt(
            self._expectation(lambda values, rows: (values - self.mean[rows, None]) ** 2)
        )

    def cdf(self, value: ArrayLike) -> Floats:
        """The chance that the response is at most `value`: one number, or one a row."""
        return student.cdf(self._standardized(value), self.dof) @ self.weights

    def quantile(self, q: ArrayLike) -> Floats:
        """The value that the response stays below with chance `q`.

        One level gives one value a row; a list of levels gives a column for each.
        """
        levels = np.asarray(q, dtype=float)
        if not np.all((levels >= 0) & (levels <= 1)):
            raise ValueError(f"q must lie between 0 and 1, not {levels}")
        if levels.ndim:
            return np.column_stack([self.quantile(level) for level in levels])
        ends = self.locations + self.scales * student.quantile(levels, self.dof)
        low, high = ends.min(axis=1), ends.max(axis=1)
        # A mixture's quantile lies between its components' quantiles.
        for _ in range(_BISECTIONS if len(self.weights) > 1 and 0 < levels < 1 else 0):
            middle = (low + high) / 2
            z = (middle[:, None] - self.locations) / self.scales
            below = student.cdf(z, self.dof) @ self.weights < levels
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return self.transform.inverse(high)

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The central interval that holds the response with chance `level`."""
        if not 0 < level < 1:
            raise ValueError(f"level must lie strictly between 0 and 1, such as 0.95, not {level}")
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)

    def log_density(self, value: ArrayLike) -> Floats:
        """The log probability density at `value`, per unit of the response."""
        terms = student.log_pdf(self._standardized(value), self.dof) - np.log(self.scales)
        y = np.asarray(value, dtype=float)
        density = logsumexp(terms, b=self.weights, axis=1) + self.transform.log_slope(y)
        if self.stray is None:
            return density
        center, width = self.stray
        return np.logaddexp(
            density, student.log_pdf((y - center) / width, 1.0) + np.log(_STRAY_CHANCE / width)
        )

    def log_censored(self, value: Floats, side: Floats) -> Floats:
        """The log density where `side` is 0; the log mass below (−1) or above (+1) elsewhere."""
        density = self.log_density(value)
        if not side.any():
            return density
        beyond = student.log_cdf(
            np.where(side > 0, -1, 1)[:, None] * self._standardized(value), self.dof
        )
        return np.where(side == 0, density, logsumexp(beyond, b=self.weights, axis=1))

    def _standardized(self, value: ArrayLike) -> Floats:
        latent = self.transform.forward(np.asarray(value, dtype=float))
        return (np.reshape(latent, (-1, 1)) - self.locations) / self.scales

    def _expectation(self, function: Callable[[Floats, slice], Floats]) -> Floats:
        """The mean of a function of the response, by Gauss–Legendre quadrature."""
        nodes, masses = np.polynomial.legendre.leggauss(48)
        nodes = TAIL_LIMIT * nodes
        masses = TAIL_LIMIT * masses * np.exp(student.log_pdf(nodes, self.dof))
        tail = student.cdf(np.array([-TAIL_LIMIT]), self.dof)
        nodes, masses = np.r_[-TAIL_LIMIT, nodes, TAIL_LIMIT], np.r_[tail, masses, tail]
        masses = np.outer(self.weights, masses / masses.sum()).ravel()
        result = np.empty(len(self))
        for rows in blocks(len(self), 500_000 // len(masses)):
            latent = self.locations[rows, :, None] + self.scales[rows, :, None] * nodes
            values = self.transform.inverse(latent.reshape(len(latent), -1))
            result[rows] = function(values, rows) @ masses
        return result
