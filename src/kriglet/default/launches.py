"""Series that begin with a run of zeros, because they were not yet on sale."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import false_discovery_control, hypergeom

from kriglet.default.task import Task
from kriglet.gp.inputs.launch import BeforeLaunch
from kriglet.runtime.arrays import sum_by

# The share of launches that may be only a run of a series' usual zeros (Benjamini–Hochberg).
_FALSE_DISCOVERIES = 0.1


def launches(task: Task) -> Iterator[BeforeLaunch]:
    """The step from nothing to sales then has a term of its own, and is not taken for growth.

    If k of n rows are positive, in any order, the first r are zero by a hypergeometric chance.
    """
    y, series = task.data.y, task.series
    if task.axes.time is None or task.axes.coordinates or y.min() != 0 or not y.any():
        return
    times, count = task.data.matrix[:, task.axes.time], series.max() + 2
    firsts = np.full(count, np.inf)
    np.fmin.at(firsts, series[y > 0], times[y > 0])
    rows, positive, before = (
        sum_by(series, each.astype(float), count)
        for each in (np.ones(len(y)), y > 0, times < firsts[series])
    )
    sells, is_late = positive > 0, np.zeros(count, dtype=bool)
    chances = hypergeom.pmf(0, rows[sells], positive[sells], before[sells]).clip(0, 1)
    is_late[sells] = false_discovery_control(chances) < _FALSE_DISCOVERIES
    if is_late.any():
        yield BeforeLaunch(task.axes, np.where(is_late, firsts, -np.inf))
