"""The transforms of a response that are worth trying."""

from dataclasses import replace

import numpy as np
from scipy.stats import skew

from kriglet.distributions.transforms import Transform
from kriglet.runtime.arrays import Floats

# Over a smaller ratio of largest to smallest, any power is close to a straight line.
_WIDE_RATIO = 2.0
_CLEARLY_SKEWED = 0.5
_MOST_ZEROS = 0.15


def standardized(transform: Transform, y: Floats) -> Transform:
    """The same curve, moved and scaled to give `y` mean 0 and sd 1."""
    z = replace(transform, center=0.0, scale=1.0).forward(y)
    scale = z.std() if np.ptp(z) else 1e-3 * abs(z[0]) or 1.0
    return replace(transform, center=float(z.mean()), scale=float(scale))


def logarithm(y: Floats) -> Transform:
    if y.min() <= 0:
        raise ValueError(
            f"a log transform needs a positive response, but {np.sum(y <= 0)} values are zero or "
            f"negative, the first at position {np.argmax(y <= 0)}"
        )
    return Transform(power=0.0)


def candidates(y: Floats) -> list[Transform]:
    """From the straightest to the most curved. All keep a clearly skewed, positive `y` positive."""
    if y.min() < 0 or y.max() <= _WIDE_RATIO * y.min() or len(np.unique(y)) < 3:
        return [Transform()]
    # A curve would win on density by squeezing a pile of zeros, and then miss the mean.
    if np.mean(y == 0) > _MOST_ZEROS:
        return [Transform()]
    shift = 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], 0.1))
    knee = float(y.min() + shift) / 4
    nears_zero = y.min() > 0 and y.min() < y.std() and skew(y / y.max()) > _CLEARLY_SKEWED
    curves = [Transform(power, knee, shift, 1.5 * float(y.max())) for power in (1.0, 0.5, 0.0)]
    return curves if nears_zero else [Transform(), *curves[1:]]
