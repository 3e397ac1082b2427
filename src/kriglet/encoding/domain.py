"""The training table, and the table of its future."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from kriglet.encoding.axes import Axes
from kriglet.encoding.columns import Column
from kriglet.encoding.days import NEVER, NEVER_YEAR, SECONDS_A_DAY, whole_months
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.growth import with_new_levels
from kriglet.runtime.arrays import Floats, rows_by_label

MOST_ROWS = 25_000_000


@dataclass(frozen=True)
class Domain:
    """All the rows that a model was given, whichever responses they have."""

    encoder: TableEncoder
    axes: Axes
    matrix: Floats

    def with_rows(self, table: Any) -> "Domain":
        encoder = with_new_levels(self.encoder, table)
        matrix = np.vstack([self.matrix, encoder.encode(table)])
        return Domain(encoder, self.axes.with_rows(matrix), matrix)

    def future(self, periods: int) -> pd.DataFrame:
        axes, matrix = self.axes, self.matrix
        if axes.time is None:
            raise ValueError("this model has no time to go on from; fit it with time=COLUMN")
        matrix = matrix[~np.isnan(matrix[:, axes.time])]
        series = [matrix[rows] for rows in rows_by_label(axes.series_of(matrix))]
        check_size(periods * len(series))
        column, step = self.encoder.columns[axes.time], axes.step(matrix)
        constants = [np.where(np.ptp(own, axis=0) == 0, own[0], np.nan) for own in series]
        table = self.decoded(np.repeat(constants, periods, axis=0))
        ends = np.array([own[:, axes.time].max() for own in series])
        if column.kind == "date":
            _check_reach(column, ends.max() + periods * step)
            offset = _offset(column.decode(np.unique(matrix[:, axes.time])), step)
            lasts = _moments(column, ends, step)
            ahead = {t: pd.date_range(t + offset, periods=periods, freq=offset) for t in set(lasts)}
            table[column.name] = ahead[lasts[0]].append([ahead[last] for last in lasts[1:]])
        else:
            table[column.name] = np.ravel(ends[:, None] + step * np.arange(1, periods + 1))
        return table

    def decoded(self, matrix: Floats) -> pd.DataFrame:
        """A table fitted as an array is read by position, and so needs its idle columns too."""
        encoder = self.encoder
        cells = {c.name: _cells(c, v) for c, v in zip(encoder.columns, matrix.T, strict=True)}
        return pd.DataFrame(cells).reindex(
            columns=encoder.in_use if encoder.by_name else encoder.names
        )


def _cells(column: Column, values: Floats) -> Any:
    if column.kind != "category":
        return column.decode(values)
    is_known = values < len(column.levels)
    return pd.Series(column.decode(np.where(is_known, values, 0))).where(is_known)


def _moments(column: Column, days: Floats, step: float) -> pd.DatetimeIndex:
    """Dates go on by the calendar, but hours pass evenly, whatever a zone's clocks do."""
    if step >= 1:
        return column.decode(days)
    unit, count = ("ms", 1000) if _is_split_second(step) else ("s", 1)
    ticks = np.round(days * SECONDS_A_DAY * count)
    moments = pd.DatetimeIndex(ticks.astype(f"datetime64[{unit}]"))
    zone = column.notation.zone
    return moments.tz_localize("UTC").tz_convert(zone) if zone else moments


def _is_split_second(step: float) -> bool:
    return step * SECONDS_A_DAY < 0.999


def _offset(moments: pd.DatetimeIndex, step: float) -> offsets.BaseOffset:
    """The step of some ascending moments, which is `step` days or so."""
    if months := whole_months(step):
        is_end = moments[-12:].is_month_end.all()
        return offsets.MonthEnd(months) if is_end else offsets.DateOffset(months=months)
    if step == 1 and len(moments) > 10 and moments.day_of_week.max() < 5:
        return offsets.BDay()
    if step >= 1:
        return offsets.DateOffset(days=round(step))
    seconds = step * SECONDS_A_DAY
    if _is_split_second(step):
        return offsets.Milli(max(round(1000 * seconds), 1))
    return to_offset(pd.Timedelta(seconds=round(seconds)))


def _check_reach(column: Column, day: float) -> None:
    if day >= NEVER:
        raise ValueError(
            f"the future of {column.name!r} would pass the year {NEVER_YEAR}. If a date such as "
            "9999-12-31 stands for none, make it blank and fit again; otherwise ask for less"
        )


def check_size(rows: float) -> None:
    if rows > MOST_ROWS:
        raise ValueError(f"that would make {rows:,.0f} rows, and the limit is {MOST_ROWS:,}")
