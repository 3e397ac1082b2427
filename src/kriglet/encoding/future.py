"""The rows that follow a table: its series' next times, with all that is known of them."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from kriglet.encoding.calendar import Calendar
from kriglet.encoding.columns import Column, as_label
from kriglet.encoding.days import NEVER, NEVER_YEAR, SECONDS_A_DAY, in_step
from kriglet.encoding.domain import Domain, check_size
from kriglet.encoding.find_series import with_implied_series
from kriglet.encoding.text.labels import BLANK
from kriglet.runtime.arrays import Floats, Ints, rows_by_label

# A series has stopped once it has missed twice its longest gap, and more than so many times
# besides, which may only be late in coming.
_LATE_PERIODS = 2
_MOST_NAMED = 5
_FIELDS = "quarter", "month", "week", "day", "day_of_week", "hour"


class StoppedSeriesWarning(UserWarning):
    """Some series ended before the rest, and so have no future."""


def future_of(domain: Domain, periods: int) -> pd.DataFrame:
    time = domain.axes.require_time()
    columns, matrix = domain.encoder.columns, domain.matrix[~np.isnan(domain.matrix[:, time])]
    matrix = matrix[np.argsort(matrix[:, time], kind="stable")]
    axes = with_implied_series(columns, domain.axes, matrix)
    series, step = axes.series_of(matrix), axes.step(matrix)
    _check_reach(columns[time], matrix[-1, time] + periods * step)
    calendar = Calendar.learn(columns, axes, matrix)
    starts = forecast_starts(calendar, matrix[:, time], series)
    check_size(periods * len(starts))

    fixed = _fixed_inputs(columns, matrix, series)
    labels = domain.decoded(fixed.to_numpy())[[columns[at].name for at in axes.labels]]
    labels = labels.set_axis(fixed.index).sort_values(list(labels.columns))
    is_running = labels.index.isin(starts)
    if not is_running.all():
        _warn_of(labels[~is_running])
    running = labels.index[is_running]
    rows = fixed.loc[running].to_numpy().repeat(periods, axis=0)
    rows[:, time] = np.concatenate([calendar.after(starts[c], c, periods) for c in running])
    _check_reach(columns[time], rows[:, time].max())
    if columns[time].kind == "date":
        _fill_calendar_fields(columns, time, matrix, rows)
    table = domain.decoded(rows)
    table[columns[time].name] = _moments(columns[time], rows[:, time], step)
    return table


def forecast_starts(calendar: Calendar, times: Floats, codes: Ints) -> dict[int, float]:
    """The time after which each series goes on, if it does, given each row's time and series."""
    series = {int(codes[rows[0]]): np.unique(times[rows]) for rows in rows_by_label(codes)}
    end = float(times.max())

    def is_running(code: int) -> bool:
        if series[code][-1] == end:
            return True
        *gaps, since = calendar.missed(np.r_[series[code], end], code)
        return since <= 2 * max(gaps, default=0) + _LATE_PERIODS

    if 2 * len(running := list(filter(is_running, series))) > len(series):
        return dict.fromkeys(running, end)
    return {code: own[-1] for code, own in series.items()}


def _fixed_inputs(columns: tuple[Column, ...], matrix: Floats, series: Ints) -> pd.DataFrame:
    """By series, each input that stays as it is, or NaN. The rows are in order of time.

    An attribute, such as a floor area, never changes in most series, and in none more than once. It
    keeps its latest value, even if it is written in one row only.
    """
    fixed = {}
    for at, column in enumerate(columns):
        cells = pd.Series(matrix[:, at])
        blank = column.levels.index(BLANK) if BLANK in column.levels else np.nan
        stated = cells.mask(cells == blank).groupby(series).ffill().groupby(series)
        changes = stated.diff().abs().gt(0).groupby(series).sum()
        is_attribute = changes.max() <= 1 and changes.mean() < 0.5
        is_constant = cells.groupby(series).nunique(dropna=False) == 1
        fixed[at] = stated.last().fillna(blank).where(is_attribute | is_constant)
    return pd.DataFrame(fixed)


def _fill_calendar_fields(
    columns: tuple[Column, ...], time: int, matrix: Floats, rows: Floats
) -> None:
    """In place: an input follows the time if it is its year, month, period's end or the like."""
    distinct, at_moment = np.unique(matrix[:, time], return_inverse=True)
    past, ahead = (_fields(columns[time].decode(each)) for each in (distinct, rows[:, time]))
    for at in set(range(matrix.shape[1])) - {time}:
        values = np.empty(len(distinct))
        values[at_moment] = matrix[:, at]
        if not np.array_equal(values[at_moment], matrix[:, at]):
            continue
        if columns[at].kind == "date" and (following := in_step(distinct, values)):
            rows[:, at] = following(rows[:, time])
            continue
        for name in past:
            pairs = pd.Series(values).groupby(past[name]).agg(["min", "max", "size"])
            is_renamed = pairs["min"].equals(pairs["max"]) and pairs["min"].is_unique
            if np.array_equal(values, past[name]):
                rows[:, at] = ahead[name]
            elif name in _FIELDS and is_renamed and len(pairs) > 2 and pairs["size"].max() > 1:
                rows[:, at] = ahead[name].map(pairs["min"])
            else:
                continue
            break


def _fields(moments: pd.DatetimeIndex) -> pd.DataFrame:
    weeks = moments.isocalendar().week.to_numpy(dtype=int)
    fields = {n: weeks if n == "week" else getattr(moments, n) for n in ("year", *_FIELDS)}
    month_starts = moments.to_numpy().astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return pd.DataFrame(fields | {"month's start": month_starts})


def _moments(column: Column, days: Floats, step: float) -> Any:
    """Times of day keep their zone, since an hour comes twice when the clocks go back."""
    if column.kind != "date" or step >= 1:
        return column.as_cells(days)
    unit, count = ("ms", 1000) if step * SECONDS_A_DAY < 0.999 else ("s", 1)
    moments = pd.DatetimeIndex(np.round(days * SECONDS_A_DAY * count).astype(f"datetime64[{unit}]"))
    zone = column.notation.zone
    return moments.tz_localize("UTC").tz_convert(zone) if zone else moments


def _warn_of(stopped: pd.DataFrame) -> None:
    labels = stopped.head(_MOST_NAMED).map(as_label).agg(" / ".join, axis=1)
    more = f", and {len(stopped) - _MOST_NAMED:,} more" if len(stopped) > _MOST_NAMED else ""
    message = (
        f"The future leaves out {len(stopped):,} series that stopped before the table's end: "
        f"{' / '.join(stopped.columns)} {', '.join(map(repr, labels))}{more}."
    )
    warnings.warn(message, StoppedSeriesWarning, stacklevel=4)


def _check_reach(column: Column, day: float) -> None:
    if column.kind == "date" and day >= NEVER:
        raise ValueError(
            f"the future of {column.name!r} would pass the year {NEVER_YEAR}. If a date such as "
            "9999-12-31 stands for none, make it blank and fit again; otherwise ask for less"
        )
