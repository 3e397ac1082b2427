"""Monotone warps of one input."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from kriglet.runtime.arrays import Floats
from kriglet.runtime.caching import Cached

# Ranks are interpolated between so many quantiles.
_KNOTS = 33


@dataclass(frozen=True)
class PiecewiseLinear(Cached):
    """An increasing, piecewise linear map that carries on straight beyond its knots."""

    knots: Floats
    heights: Floats

    @classmethod
    def standardizing(cls, values: Floats) -> "PiecewiseLinear":
        knots = np.unique([values.min(), values.max()])
        return cls(knots, knots).standardized(values)

    @classmethod
    def ranking(cls, values: Floats) -> "PiecewiseLinear":
        ordered = np.sort(values)
        knots = np.unique(ordered[np.linspace(0, len(values) - 1, _KNOTS).round().astype(int)])
        ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
        return cls(knots, ranks.astype(float)).standardized(values)

    @property
    def varies(self) -> bool:
        return len(self.knots) > 1

    @cached_property
    def slope(self) -> float:
        return float(self.heights[-1] - self.heights[0]) / (
            float(self.knots[-1] - self.knots[0]) or 1.0
        )

    def __call__(self, values: Floats) -> Floats:
        beyond = values - np.minimum(np.maximum(values, self.knots[0]), self.knots[-1])
        return np.interp(values, self.knots, self.heights) + self.slope * beyond

    @staticmethod
    def side_by_side(warps: Sequence["PiecewiseLinear"]) -> Callable[[Floats], Floats]:
        """A function of a matrix that has a column for each of the warps."""
        low, high, slopes = np.transpose([(w.knots[0], w.knots[-1], w.slope) for w in warps])

        def warped(values: Floats) -> Floats:
            pairs = zip(warps, values.T, strict=True)
            within = np.array([np.interp(own, warp.knots, warp.heights) for warp, own in pairs])
            return within.T + slopes * (values - np.minimum(np.maximum(values, low), high))

        return warped

    def standardized(self, values: Floats) -> "PiecewiseLinear":
        mapped = self(values)
        return PiecewiseLinear(self.knots, (self.heights - mapped.mean()) / (mapped.std() or 1.0))


@dataclass(frozen=True)
class Logarithm:
    """The standardised log of the distance above `origin`. Below `low` it follows its tangent."""

    varies: ClassVar[bool] = True

    origin: float
    low: float
    center: float = 0.0
    scale: float = 1.0

    @classmethod
    def over(cls, values: Floats, origin: float) -> "Logarithm":
        logs = np.log(values - origin)
        return cls(origin, float(values.min()), float(logs.mean()), float(logs.std() or 1.0))

    @property
    def slope(self) -> float:
        """At a typical value."""
        return float(np.exp(-self.center) / self.scale)

    def __call__(self, values: Floats) -> Floats:
        below = np.minimum(values - self.low, 0) / (self.low - self.origin)
        logs = np.log(np.maximum(values, self.low) - self.origin) + below
        return (logs - self.center) / self.scale

    @staticmethod
    def side_by_side(warps: Sequence["Logarithm"]) -> Callable[[Floats], Floats]:
        """A function of a matrix that has a column for each of the warps."""
        return Logarithm(*np.transpose([astuple(warp) for warp in warps]))


Warp = PiecewiseLinear | Logarithm
