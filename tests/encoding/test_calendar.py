"""The calendar that a table keeps, continued; pandas' own offsets are the reference."""

import holidays
import numpy as np
import pandas as pd
import pytest

from kriglet.encoding.calendar import Calendar
from kriglet.encoding.domain import Domain
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.find_axes import find_axes
from kriglet.encoding.future import future_of

DAYS = pd.date_range("2020-01-01", "2026-12-31")
HOURS = pd.date_range("2024-02-20", "2024-04-20", freq="30min", tz="Europe/Berlin")
IS_OPEN = (HOURS.hour >= 9) & (HOURS.hour < np.array([18] * 5 + [13, 0])[HOURS.day_of_week])


def every(freq, start="2001-01-01", periods=60, **options):
    return pd.date_range(start, periods=periods, freq=freq, **options)


CALENDARS = {
    **{freq: every(freq) for freq in ("D", "B", "3D", "W-WED", "2W-FRI", "28D", "30D", "364D")},
    **{freq: every(freq) for freq in ("MS", "ME", "BMS", "BME", "SMS", "SME", "QS-FEB", "QE")},
    **{freq: every(freq) for freq in ("YS", "YE-JUN", "2YS", "WOM-2TUE")},
    **{freq: every(freq) for freq in ("250ms", "7s", "15min", "5h", "36h")},
    "the last Friday": every(pd.offsets.LastWeekOfMonth(weekday=4)),
    "the 30th": DAYS[(DAYS.day == 30) | ((DAYS.month == 2) & DAYS.is_month_end)],
    "the 10th and 25th": DAYS[DAYS.day.isin([10, 25])],
    "Monday to Saturday": DAYS[DAYS.day_of_week < 6][:90],
    "Tuesday and Friday": DAYS[DAYS.day_of_week.isin([1, 4])][:60],
    "4-4-5 weeks": DAYS[np.cumsum([28, 28, 35] * 20)],
    "months, then weeks": every("MS", "2018", 24).append(every("W", "2020", 90)),
    "weeks, then months": every("W", "2018", 52).append(every("MS", "2019", 68)),
    "Sundays since the spring": DAYS[(DAYS.day_of_week < 6) | (DAYS > "2021-03")][:720],
    "summer months": DAYS[(DAYS.day == 1) & DAYS.month.isin([5, 6, 7, 8, 9])],
    "summer days": DAYS[DAYS.month.isin([6, 7, 8]) & (DAYS.year < 2025)],
    "opening hours": HOURS[IS_OPEN][:690],
    "three times a day": HOURS[HOURS.strftime("%H:%M").isin(["08:00", "12:30", "19:00"])][:140],
    "every six hours by the clock": HOURS[(HOURS.hour % 6 == 0) & (HOURS.minute == 0)][60:],
    "hours as the clocks go back": every("h", "2024-10-25", 72, tz="Europe/Berlin"),
    "numbered working days": pd.Index([day for day in range(100) if day % 7 < 5]),
    "every fifth year": pd.Index(range(1900, 2050, 5)),
    "tenths": pd.Index(np.arange(40) / 10),
}


def domain_of(table, place=None):
    encoder = TableEncoder.learn(table, named=["t"])
    matrix = encoder.encode(table)
    return Domain(encoder, find_axes(encoder, matrix, "t", "auto", "auto", place), matrix)


def lacks(domain, table):
    calendar = Calendar.learn(domain.encoder.columns, domain.axes, domain.matrix)
    matrix = domain.encoder.encode(table)
    return calendar.lacks(matrix[:, domain.axes.time], domain.axes.series_of(matrix))


@pytest.mark.parametrize("weeks", [3, 4])
def test_a_few_weeks_of_opening_hours_show_the_closed_day(weeks):
    hours = every("h", "2024-01-01", 168 * (weeks + 1))
    hours = hours[(hours.hour >= 9) & (hours.hour < 18) & (hours.day_of_week < 6)]
    assert list(future_of(domain_of(pd.DataFrame({"t": hours[:-54]})), 54).t) == list(hours[-54:])


@pytest.mark.parametrize("name", CALENDARS)
@pytest.mark.parametrize("lost", [0, 0.05])
def test_the_future_continues_the_calendar_across_gaps(name, lost):
    times = CALENDARS[name]
    past, later = times[: 2 * len(times) // 3], times[2 * len(times) // 3 :]
    gaps = np.random.default_rng(0).choice(len(past) - 1, int(lost * len(past)), replace=False)
    domain = domain_of(pd.DataFrame({"t": past.delete(gaps)}))
    future = future_of(domain, len(later))
    assert list(future.t) == (pytest.approx(list(later)) if name == "tenths" else list(later))
    assert not lacks(domain, future).any()


def test_a_time_that_the_calendar_never_had_is_marked():
    domain = domain_of(pd.DataFrame({"t": HOURS[IS_OPEN]}))
    np.testing.assert_array_equal(lacks(domain, pd.DataFrame({"t": HOURS})), ~IS_OPEN)


def test_each_shop_keeps_its_own_days_and_a_rare_opening_is_not_the_rule():
    days = DAYS[:140]
    is_open = (days.day_of_week < 6) | (days == "2020-03-01")
    shops = {"station": days, "village": days[is_open], "market": days[days.day_of_week == 5]}
    table = pd.concat(pd.DataFrame({"t": t, "shop": shop}) for shop, t in shops.items())
    future = future_of(domain_of(table), 14)
    weekdays = future.t.dt.day_of_week.groupby(future.shop).agg(set)
    assert weekdays.to_dict() == {"market": {5}, "station": {*range(7)}, "village": {*range(6)}}


@pytest.mark.parametrize(("freq", "unit", "slip"), [("W", "D", 1), ("MS", "D", 2), ("min", "s", 3)])
def test_times_that_slip_go_on_by_their_usual_step(freq, unit, slip):
    times = every(freq, "2020-01-10", 90) + pd.Timedelta(days=9)
    slips = pd.to_timedelta(np.random.default_rng(0).integers(-slip, slip + 1, 80), unit)
    domain = domain_of(pd.DataFrame({"t": times[:80] + slips}))
    off = future_of(domain, 10).t - times[80:]
    assert abs(off).max() <= pd.Timedelta(5 * slip, unit)


def test_days_with_a_sale_are_still_days():
    days = DAYS[:300][np.random.default_rng(0).random(300) < 0.6]
    future = future_of(domain_of(pd.DataFrame({"t": days})), 20)
    assert list(future.t) == list(pd.date_range(days[-1], periods=21)[1:])


@pytest.mark.parametrize(("place", "years"), [("DE", 1), (None, 4)])
def test_a_shop_stays_closed_on_the_holidays_that_it_never_opened(place, years):
    closed = pd.to_datetime(list(holidays.country_holidays("DE", years=range(2020, 2026))))
    closed = closed[closed.strftime("%m-%d") != "10-03"]
    if place is None:  # only those with a date of their own can be learned
        closed = closed[closed.strftime("%m-%d").isin(["01-01", "05-01", "12-25", "12-26"])]
    days = DAYS[(DAYS.day_of_week < 6) & ~DAYS.isin(closed)]
    past, later = days[(days.year < 2024) & (days.year >= 2024 - years)], days[days.year == 2024]
    domain = domain_of(pd.DataFrame({"t": past}), place)
    assert list(future_of(domain, len(later)).t) == list(later)
    assert lacks(domain, pd.DataFrame({"t": pd.to_datetime(["2024-12-25"])})).all()
