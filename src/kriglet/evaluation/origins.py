"""A backtest's splits: the table is cut at some origins, and forecast from each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from kriglet.encoding.axes import Axes
from kriglet.encoding.calendar import Calendar
from kriglet.encoding.columns import Column
from kriglet.encoding.future import forecast_starts
from kriglet.runtime.arrays import Floats, Ints, rows_by_label
from kriglet.runtime.errors import Argument, ArgumentError

ORIGINS = 3
_FEWEST_PERIODS = 3


@dataclass(frozen=True)
class Origins:
    """The last horizons of a table, end to end. Its rows with no time take no part.

    Attributes
    ----------
    folds : the rows to learn from and those to forecast, the latest first.
    rows : each row's `time`, and if it is forecast, its `origin` and its `step` after that.
    """

    folds: list[tuple[Ints, Ints]]
    rows: pd.DataFrame

    @classmethod
    def of(
        cls, columns: Sequence[Column], axes: Axes, matrix: Floats, horizon: int, count: int
    ) -> Self:
        """Series share their origins, unless `future` would have each go on from its own end."""
        assert axes.time is not None
        dated = np.flatnonzero(~np.isnan(matrix[:, axes.time]))
        times, series = matrix[dated, axes.time], axes.series_of(matrix)[dated]
        calendar = Calendar.learn(columns, axes, matrix)
        starts = forecast_starts(calendar, times, series)
        is_shared = len(set(starts.values())) == 1
        parts = [np.arange(len(dated))] if is_shared else rows_by_label(series)

        # A row's age is 0 in the table's last horizon, 1 in the one before, and so on.
        ages, steps = np.full(len(matrix), -1), np.zeros(len(matrix), dtype=np.intp)
        origins = np.full(len(matrix), np.nan)
        for own in parts:
            rows, fullest = dated[own], int(np.bincount(series[own]).argmax())
            periods = calendar.count(times[own], fullest)
            ages[rows], remaining = np.divmod(periods.max() - periods, horizon)
            steps[rows] = horizon - remaining
            for age in range(min(count, ages[rows].max())):
                origins[rows[ages[rows] == age]] = times[own][ages[rows] > age].max()

        if len(np.unique(matrix[ages >= count, axes.time])) < _FEWEST_PERIODS:
            held = np.max(horizon * ages + horizon - steps) + 1
            raise ArgumentError(
                Argument("horizon"),
                f" is too long: {count} forecasts of {horizon:,} periods leave too little of the "
                f"table's {held:,} to learn from. Ask for shorter forecasts, or for fewer with ",
                Argument("origins"),
            )
        folds = [
            (np.flatnonzero(ages > age), np.flatnonzero((ages == age) & ~np.isnan(origins)))
            for age in range(count)
        ]
        decode = columns[axes.time].decode
        when = {"time": decode(matrix[:, axes.time]), "origin": decode(origins), "step": steps}
        return cls([fold for fold in folds if len(fold[1])], pd.DataFrame(when))
