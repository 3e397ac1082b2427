"""The scale on which a response is modelled: normal scores of its smoothed ranks.

Results that differ little keep their proportions, while a wide gap counts for no more than a
narrow one. So neither a skewed response nor a slip sets the scale of everything else.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from kriglet.design.policy import FEWEST_TO_JUDGE, LINEAR_REACH, LONE_GAP
from kriglet.runtime.arrays import Floats, spread_sample

_MOST_COMPARED = 500


@dataclass(frozen=True)
class Warp:
    """An increasing map through `values` and their `scores`, with `slopes` beyond either end."""

    values: Floats
    scores: Floats
    slopes: tuple[float, float]

    @classmethod
    def learn(cls, y: Floats) -> Self:
        """From results that are not all equal. A lone extreme lies beyond the map's `values`."""
        sample = y[spread_sample(len(y), _MOST_COMPARED)]
        gaps = abs(sample[:, None] - sample)
        width = np.median(gaps[gaps > 0]) if gaps.any() else np.ptp(y)
        values, places = np.unique(y, return_inverse=True)
        scores = ndtri(ndtr((values[:, None] - y) / width).mean(axis=1))
        scores = (scores - scores[places].mean()) / scores[places].std()
        usual = _usual(values, y, float(width))
        values, scores = values[usual], scores[usual]
        middle = (scores[0] + scores[-1]) / 2
        center = np.interp(middle, scores, values)
        below, above = (values[[0, -1]] - center) / (scores[[0, -1]] - middle)
        return cls(values, scores, (below, above))

    def forward(self, y: Floats) -> Floats:
        beyond = y - np.clip(y, self.values[0], self.values[-1])
        reach = np.arcsinh(beyond / np.where(beyond < 0, *self.slopes) / LINEAR_REACH)
        return np.interp(y, self.values, self.scores) + LINEAR_REACH * reach

    def inverse(self, z: Floats) -> Floats:
        beyond = z - np.clip(z, self.scores[0], self.scores[-1])
        reach = np.sinh(np.clip(beyond / LINEAR_REACH, -50, 50)) * LINEAR_REACH
        return np.interp(z, self.scores, self.values) + reach * np.where(beyond < 0, *self.slopes)


def _usual(values: Floats, y: Floats, width: float) -> slice:
    """All the sorted values, less either end if it is far further out than its neighbour."""
    if len(y) < FEWEST_TO_JUDGE or len(values) < 4:
        return slice(None)
    ends, neighbors = values[[0, -1]], values[[1, -2]]
    is_lone = abs(ends - neighbors) > LONE_GAP * (abs(neighbors - np.median(y)) + width)
    return slice(int(is_lone[0]), len(values) - int(is_lone[1]))
