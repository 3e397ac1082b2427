"""An increasing map of one input."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats

_KNOTS = 33


@dataclass(frozen=True)
class Ramp:
    """An increasing, piecewise linear map that carries on straight beyond its knots."""

    knots: Floats
    heights: Floats

    @classmethod
    def standardizing(cls, values: Floats) -> "Ramp":
        knots = np.unique([values.min(), values.max()])
        return cls(knots, knots)._standardized(values)

    @classmethod
    def ranking(cls, values: Floats) -> "Ramp":
        ordered = np.sort(values)
        knots = np.unique(ordered[np.linspace(0, len(values) - 1, _KNOTS).round().astype(int)])
        ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
        return cls(knots, ranks.astype(float))._standardized(values)

    @property
    def slope(self) -> float:
        return float(np.ptp(self.heights) / (np.ptp(self.knots) or 1.0))

    def __call__(self, values: Floats) -> Floats:
        beyond = values - np.clip(values, self.knots[0], self.knots[-1])
        return np.interp(values, self.knots, self.heights) + self.slope * beyond

    def _standardized(self, values: Floats) -> "Ramp":
        mapped = self(values)
        return Ramp(self.knots, (self.heights - mapped.mean()) / (mapped.std() or 1.0))
