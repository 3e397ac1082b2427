"""Rolling-origin evaluation: each series is cut at several origins, and forecast from there."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kriglet.encoding.axes import Axes
from kriglet.encoding.days import in_words
from kriglet.encoding.encoder import TableEncoder
from kriglet.model.schemes.splits import Split, SplitScheme
from kriglet.runtime.arrays import Floats, Ints, spread_sample
from kriglet.runtime.rows import label_rows

_HORIZON_SHARE, _ORIGINS = 0.2, 4
# A large table with many rows at each time shows enough from two origins, as does any larger one.
_SMALL_ROWS, _LARGE_ROWS, _MOST_TEST_ROWS = 3000, 50_000, 2500


@dataclass(frozen=True, eq=False)
class RollingOrigin(SplitScheme):
    """A row's distance is its horizon: the steps after its series ends, or before it begins.

    Attributes
    ----------
    matrix : the training rows.
    longest : the longest time over which to forecast, if a fifth of a series is longer.
    """

    axes: Axes
    matrix: Floats
    step: float
    longest: float

    @property
    def extrapolates_trend(self) -> bool:
        return self.axes.is_time_series

    def distance(self, matrix: Floats) -> Floats:
        (first, last), times = self._ends_of(matrix), matrix[:, self.axes.time]
        return np.fmax(np.maximum(times - last, first - times), 0) / self.step

    def make_splits(self) -> list[Split]:
        series, times = self.axes.series_of(self.matrix), self.matrix[:, self.axes.time]
        first, last = self._ends_of(self.matrix)
        horizon = np.minimum(_HORIZON_SHARE * (last - first), self.longest)
        moments = len(np.unique(label_rows(np.c_[series, times])))
        is_crowded = len(times) > min(max(_SMALL_ROWS, 2 * moments), _LARGE_ROWS)
        splits = []
        for horizons_back in np.linspace(1, 2, 2 if is_crowded else _ORIGINS):
            origin = last - horizons_back * horizon
            train = ~(times > origin)
            test = np.flatnonzero(~train & (times <= origin + horizon * (1 + 1e-9)))
            test = test[spread_sample(len(test), _MOST_TEST_ROWS)]
            if len(test) and np.isfinite(times[train]).any():
                distances = replace(self, matrix=self.matrix[train]).distance(self.matrix[test])
                splits.append(Split(train, test, series[test], distances))
        return splits

    def as_tested(self, matrix: Floats, reach: float) -> Floats:
        moved, times = matrix.copy(), matrix[:, self.axes.time]
        is_tested = self.distance(matrix) <= reach
        moved[:, self.axes.time] = np.where(is_tested, times.clip(*self._ends_of(matrix)), times)
        return moved

    def given(self, matrix: Floats, groups: Ints) -> Self:
        return replace(self, axes=self.axes.with_rows(matrix), matrix=matrix)

    def describe(self, encoder: TableEncoder, reach: float) -> str:
        is_date = encoder.columns[self._time].kind == "date"
        horizon = in_words(reach * self.step) if is_date else f"{reach:.0f} steps"
        return f"in forecasts up to {horizon} ahead"

    def describe_weights(self, names: list[str], weights: str) -> str:
        labels = " and ".join(repr(names[at]) for at in self.axes.labels)
        within = labels and f", with a series for each {labels}"
        return f"{names[self._time]!r} is the time{within}. For forecasts: {weights}."

    @property
    def _time(self) -> int:
        assert self.axes.time is not None
        return self.axes.time

    def _ends_of(self, matrix: Floats) -> Floats:
        return self._ends.take(self.axes.series_of(matrix), axis=1, mode="clip")

    @cached_property
    def _ends(self) -> Floats:
        return self.axes.ends(self.matrix)
