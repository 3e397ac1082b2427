"""What the calendar may add to a date: its cycles, its holidays, and days that recur."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from kriglet.default.task import Task
from kriglet.encoding.days import YEAR, on_the_clock
from kriglet.encoding.holidays import holiday_names
from kriglet.gp.inputs.features import Cycle, Feature, Occasions
from kriglet.runtime.arrays import Floats

PERIODS = {YEAR: "yearly", 7.0: "weekly", 1.0: "daily"}

# A time that is a plain number counts years, or else steps, which most often repeat after these.
_STEPS_A_CYCLE = (7, 12, 24)
# A model file lists its occasions for so many years either side of the data.
_YEARS_AROUND = 30
# Standard errors by which a day must stand out, year after year: rare by chance among a thousand.
_EVIDENCE = 4.0
_MOST_RECURRING = 60
_ORDINALS = "first", "second", "third", "fourth", "fifth"


def calendar(task: Task, position: int) -> Iterator[Feature]:
    """What the times in one column are long enough and fine enough to show."""
    column, values = task.encoder.columns[position], task.data.matrix[:, position]
    moments, zone = np.unique(values[~np.isnan(values)]), column.notation.zone
    span, step = np.ptp(moments), np.quantile(np.diff(moments), 0.1)
    periods = PERIODS if column.kind == "date" else [1.0, *(step * n for n in _STEPS_A_CYCLE)]
    for period in periods:
        if len(moments) > 3 and span > 1.5 * period and step < 0.6 * period:
            yield Cycle(position, float(period), zone)
    if column.kind != "date" or step > 1.5:
        return
    margin = round(_YEARS_AROUND * YEAR)
    days = np.arange(np.floor(moments[0]) - margin, moments[-1] + margin)
    dates = pd.DatetimeIndex(days.astype("datetime64[D]"))
    names = np.full(len(days), "", dtype=object)
    if task.options.holidays and position == task.axes.time:
        names = holiday_names(task.options.holidays, dates)
        yield _occasions(position, zone, days, names)
    if span > YEAR:
        is_dated = ~np.isnan(values)
        local = np.floor(on_the_clock(values[is_dated], zone))
        daily = pd.Series(task.data.rate[is_dated]).groupby(local).mean().reindex(days)
        recurring = _recurring(daily.where(names == ""), dates)
        if any(recurring):
            yield _occasions(position, zone, days, np.where(names == "", recurring, ""))


def _recurring(daily: pd.Series, dates: pd.DatetimeIndex) -> np.ndarray:
    """Each date's name, if it is one of those that stand out from the same weekday around them."""
    usual = pd.concat([daily.shift(7 * weeks) for weeks in (-2, -1, 1, 2)], axis=1).median(axis=1)
    excess = (daily - usual).to_numpy()
    is_known = ~np.isnan(excess)
    # By rank, so that one wild day cannot make its date recur.
    scores = np.zeros(len(dates))
    scores[is_known] = ndtri(rankdata(excess[is_known]) / (is_known.sum() + 1))
    week, weekday = (dates.day - 1) // 7, 100 * dates.month + 10 * dates.day_of_week
    is_last = dates.day + 7 > dates.days_in_month
    rules = np.array(
        [100 * dates.month + dates.day, weekday + week, np.where(is_last, weekday, 0), dates.day]
    )
    rules += 2000 * np.arange(len(rules))[:, None]
    names = np.full(len(dates), "", dtype=object)
    for _ in range(_MOST_RECURRING):
        sums, counts = (
            np.bincount(rules.ravel(), np.tile(e, len(rules))) for e in (scores, is_known)
        )
        evidence = abs(sums) / np.sqrt(np.maximum(counts, 1)) * (counts > 1)
        evidence[4000] = 0  # the weekdays that are not a month's last
        if evidence.max() < _EVIDENCE:
            break
        rule, days = np.nonzero(rules == evidence.argmax())
        date, days = dates[days[0]], days[names[days] == ""]
        place = _ORDINALS[(date.day - 1) // 7] if rule[0] == 1 else "last"
        by_weekday = f"the {place} {date.day_name()} of {date.month_name()}"
        by_date = f"{date.day} {date.month_name()}"
        names[days] = (by_date, by_weekday, by_weekday, f"day {date.day} of a month")[rule[0]]
        scores[days], is_known[days] = 0, False
    return names


def _occasions(position: int, zone: str, days: Floats, names: np.ndarray) -> Occasions:
    codes, distinct = pd.factorize(names[names != ""])
    return Occasions(position, zone, tuple(distinct), days[names != ""], codes.astype(float))
