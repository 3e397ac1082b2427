"""The uncertainty of an expected response, which cannot leave the response's own range."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from kriglet.distributions.predictive import Bounds, Predictive
from kriglet.runtime.arrays import Floats

_TINY = 1e-12
# A bound so many sds away leaves no skew to speak of, and asks for shapes too large to compute.
_FAR = 1e4


@dataclass(frozen=True)
class Within(Predictive):
    """The beta, gamma or normal with a given mean and sd, for two, one or no bounds."""

    per_row = ("center", "spread")

    center: Floats
    spread: Floats
    bounds: Bounds

    @cached_property
    def mean(self) -> Floats:
        return self.center

    @cached_property
    def sd(self) -> Floats:
        return self.spread

    def cdf(self, value: ArrayLike) -> Floats:
        law, sign = self._law
        return (law.cdf if sign > 0 else law.sf)(sign * np.reshape(value, (-1, 1)))[:, 0]

    def log_density(self, value: ArrayLike) -> Floats:
        law, sign = self._law
        densities = law.logpdf(sign * np.reshape(value, (-1, 1)))[:, 0]
        # The density may be infinite at a bound, where a response has no chance of lying.
        return np.where(np.isposinf(densities), -np.inf, densities)

    def quantiles(self, levels: Floats) -> Floats:
        law, sign = self._law
        return law.ppf(levels) if sign > 0 else -law.isf(levels)

    @property
    def _law(self) -> tuple[Any, int]:
        """SciPy's distribution, as a column; and −1 if that is of the response's negative."""
        (low, high), mean = self.bounds, self.center[:, None]
        sd = np.maximum(self.spread[:, None], _TINY * abs(mean) + 1e-100)
        low = -np.inf if np.all(mean - _FAR * sd > low) else low
        high = np.inf if np.all(mean + _FAR * sd < high) else high
        if np.isinf(low) and np.isinf(high):
            return scipy.stats.norm(mean, sd), 1
        if np.isinf(low) or np.isinf(high):
            sign, bound = (1, low) if np.isinf(high) else (-1, high)
            gap = np.maximum(sign * (mean - bound), _TINY * sd)
            return scipy.stats.gamma((gap / sd) ** 2, sign * bound, sd**2 / gap), sign
        share = np.clip((mean - low) / (high - low), _TINY, 1 - _TINY)
        size = np.clip(share * (1 - share) * ((high - low) / sd) ** 2 - 1, 1e-2, 1e10)
        return scipy.stats.beta(share * size, (1 - share) * size, low, high - low), 1
