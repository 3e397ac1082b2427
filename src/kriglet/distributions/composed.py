"""Distributions that are made of others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from kriglet.distributions.predictive import Predictive
from kriglet.runtime.arrays import Floats

# A smaller difference of two chances is mostly rounding error.
_LEAST_MASS = 1e-9


@dataclass(frozen=True)
class Scaled(Predictive):
    """A `rate` times each row's exposure."""

    per_row = ("rate", "exposure")

    rate: Predictive
    exposure: Floats

    @cached_property
    def mean(self) -> Floats:
        return self.exposure * self.rate.mean

    @cached_property
    def sd(self) -> Floats:
        return self.exposure * self.rate.sd

    def cdf(self, value: ArrayLike) -> Floats:
        return self.rate.cdf(np.divide(value, self.exposure))

    def below(self, value: ArrayLike) -> Floats:
        return self.rate.below(np.divide(value, self.exposure))

    def log_density(self, value: ArrayLike) -> Floats:
        has_mass = self.cdf(value) > self.below(value)
        stretch = np.where(has_mass, 0, np.log(self.exposure))
        return self.rate.log_density(np.divide(value, self.exposure)) - stretch

    def quantiles(self, levels: Floats) -> Floats:
        return self.exposure[:, None] * self.rate.quantiles(levels)

    def draws(self, levels: Floats) -> Floats:
        return self.exposure[:, None] * self.rate.draws(levels)


@dataclass(frozen=True)
class Mixed(Predictive):
    """The `rare` distribution with the given `chance`, and otherwise the `usual` one."""

    per_row = ("usual", "rare", "chance")

    usual: Predictive
    rare: Predictive
    chance: Floats
    is_whole: bool = False

    @cached_property
    def mean(self) -> Floats:
        return self._either(self.usual.mean, self.rare.mean)

    @cached_property
    def sd(self) -> Floats:
        between = self.chance * (1 - self.chance) * (self.rare.mean - self.usual.mean) ** 2
        return np.sqrt(self._either(self.usual.sd**2, self.rare.sd**2) + between)

    def cdf(self, value: ArrayLike) -> Floats:
        return self._either(self.usual.cdf(value), self.rare.cdf(value))

    def below(self, value: ArrayLike) -> Floats:
        return self._either(self.usual.below(value), self.rare.below(value))

    def log_density(self, value: ArrayLike) -> Floats:
        density = np.logaddexp(
            np.log1p(-self.chance) + self.usual.log_density(value),
            np.log(self.chance) + self.rare.log_density(value),
        )
        if self.is_whole:
            return density
        # Where one part has a mass, the other's density adds nothing to it.
        mass = self.cdf(value) - self.below(value)
        return np.log(mass, out=density, where=mass > _LEAST_MASS)

    def quantiles(self, levels: Floats) -> Floats:
        return self._inverted(levels, self.is_whole)

    def draws(self, levels: Floats) -> Floats:
        """The lowest and highest levels go to the rare part, which spares solving the mixture."""
        chance = self.chance[:, None]
        lowest = chance * self.rare.cdf(self.usual.mean)[:, None]
        draws = self.usual.draws(np.clip((levels - lowest) / (1 - chance), 0, 1))
        is_high = levels > lowest + 1 - chance
        rows, columns = np.nonzero((levels < lowest) | is_high)
        if len(rows):
            within = np.where(is_high, 1 - (1 - levels) / chance, levels / chance)[rows, columns]
            draws[rows, columns] = self.rare.take(rows).draws(within[:, None])[:, 0]
        return draws

    def _bracket(self, levels: Floats) -> tuple[Floats, Floats]:
        """A quantile lies between the parts' own. Often `(1 − c) U ≤ F ≤ (1 − c) U + c` is closer.

        Here c is the chance, and U and F are the usual and the mixed cdf.
        """
        chance = self.chance[:, None]
        least, most = (levels - chance) / (1 - chance), levels / (1 - chance)
        has_least, has_most = least > 0, most < 1
        usual = self.usual._bracket(np.where(has_least, least, levels))[0]
        rare = self.rare._bracket(levels)
        low = np.where(has_least, usual, np.minimum(usual, rare[0]))
        usual = self.usual._bracket(np.where(has_most, most, levels))[1]
        return low, np.where(has_most, usual, np.maximum(usual, rare[1]))

    def _either(self, usual: Floats, rare: Floats) -> Floats:
        return usual + self.chance * (rare - usual)


@dataclass(frozen=True)
class Hurdle(Predictive):
    """A positive `size` with the given `chance`, and otherwise exactly zero."""

    per_row = ("chance", "size")

    chance: Floats
    size: Predictive

    @cached_property
    def mean(self) -> Floats:
        return self.chance * self.size.mean

    @cached_property
    def sd(self) -> Floats:
        return np.sqrt(self.chance * (self.size.sd**2 + (1 - self.chance) * self.size.mean**2))

    def cdf(self, value: ArrayLike) -> Floats:
        return np.where(np.less(value, 0), 0, 1 - self.chance * (1 - self.size.cdf(value)))

    def below(self, value: ArrayLike) -> Floats:
        return np.where(np.greater(value, 0), self.cdf(value), 0)

    def log_density(self, value: ArrayLike) -> Floats:
        positive = np.log(self.chance) + self.size.log_density(value)
        return np.where(np.equal(value, 0), np.log(self.cdf(0)), positive)

    def quantiles(self, levels: Floats) -> Floats:
        within = self._within_size(levels)
        sizes = np.zeros(within.shape)
        at = np.nonzero(within)
        sizes[at] = self.size.take(at[0]).quantiles(within[at][:, None])[:, 0]
        return sizes

    def draws(self, levels: Floats) -> Floats:
        within = self._within_size(levels)
        return np.where(within > 0, self.size.draws(within), 0.0)

    def _within_size(self, levels: Floats) -> Floats:
        return np.maximum(1 - (1 - levels) / self.chance[:, None], 0)
