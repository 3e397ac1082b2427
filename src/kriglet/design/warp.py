"""Output warping: the scale of scores, with mean 0 and sd 1, on which a response is modelled."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import boxcox, ndtr, ndtri

from kriglet.design.policy import FEWEST_FOR_OUTLIERS, LINEAR_REACH, OUTLYING_GAP
from kriglet.runtime.arrays import Floats, spread_sample

_MOST_COMPARED = 500
_KNOTS = 512
# Of the typical positive result.
_SHIFT = 0.1


@dataclass(frozen=True)
class Warp:
    """An increasing map through `values` and their `scores`, with `slopes` beyond either end.

    It is learned from results that are not all equal. An outlier lies beyond its `values`.
    """

    values: Floats
    scores: Floats
    slopes: tuple[float, float]

    @classmethod
    def of_ranks(cls, y: Floats) -> Self:
        """Normal scores of smoothed ranks: `Φ⁻¹(meanᵢ Φ((y − yᵢ) / h))`, with h the median gap.

        Results that differ little keep their proportions, while a wide gap counts for no more than
        a narrow one. So neither skew nor an outlier sets the scale of everything else.
        """
        bandwidth = _median_gap(y)
        values, places = np.unique(y, return_inverse=True)
        smoothed_ranks = ndtr((values[:, None] - y) / bandwidth).mean(axis=1)
        scores = ndtri(smoothed_ranks)
        scores = (scores - scores[places].mean()) / scores[places].std()
        inliers = _inliers(values, y)
        values, scores = values[inliers], scores[inliers]

        middle_score = (scores[0] + scores[-1]) / 2
        middle_value = np.interp(middle_score, scores, values)
        below, above = (values[[0, -1]] - middle_value) / (scores[[0, -1]] - middle_score)
        return cls(values, scores, (below, above))

    @classmethod
    def of_power(cls, y: Floats, power: float) -> Self:
        """The Box–Cox transform, which keeps a smooth function smooth.

        Any power but 1 needs results that are not negative. Zeros are shifted clear of the pole.
        """
        values = np.unique(y)
        values = values[_inliers(values, y)]
        if power == 1:
            curve = values - values[0]
        else:
            shift = 0.0 if values[0] else _SHIFT * np.median(values[1:])
            knots = np.geomspace(values[0] + shift, values[-1] + shift, _KNOTS) - shift
            values = np.r_[values[0], knots[1:-1], values[-1]]
            curve = boxcox((values + shift) / (values[-1] + shift), power)
        at_results = np.interp(y, values, curve)
        scores = (curve - at_results.mean()) / at_results.std()
        slopes = np.diff(values) / np.diff(scores)
        return cls(values, scores, (slopes[0], slopes[-1]))

    def log_jacobian(self, y: Floats) -> float:
        """`Σ log dz/dy`, with an outlier counted at the end of the values."""
        log_slopes = np.log(np.diff(self.scores) / np.diff(self.values))
        segments = np.searchsorted(self.values[1:-1], y)
        return float(log_slopes[segments].sum())

    def forward(self, y: Floats) -> Floats:
        beyond = y - np.clip(y, self.values[0], self.values[-1])
        linear = beyond / np.where(beyond < 0, *self.slopes)
        compressed = LINEAR_REACH * np.arcsinh(linear / LINEAR_REACH)
        return self.winsorized(y) + compressed

    def winsorized(self, y: Floats) -> Floats:
        """The scores, with an outlier's brought in to the nearest other's."""
        return np.interp(y, self.values, self.scores)

    def inverse(self, z: Floats) -> Floats:
        beyond = z - np.clip(z, self.scores[0], self.scores[-1])
        linear = LINEAR_REACH * np.sinh(np.clip(beyond / LINEAR_REACH, -50, 50))
        return np.interp(z, self.scores, self.values) + linear * np.where(beyond < 0, *self.slopes)


def _median_gap(y: Floats) -> float:
    sample = y[spread_sample(len(y), _MOST_COMPARED)]
    gaps = abs(sample[:, None] - sample)
    return float(np.median(gaps[gaps > 0]) if gaps.any() else np.ptp(y))


def _inliers(values: Floats, y: Floats) -> slice:
    """All the sorted values, less either end if it is far further out than its neighbour."""
    if len(y) < FEWEST_FOR_OUTLIERS or len(values) < 4:
        return slice(None)
    ends, neighbors = values[[0, -1]], values[[1, -2]]
    spreads = abs(neighbors - np.median(y)) + _median_gap(y)
    is_outlier = abs(ends - neighbors) > OUTLYING_GAP * spreads
    return slice(int(is_outlier[0]), len(values) - int(is_outlier[1]))
