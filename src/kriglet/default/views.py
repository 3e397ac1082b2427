"""The input maps that a table gets."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.stats import skew

from kriglet.default.task import Task
from kriglet.gp.maps.features import CalendarDay, Cycle, Departure, Feature
from kriglet.gp.maps.ramp import Logarithm, Ramp
from kriglet.gp.maps.view import View
from kriglet.runtime.arrays import Floats, spread_sample

YEAR = 365.2425
PERIODS = {YEAR: "yearly", 7.0: "weekly", 1.0: "daily"}
LOGS = "logs of skewed inputs"

_LEARNING_ROWS = 200_000
# Views that differ by less than this, in sds of every input, would give the same model twice.
_ALIKE = 0.05
# With no spread to go by, a change of half its own size counts as a large one for a number.
_LARGE_CHANGE = 0.5


def _log_if_skewed(values: Floats) -> Ramp | Logarithm:
    plain, distinct = Ramp.standardizing(values), np.unique(values)
    if len(distinct) < 3 or distinct[0] < 0:
        return plain
    # Zeros are put about as far below the small values as those are from one another.
    logged = Logarithm.over(values, 0.0 if distinct[0] else -float(np.quantile(distinct[1:], 0.1)))
    return logged if abs(skew(logged(values))) < skew(plain(values)) else plain


# What each view does to a number. The first is always used.
RAMPS: dict[str, Callable[[Floats], Ramp | Logarithm]] = {
    "standardised inputs": Ramp.standardizing,
    LOGS: _log_if_skewed,
    "ranks": Ramp.ranking,
}


def views(task: Task) -> dict[str, View]:
    """Each of the `RAMPS` that tells the rows apart in a way of its own."""
    filler, matrix = task.filler, task.data.matrix
    filled = filler.fill(matrix[spread_sample(len(matrix), _LEARNING_ROWS)])
    features, probe = tuple(_features(task)), matrix[spread_sample(len(matrix), 2000)]
    found: dict[str, View] = {}
    for name, ramp in RAMPS.items():
        view = View(filler, tuple(ramp(filled[:, each]) for each in filler.numeric), features)
        gaps = (np.std(view(probe) - other(probe), axis=0).max() for other in found.values())
        if all(gap >= _ALIKE for gap in gaps):
            found[name] = view
    return found


def _features(task: Task) -> Iterator[Feature]:
    for position, column in enumerate(task.encoder.columns):
        values = task.data.matrix[:, position]
        if (value := float(np.nanmin(values))) == np.nanmax(values):
            size = {"number": abs(value) or 1.0, "date": YEAR, "category": 1.0}[column.kind]
            yield Departure(position, value, _LARGE_CHANGE * size)
        elif column.kind == "date":
            yield from _calendar(position, np.unique(values[~np.isnan(values)]))


def _calendar(position: int, days: Floats) -> Iterator[Feature]:
    """What the dates are long enough and fine enough to show."""
    span, step = np.ptp(days), np.quantile(np.diff(days), 0.1)
    for period in PERIODS:
        if len(days) > 3 and span > 1.5 * period and step < 0.6 * period:
            yield Cycle(position, period)
    if len(days) > 1.5 * len(np.unique(CalendarDay(position)(days))) and step <= 1 < span / YEAR:
        yield CalendarDay(position)
