"""The distribution of a measured response."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp, ndtr, ndtri

from kriglet.distributions import student
from kriglet.distributions.predictive import LEAST_LEVEL, UNBOUNDED, Bounds, Predictive
from kriglet.distributions.transforms import Curve, Transform
from kriglet.runtime.arrays import Floats, blocks

# exp(t) has no mean, so through a curved transform the moments and draws stop at this many scales.
_TAIL_LIMIT = 5.5
_NODES, _MASSES = np.polynomial.legendre.leggauss(48)
# The weight of the wide Cauchy, in a mixture that `has_floor`.
_FLOOR_CHANCE = 1e-6
# The normal scores at which a mixture's quantiles are tabulated for many draws.
_KNOTS = np.linspace(-5, 5, 51)


@dataclass(frozen=True)
class StudentMixture(Predictive):
    """A weighted mixture of Student-t's, through an increasing transform, held within bounds.

    Attributes
    ----------
    locations, scales : a row for each row, a column for each component, on the latent scale.
    weights : the components' weights, which sum to one.
    dof : degrees of freedom; infinite for Gaussian components.
    transform : the map from the user's units to the latent scale.
    bounds : whatever would lie beyond one of them lies exactly at it.
    has_floor : whether densities include a faint, wide Cauchy. It keeps them finite at what
        training never showed, such as a zero among positives.
    """

    per_row = ("locations", "scales")

    locations: Floats
    scales: Floats
    weights: Floats = field(default_factory=lambda: np.ones(1))
    dof: float = np.inf
    transform: Curve = field(default_factory=Transform)
    bounds: Bounds = UNBOUNDED
    has_floor: bool = False

    @classmethod
    def single(cls, location: Floats, scale: Floats, dof: float = np.inf) -> "StudentMixture":
        """One component a row, with no transform."""
        return cls(location[:, None], np.broadcast_to(scale, location.shape)[:, None], dof=dof)

    def with_mean(self, mean: Floats) -> "StudentMixture":
        """Moved along the latent scale, to undo what a curve or a bound does to the mean."""
        moved, (low, high), wanted = self, self.bounds, self.transform.forward(mean)
        for _ in range(4):
            if (abs(moved.mean - mean) <= 1e-12 * abs(mean)).all():
                break
            lift = wanted - self.transform.forward(moved.mean)
            if self.transform.is_linear:  # Newton's step: only what lies inside the bounds moves
                lift /= np.maximum(moved.below(high) - moved.cdf(low), 0.01)
            lift = lift if np.isfinite(lift).all() else np.nan_to_num(lift)  # which is slow to pass
            moved = replace(moved, locations=moved.locations + lift[:, None])
        return moved

    @cached_property
    def mean(self) -> Floats:
        if self.transform.is_linear:
            mean = self.transform.inverse(self._latent_moments[0] @ self.weights)
        else:
            mean = self._expectation(lambda values, rows: values)
        return _within(mean, self.bounds)

    @cached_property
    def sd(self) -> Floats:
        if self.transform.is_linear:
            means, variances = self._latent_moments
            offsets = means - (means @ self.weights)[:, None]
            return self.transform.scale * np.sqrt((variances + offsets**2) @ self.weights)
        return np.sqrt(
            self._expectation(lambda values, rows: (values - self.mean[rows, None, None]) ** 2)
        )

    def cdf(self, value: ArrayLike) -> Floats:
        low, high = self.bounds
        return np.where(np.less(value, low), 0, np.where(np.less(value, high), self._cdf(value), 1))

    def below(self, value: ArrayLike) -> Floats:
        inside = np.where(np.greater(value, self.bounds[1]), 1, self._cdf(value))
        return np.where(np.greater(value, self.bounds[0]), inside, 0)

    def quantiles(self, levels: Floats) -> Floats:
        if len(self.weights) == 1:
            return self._of_components(levels)[:, :, 0]
        return self._inverted(levels)

    def draws(self, levels: Floats) -> Floats:
        least = max(self.tail_mass, LEAST_LEVEL)
        levels = np.clip(levels, least, 1 - least)
        if len(self.weights) == 1 or levels.shape[1] <= len(_KNOTS):
            return self.quantiles(levels)
        table = replace(self, transform=Transform(), bounds=UNBOUNDED).quantile(ndtr(_KNOTS))
        latent = [np.interp(z, _KNOTS, own) for z, own in zip(ndtri(levels), table, strict=True)]
        return _within(self.transform.inverse(np.array(latent)), self.bounds)

    @property
    def tail_mass(self) -> float:
        """The chance, at either end, that the moments and the draws place where they stop."""
        if self.transform.is_linear:
            return 0.0
        return float(student.cdf(np.array(-_TAIL_LIMIT), self.dof))

    def clipped_moments(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of a response that is held between `low` and `high`, by row."""
        first, last = self._standardized(low), self._standardized(high)
        if self.transform.is_linear:
            mean, variance = student.clipped_moments(first, last, self.dof)
            means = self.transform.inverse(self.locations + self.scales * mean)
            variances = (self.transform.scale * self.scales) ** 2 * variance
        else:
            first, last = np.clip([first, last], -_TAIL_LIMIT, _TAIL_LIMIT)[..., None]
            nodes, masses = _nodes(first, last, self.dof)
            latent = self.locations[..., None] + self.scales[..., None] * nodes
            values = self.transform.inverse(latent).clip(low[:, None, None], high[:, None, None])
            means = np.sum(masses * values, axis=2)
            variances = np.sum(masses * (values - means[..., None]) ** 2, axis=2)
        mean = means @ self.weights
        return mean, (variances + (means - mean[:, None]) ** 2) @ self.weights

    def log_density(self, value: ArrayLike) -> Floats:
        y, (low, high) = np.asarray(value, dtype=float), self.bounds
        terms = student.log_pdf(self._standardized(y), self.dof) - np.log(self.scales)
        density = logsumexp(terms, b=self.weights, axis=1) + self.transform.log_slope(y)
        if np.any((y <= low) | (y >= high)):
            at_bound = self._log_beyond(y, np.where(y <= low, -1, 1))
            is_outside, is_inside = (y < low) | (y > high), (y > low) & (y < high)
            density = np.select([is_outside, is_inside], [-np.inf, density], at_bound)
        if not self.has_floor:
            return density
        first, center, last = self.transform.inverse(np.array([-2.0, 0.0, 2.0]))
        floor = student.log_pdf((y - center) / (last - first), 1.0) - np.log(last - first)
        return np.logaddexp(density, floor + np.log(_FLOOR_CHANCE))

    def log_censored(self, value: Floats, side: Floats) -> Floats:
        density = self.log_density(value)
        if not side.any():
            return density
        (low, high), is_below = self.bounds, side < 0
        is_sure = np.where(is_below, value >= high, value <= low)
        is_barred = np.where(is_below, value < low, value > high)
        cases = [side == 0, is_sure, is_barred]
        return np.select(cases, [density, 0.0, -np.inf], self._log_beyond(value, side))

    def _like(self, blocks: Sequence["StudentMixture"]) -> "StudentMixture":
        """Where a block has unknown inputs, each of its components is split into several."""
        weights = max((block.weights for block in blocks), key=len)
        locations, scales = (
            np.repeat(each, len(weights) // len(self.weights), axis=1)
            for each in (self.locations, self.scales)
        )
        return replace(self, locations=locations, scales=scales, weights=weights)

    def _bracket(self, levels: Floats) -> tuple[Floats, Floats]:
        """A mixture's quantile lies between its components' quantiles."""
        ends = self._of_components(levels)
        return ends.min(axis=2), ends.max(axis=2)

    def _of_components(self, levels: Floats) -> Floats:
        """Quantiles by row, level and component."""
        z = student.quantile(levels, self.dof)[:, :, None]
        ends = self.transform.inverse(self.locations[:, None] + self.scales[:, None] * z)
        return _within(ends, self.bounds)

    def _cdf(self, value: ArrayLike) -> Floats:
        return student.cdf(self._standardized(value), self.dof) @ self.weights

    def _log_beyond(self, value: Floats, side: ArrayLike) -> Floats:
        z = np.reshape(np.where(np.greater(side, 0), -1, 1), (-1, 1)) * self._standardized(value)
        return logsumexp(student.log_cdf(z, self.dof), b=self.weights, axis=1)

    def _standardized(self, value: ArrayLike, rows: slice = slice(None)) -> Floats:
        latent = self.transform.forward(np.asarray(value, dtype=float))
        return (np.reshape(latent, (-1, 1)) - self.locations[rows]) / self.scales[rows]

    @cached_property
    def _latent_moments(self) -> tuple[Floats, Floats]:
        """Each component's mean and variance, which have a closed form under a linear transform."""
        if self.bounds == UNBOUNDED:
            return self.locations, self.scales**2 * student.variance(self.dof)
        low, high = map(self._standardized, self.bounds)
        mean, variance = student.clipped_moments(low, high, self.dof)
        return self.locations + self.scales * mean, self.scales**2 * variance

    def _expectation(self, function: Callable[[Floats, slice], Floats]) -> Floats:
        """The mean of a function of the response, by Gauss–Legendre quadrature."""
        result = np.empty(len(self))
        for rows in blocks(len(self), 10_000 // len(self.weights)):
            nodes, masses = self._quadrature(rows)
            latent = self.locations[rows, :, None] + self.scales[rows, :, None] * nodes
            values = _within(self.transform.inverse(latent), self.bounds)
            result[rows] = (function(values, rows) * masses).sum(axis=2) @ self.weights
        return result

    def _quadrature(self, rows: slice) -> tuple[Floats, Floats]:
        """Nodes in scales between the bounds, and one at either end with all the mass beyond."""
        if not self.transform.reaches(self.bounds):
            return _unbounded_nodes(self.dof)
        ends = [self._standardized(bound, rows)[:, :, None] for bound in self.bounds]
        low, high = np.clip(ends, -_TAIL_LIMIT, _TAIL_LIMIT)
        return _nodes(low, high, self.dof)


def _nodes(low: Floats, high: Floats, dof: float) -> tuple[Floats, Floats]:
    inner = (low + high) / 2 + (high - low) / 2 * _NODES
    masses = (high - low) / 2 * _MASSES * np.exp(student.log_pdf(inner, dof))
    masses = np.dstack([student.cdf(low, dof), masses, student.cdf(-high, dof)])
    return np.dstack([low, inner, high]), masses / masses.sum(axis=2, keepdims=True)


@lru_cache
def _unbounded_nodes(dof: float) -> tuple[Floats, Floats]:
    return _nodes(np.array([[[-_TAIL_LIMIT]]]), np.array([[[_TAIL_LIMIT]]]), dof)


def _within(values: Floats, bounds: Bounds) -> Floats:
    """`np.clip`, at a fraction of its cost for a call."""
    return np.minimum(np.maximum(values, bounds[0]), bounds[1])
