"""The interval for a sum of responses, from its mean and sd and what is known of its shape."""

from typing import NamedTuple

import numpy as np
from scipy.stats import pearson3

from kriglet.distributions.predictive import Bounds, Predictive
from kriglet.distributions.within import Within
from kriglet.model.outliers import Outliers
from kriglet.runtime.arrays import Floats

# Jeffreys's prior for a rate. Without it, a table that was spared by luck gets intervals too low.
_UNSEEN_OUTLIERS = 0.5


class Sums(NamedTuple):
    """`reach` is a sum's exposure, as a multiple of the training table's."""

    total: Floats
    sd: Floats
    rows: Floats
    reach: Floats


def interval_of(
    sums: Sums, widest: Predictive, reach: Floats, outliers: Outliers, level: float
) -> Floats:
    """The lower and upper ends, given each sum's `widest` row and that row's `reach`.

    A sum takes on the shape of that row as far as the row decides it, by the rule for kurtosis: the
    square of its share of the variance. So a sum of one row has that row's own interval.
    """
    low, high = bounds = float(widest.quantile(0).min()), float(widest.quantile(1).max())
    alone = Sums(widest.mean, widest.sd, np.ones(len(widest)), reach)
    misfit = np.array(widest.interval(level)) - _by_moments(alone, bounds, outliers, level)
    share = np.minimum(widest.sd / np.maximum(sums.sd, 1e-300), 1) ** 2
    ends = _by_moments(sums, bounds, outliers, level) + share**2 * misfit
    return np.clip(ends, low * sums.rows, high * sums.rows)


def _by_moments(sums: Sums, bounds: Bounds, outliers: Outliers, level: float) -> Floats:
    """The usual responses' sum is normal, gamma or beta, as their range dictates."""
    lift, variance, beyond = _of_outliers(outliers, sums.reach, level)
    usual, sd = sums.total - lift, np.sqrt(np.maximum(sums.sd**2 - variance, 0))
    ends = sums.rows * np.array(Within(usual / sums.rows, sd / sums.rows, bounds).interval(level))
    # Zou and Donner (2008): independent parts' distances to either end add as squares do.
    return sums.total + np.hypot(ends - usual, beyond) * [[-1], [1]]


def _of_outliers(outliers: Outliers, reach: Floats, level: float) -> tuple[Floats, Floats, Floats]:
    """The mean and variance of what outliers add, and how far below and above that mean it may lie.

    Each one seen recurs a geometric number of times, which makes a sum of few of them very skewed.
    """
    if not outliers.chance:
        return np.zeros(len(reach)), np.zeros(len(reach)), np.zeros((2, len(reach)))
    seen, sizes = len(outliers.rows), outliers.excesses
    first, second, third = (outliers.weights @ sizes**power for power in (1, 2, 3))
    mean, variance = reach * first, reach * (1 + reach) * second
    count = seen + _UNSEEN_OUTLIERS
    skew = (1 + 2 * reach) * third / second / np.sqrt(count * variance)
    ends = pearson3.ppf([[(1 - level) / 2], [(1 + level) / 2]], skew)
    ends = count * mean + np.sqrt(count * variance) * ends
    return seen * mean, seen * variance, np.maximum((ends - seen * mean) * [[-1], [1]], 0)
