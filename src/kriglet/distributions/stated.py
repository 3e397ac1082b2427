"""A distribution whose mean is known without integrating it."""

from dataclasses import dataclass
from functools import cached_property

from numpy.typing import ArrayLike

from kriglet.distributions.predictive import Predictive
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class WithMean(Predictive):
    """A `shape` whose `mean` is given as the `expected` value, in place of its own."""

    per_row = ("shape", "expected")

    shape: Predictive
    expected: Floats

    @cached_property
    def mean(self) -> Floats:
        return self.expected

    @cached_property
    def sd(self) -> Floats:
        return self.shape.sd

    def cdf(self, value: ArrayLike) -> Floats:
        return self.shape.cdf(value)

    def below(self, value: ArrayLike) -> Floats:
        return self.shape.below(value)

    def log_density(self, value: ArrayLike) -> Floats:
        return self.shape.log_density(value)

    def log_censored(self, value: Floats, side: Floats) -> Floats:
        return self.shape.log_censored(value, side)

    def quantiles(self, levels: Floats) -> Floats:
        return self.shape.quantiles(levels)

    def draws(self, levels: Floats) -> Floats:
        return self.shape.draws(levels)
