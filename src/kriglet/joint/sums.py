"""The quantiles of a sum of responses, from its mean and sd and what is known of its shape."""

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
    """`recurrence` is the number of outliers that a sum expects, for each one that training saw."""

    total: Floats
    sd: Floats
    rows: Floats
    recurrence: Floats


def quantiles_of(
    sums: Sums,
    widest: Predictive,
    weight: Floats,
    recurrence: Floats,
    outliers: Outliers,
    levels: Floats,
) -> Floats:
    """Levels × sums, for ascending `levels`, given each sum's `widest` row.

    A sum takes on the shape of that row as far as the row decides it, by the rule for kurtosis: the
    square of its share of the variance. So a sum of one row has that row's own quantiles. The
    `weight` in the sum and the `recurrence` are that row's too.
    """
    bounds = float(widest.quantile(0).min()), float(widest.quantile(1).max())
    alone = Sums(widest.mean, widest.sd, np.ones(len(widest)), recurrence)
    misfit = widest.quantile(levels).T - _by_moments(alone, bounds, outliers, levels)
    share = np.minimum(weight * widest.sd / np.maximum(sums.sd, 1e-300), 1) ** 2
    quantiles = _by_moments(sums, bounds, outliers, levels) + share**2 * weight * misfit
    return np.clip(np.sort(quantiles, axis=0), bounds[0] * sums.rows, bounds[1] * sums.rows)


def _by_moments(sums: Sums, bounds: Bounds, outliers: Outliers, levels: Floats) -> Floats:
    """The usual responses' sum is normal, gamma or beta, as their range dictates."""
    lift, variance, rare = _of_outliers(outliers, sums.recurrence, levels)
    mean = sums.total - lift
    sd = np.sqrt(np.maximum(sums.sd**2 - variance, 0))
    average = Within(mean / sums.rows, sd / sums.rows, bounds)
    usual = sums.rows * average.quantile(levels).T - mean
    # Zou and Donner (2008): independent parts' distances from their means add as squares do.
    squares = usual * abs(usual) + rare * abs(rare)
    return sums.total + np.sign(squares) * np.sqrt(abs(squares))


def _of_outliers(
    outliers: Outliers, recurrence: Floats, levels: Floats
) -> tuple[Floats, Floats, Floats]:
    """The mean and variance of what outliers add, and its quantiles less that mean.

    Each one seen recurs a geometric number of times, which makes a sum of few of them very skewed.
    """
    if not outliers.chance:
        zeros = np.zeros(len(recurrence))
        return zeros, zeros, np.zeros((len(levels), len(zeros)))
    seen, sizes = len(outliers.rows), outliers.excesses
    first, second, third = (outliers.weights @ sizes**power for power in (1, 2, 3))
    mean, variance = recurrence * first, recurrence * (1 + recurrence) * second
    count = seen + _UNSEEN_OUTLIERS
    skew = (1 + 2 * recurrence) * third / second / np.sqrt(count * variance)
    quantiles = count * mean + np.sqrt(count * variance) * pearson3.ppf(levels[:, None], skew)
    return seen * mean, seen * variance, quantiles - seen * mean
