"""Series that begin with a run of zeros, because they were not yet on sale."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import hypergeom

from kriglet.default.task import Task
from kriglet.gp.inputs.launch import BeforeLaunch
from kriglet.runtime.arrays import sum_by

# A run of zeros is no launch if the series' own zeros would begin with it more often than this.
_CHANCE = 0.02


def launches(task: Task) -> Iterator[BeforeLaunch]:
    """The step from nothing to sales then has a term of its own, and is not taken for growth.

    If k of n rows are positive, in any order, the first r are zero by a hypergeometric chance.
    """
    y, series = task.data.y, task.series
    if task.axes.time is None or task.axes.coordinates or y.min() != 0:
        return
    times, count = task.data.matrix[:, task.axes.time], series.max() + 2
    firsts = np.full(count, np.inf)
    np.fmin.at(firsts, series[y > 0], times[y > 0])
    rows, positive, before = (
        sum_by(series, each.astype(float), count)
        for each in (np.ones(len(y)), y > 0, times < firsts[series])
    )
    is_late = hypergeom.pmf(0, rows, positive, before) < _CHANCE
    if is_late.any():
        yield BeforeLaunch(task.axes, np.where(is_late, firsts, -np.inf))
