"""Choosing the network's inputs: an order for each category's levels, and each column's bins."""

from collections.abc import Callable

import numpy as np

from kriglet.compact.features import Bins, Columns
from kriglet.compact.rounding import decimal_step, rounded_range
from kriglet.encoding.novelty import OutlineDetector
from kriglet.runtime.arrays import Floats, spread_sample

# Bins for all inputs together, and the most for one.
_BINS, _MOST_BINS = 256, 32
# With fewer rows a bin, the knots would come near to listing a column's values.
_ROWS_A_BIN = 5
# The levels of a category are tried in so many rows, as far as the budget goes.
_BACKGROUNDS, _BUDGET_ROWS = 16, 20_000


def ranks_by_effect(
    predict: Callable[[Floats], Floats], matrix: Floats, position: int, levels: int
) -> Floats:
    """Each level's rank by partial dependence, so that levels which share a bin act alike."""
    count = np.clip(_BUDGET_ROWS // levels, 1, _BACKGROUNDS)
    backgrounds = matrix[spread_sample(len(matrix), count)]
    rows = np.tile(backgrounds, (levels + 1, 1))
    rows[:, position] = np.repeat(np.arange(levels + 1), len(backgrounds))
    effects = predict(rows).reshape(levels + 1, -1).mean(axis=1)
    return np.argsort(np.argsort(effects, kind="stable")).astype(float)


def bins_of(columns: Columns, matrix: Floats, detector: OutlineDetector) -> Bins:
    """Between quantiles of each column. A number's bins reach as far as a row can be familiar."""
    values, inputs = columns(matrix), matrix.shape[1]
    count = int(np.clip(min(_BINS // inputs, len(matrix) // _ROWS_A_BIN), 2, _MOST_BINS))
    knots = []
    for position, own in enumerate(values.T[:inputs]):
        if position in columns.ranks:
            knots.append(_knots(own, 2 * count))
        else:
            ends = detector.lowest[position], detector.highest[position]
            knots.append(np.union1d(_rounded(_knots(own, count)), ends))
    knots += [np.array([0.0, 1.0])] * inputs
    knots += [np.linspace(0, 1, _MOST_BINS + 1)] * len(columns.cycles)
    knots += [np.arange(-1.0, len(each.names)) for each in columns.occasions]
    return Bins(
        np.repeat(np.arange(len(knots)), [len(each) - 1 for each in knots]),
        np.concatenate([each[:-1] for each in knots]),
        np.concatenate([np.diff(each) for each in knots]),
    )


def _knots(values: Floats, count: int) -> Floats:
    distinct = np.unique(values)
    if len(distinct) <= count + 1:
        return distinct
    return np.unique(np.quantile(values, np.linspace(0, 1, count + 1), method="nearest"))


def _rounded(knots: Floats) -> Floats:
    """Each to the first digit in which it differs from the next, and so no training value."""
    if len(knots) == 1:
        return knots
    gaps = np.diff(knots)
    steps = decimal_step(np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]))
    rounded = np.round(knots / steps) * steps
    rounded[0], rounded[-1] = rounded_range(knots[0], knots[-1])
    return rounded
