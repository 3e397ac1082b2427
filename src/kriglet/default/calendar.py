"""What the calendar may add to a date: its cycles, its holidays, and days that recur."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.tseries.offsets import BMonthBegin, BMonthEnd
from scipy.special import ndtri
from scipy.stats import rankdata

from kriglet.default.holidays import holiday_layers
from kriglet.default.task import Task
from kriglet.encoding.days import MONTH, YEAR, on_the_clock
from kriglet.gp.inputs.features import Cycle, Feature, Occasions
from kriglet.runtime.arrays import Floats, Ints

PERIODS = {YEAR: "yearly", 7.0: "weekly", 1.0: "daily"}

# A time that is a plain number counts years, or else steps, which most often repeat after these.
_STEPS_A_CYCLE = (7, 12, 24)
# A model file lists its occasions for so many years either side of the data.
_YEARS_AROUND = 30
# Standard errors by which a day must stand out, year after year: rare by chance among a thousand.
_EVIDENCE = 4.0
_MOST_RECURRING, _RULES_A_KIND = 60, 2000
# In fewer months no day can gather that much evidence.
_FEWEST_MONTHS = 4
_ORDINALS = "first", "second", "third", "fourth", "fifth"


def cycles(task: Task, position: int) -> Iterator[Cycle]:
    """Those that the times in one column are long enough and fine enough to show."""
    column = task.encoder.columns[position]
    moments, span, step = _extent(task, position)
    periods = PERIODS if column.kind == "date" else [1.0, *(step * n for n in _STEPS_A_CYCLE)]
    for period in periods:
        if len(moments) > 3 and span > 1.5 * period and step < 0.6 * period:
            yield Cycle(position, float(period), column.notation.zone)


def longest_cycle(task: Task) -> float:
    """The period of the longest that the table's time shows, or 0."""
    assert task.axes.time is not None
    return max((each.period for each in cycles(task, task.axes.time)), default=0.0)


def calendar(task: Task, position: int) -> Iterator[Feature]:
    """A column's cycles, and for dates their occasions."""
    column, values = task.encoder.columns[position], task.data.matrix[:, position]
    moments, span, step = _extent(task, position)
    zone = column.notation.zone
    yield from cycles(task, position)
    if column.kind != "date":
        return
    margin = round(_YEARS_AROUND * YEAR)
    days = np.arange(np.floor(moments[0]) - margin, moments[-1] + margin)
    layers = []
    if task.axes.holidays and position == task.axes.time:
        local, usual_step = on_the_clock(moments, zone), task.axes.step(task.data.matrix)
        layers = holiday_layers(task.axes.holidays, days, local, usual_step)
    if step <= 1.5 and span > _FEWEST_MONTHS * MONTH:
        is_dated, is_free = ~np.isnan(values), np.ones(len(days), dtype=bool)
        for names in layers:
            is_free &= names == ""
        local = np.floor(on_the_clock(values[is_dated], zone))
        daily = pd.Series(task.data.rate[is_dated]).groupby(local).mean().reindex(days)
        recurring = _recurring(daily.where(is_free), pd.DatetimeIndex(days.astype("datetime64[D]")))
        layers.append(np.where(is_free, recurring, ""))
    yield from (_occasions(position, zone, days, names) for names in layers if names.any())


def _extent(task: Task, position: int) -> tuple[Floats, float, float]:
    """A column's distinct times, their span, and a short step between them."""
    values = task.data.matrix[:, position]
    moments = np.unique(values[~np.isnan(values)])
    return moments, np.ptp(moments), np.quantile(np.diff(moments), 0.1)


def _recurring(daily: pd.Series, dates: pd.DatetimeIndex) -> np.ndarray:
    """Each date's name, if it is one of those that stand out from the same weekday around them."""
    usual = pd.concat([daily.shift(7 * weeks) for weeks in (-2, -1, 1, 2)], axis=1).median(axis=1)
    excess = (daily - usual).to_numpy()
    is_known = ~np.isnan(excess)
    # By rank, so that one wild day cannot make its date recur.
    scores = np.zeros(len(dates))
    scores[is_known] = ndtri(rankdata(excess[is_known]) / (is_known.sum() + 1))
    rules, wordings = _rules(dates)
    rules = np.where(rules > 0, rules + _RULES_A_KIND * np.arange(len(rules))[:, None], 0)
    names = np.full(len(dates), "", dtype=object)
    for _ in range(_MOST_RECURRING):
        sums, counts = (
            np.bincount(rules.ravel(), np.tile(e, len(rules))) for e in (scores, is_known)
        )
        evidence = abs(sums) / np.sqrt(np.maximum(counts, 1)) * (counts > 1)
        evidence[0] = 0
        if evidence.max() < _EVIDENCE:
            break
        kind, days = np.nonzero(rules == evidence.argmax())
        date, days = dates[days[0]], days[names[days] == ""]
        names[days] = wordings[kind[0]].format(
            day=date.day,
            month=date.month_name(),
            weekday=date.day_name(),
            ordinal=_ORDINALS[(date.day - 1) // 7],
        )
        scores[days], is_known[days] = 0, False
    return names


def _rules(dates: pd.DatetimeIndex) -> tuple[Ints, list[str]]:
    """For each kind of rule, the number of the one that each date meets, or 0; and its wording."""
    week, weekday = (dates.day - 1) // 7, 100 * dates.month + 10 * dates.day_of_week
    rules = {
        "{day} {month}": 100 * dates.month + dates.day,
        "the {ordinal} {weekday} of {month}": weekday + week,
        "the last {weekday} of {month}": weekday * (dates.day + 7 > dates.days_in_month),
        "day {day} of a month": dates.day,
        "the last day of a month": dates.is_month_end,
        "the last working day of a month": dates == dates - pd.Timedelta(days=1) + BMonthEnd(),
        "the first working day of a month": dates == dates - pd.Timedelta(days=1) + BMonthBegin(),
    }
    return np.array(list(rules.values()), dtype=np.intp), list(rules)


def _occasions(position: int, zone: str, days: Floats, names: np.ndarray) -> Occasions:
    codes, distinct = pd.factorize(names[names != ""])
    return Occasions(position, zone, tuple(distinct), days[names != ""], codes.astype(float))
