"""Distributions of whole numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy import special

from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.predictive import Predictive
from kriglet.runtime.arrays import Floats

# Moments are summed over so many whole numbers on either side of the mean.
_WINDOW = 8


class _Whole(Predictive):
    def below(self, value: ArrayLike) -> Floats:
        return self.cdf(np.ceil(value) - 1)


@dataclass(frozen=True)
class Bernoulli(_Whole):
    """1 with the given `chance`, and otherwise 0."""

    per_row: ClassVar[tuple[str, ...]] = ("chance",)

    chance: Floats

    @cached_property
    def mean(self) -> Floats:
        return self.chance

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(self.chance * (1 - self.chance))

    def cdf(self, value: ArrayLike) -> Floats:
        return scipy.stats.bernoulli.cdf(value, self.chance)

    def log_density(self, value: ArrayLike) -> Floats:
        yes, no = np.log(self.chance), np.log1p(-self.chance)
        return np.select([np.equal(value, 1), np.equal(value, 0)], [yes, no], -np.inf)

    def quantiles(self, levels: Floats) -> Floats:
        return (levels > 1 - self.chance[:, None]).astype(float)


@dataclass(frozen=True)
class AnyEvent(Bernoulli):
    """Whether there is at least one, when the expected number is `events`.

    `size_exposure` is the exposure of the amount that they come to, where there is any.
    """

    per_row = ("chance", "events", "size_exposure")

    events: Floats
    size_exposure: Floats


@dataclass(frozen=True)
class NegativeBinomial(_Whole):
    """Counts whose variance is `rate + dispersion · rate²`.

    `log_density` runs smoothly between whole numbers, in case the response was no count after all.
    """

    per_row = ("rate", "dispersion")

    rate: Floats
    dispersion: Floats

    @cached_property
    def mean(self) -> Floats:
        return self.rate

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(self.rate * (1 + self.dispersion * self.rate))

    def cdf(self, value: ArrayLike) -> Floats:
        return scipy.stats.nbinom.cdf(value, *self._shape)

    def log_density(self, value: ArrayLike) -> Floats:
        y, size, odds = np.abs(value), 1 / self.dispersion, self.dispersion * self.rate
        ways = -special.betaln(size, y + 1) - np.log(size + y)
        chance = ways + y * np.log(odds) - (size + y) * np.log1p(odds)
        return np.where(np.less(value, 0), -np.inf, chance)

    def quantiles(self, levels: Floats) -> Floats:
        return np.maximum(scipy.stats.nbinom.ppf(levels, *self._shape[:, :, None]), 0)

    @property
    def _shape(self) -> Floats:
        return np.array([1 / self.dispersion, 1 / (1 + self.dispersion * self.rate)])


@dataclass(frozen=True)
class Rounded(_Whole):
    """A continuous quantity that is recorded to the nearest whole number.

    If it `keeps_mean`, as in old files, its mean and sd are those before rounding.
    """

    per_row = ("exact",)

    exact: StudentMixture
    keeps_mean: bool = False

    @cached_property
    def mean(self) -> Floats:
        return self.exact.mean if self.keeps_mean else self._moments[0]

    @cached_property
    def sd(self) -> Floats:
        return self.exact.sd if self.keeps_mean else np.sqrt(self._moments[1])

    def cdf(self, value: ArrayLike) -> Floats:
        return self.exact.cdf(np.floor(value) + 0.5)

    def log_density(self, value: ArrayLike) -> Floats:
        mass = self.exact.cdf(np.add(value, 0.5)) - self.exact.cdf(np.subtract(value, 0.5))
        # Far out the difference is rounding error, and the density is as good.
        return np.where(mass > 1e-9, np.log(np.maximum(mass, 1e-9)), self.exact.log_density(value))

    def quantiles(self, levels: Floats) -> Floats:
        return np.ceil(self.exact.quantiles(levels) - 0.5) + 0.0

    def draws(self, levels: Floats) -> Floats:
        return np.ceil(self.exact.draws(levels) - 0.5) + 0.0

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """Sums over the whole numbers near the mean, and integrals beyond them.

        Out there the density is smooth, so rounding only adds Sheppard's 1/12 to the variance.
        """
        exact, center = self.exact, np.round(self.exact.mean)
        low, high = np.clip([center - _WINDOW, center + _WINDOW], *exact.bounds)
        values = np.clip(center[:, None] + np.arange(-_WINDOW, _WINDOW + 1), *exact.bounds)
        up_to = np.column_stack([exact.cdf(each + 0.5) for each in values.T[:-1]])
        up_to = np.select([up_to < exact.tail_mass, up_to > 1 - exact.tail_mass], [0, 1], up_to)
        masses, offsets = np.diff(up_to, prepend=0, append=1), values - center[:, None]

        inner_mean, inner_variance = exact.clipped_moments(low, high)
        outer_mean = exact.mean - inner_mean
        outer_square = exact.sd**2 + (exact.mean - center) ** 2
        outer_square -= inner_variance + (inner_mean - center) ** 2
        outer_square += (exact.below(low) + 1 - exact.cdf(high)) / 12

        mean = np.sum(masses * offsets, axis=1) + outer_mean
        variance = np.sum(masses * offsets**2, axis=1) + np.maximum(outer_square, 0) - mean**2
        return np.clip(center + mean, *exact.bounds), np.maximum(variance, 0)
