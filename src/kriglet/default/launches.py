"""Series that begin or end with a run of zeros, because they were not on sale."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import false_discovery_control, hypergeom

from kriglet.default.task import Task
from kriglet.gp.inputs.off_sale import OffSale
from kriglet.runtime.arrays import Bools, Ints, rows_by_label

# The share of launches, and of ends, that may be only a run of a series' usual zeros
# (Benjamini–Hochberg). A false end costs a whole forecast.
_FALSE_LAUNCHES, _FALSE_ENDS = 0.1, 0.001
# So many more zeros may be a holiday, or rows that are not yet filled in.
_LATE_PERIODS = 2


def launches(task: Task) -> Iterator[OffSale]:
    """The step between nothing and sales then has a term of its own, and is not taken for a trend.

    A last run of zeros must also be over twice as long as any earlier one, which may be a season.
    """
    y, times = task.data.y, task.data.matrix[:, task.axes.time or 0]
    if not task.axes.is_time_series or y.min() != 0 or not y.any():
        return
    count = task.series.max() + 2
    lives = np.zeros((count, 2))
    # By series: its zeros before, within the longest run, and after; its positive rows, and all.
    before, longest, after, positive, rows = np.zeros((5, count), np.intp)
    order = np.argsort(times)[: np.sum(~np.isnan(times))]
    for own in (order[each] for each in rows_by_label(task.series[order])):
        if len(sold := np.flatnonzero(y[own])):
            code = task.series[own[0]]
            lives[code] = times[own[sold[[0, -1]]]]
            before[code], after[code] = sold[0], len(own) - 1 - sold[-1]
            longest[code] = np.diff(sold).max(initial=1) - 1
            positive[code], rows[code] = len(sold), len(own)
    is_late = _are_no_chance(before, positive, rows, _FALSE_LAUNCHES)
    has_ended = _are_no_chance(after, positive, rows - before * is_late, _FALSE_ENDS)
    has_ended &= after > 2 * longest + _LATE_PERIODS
    if is_late.any() or has_ended.any():
        yield OffSale(task.axes, np.where(np.c_[is_late, has_ended], lives, [-np.inf, np.inf]))


def _are_no_chance(run: Ints, positive: Ints, rows: Ints, false_share: float) -> Bools:
    """If k of n rows are positive, in any order, r given ones are 0 by a hypergeometric chance."""
    sells, found = positive > 0, np.zeros(len(run), dtype=bool)
    chances = hypergeom.pmf(0, rows[sells], positive[sells], run[sells]).clip(0, 1)
    found[sells] = false_discovery_control(chances) < false_share
    return found
