"""The times at which a table has rows, as a rule that can be continued.

Time is cut into ticks. A cycle gives each tick a slot, such as its weekday or its day of the month,
and a calendar is a cycle with some slots open. That covers weekly and four-weekly rows, Monday to
Saturday, opening hours, the 30th, twice a month and a season's trade alike. Of all cycles, the one
that describes the table's times in the fewest bits is taken: the minimum description length.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln, logit

from kriglet.encoding.axes import Axes
from kriglet.encoding.closures import Closures
from kriglet.encoding.columns import Column
from kriglet.encoding.days import MONTH, SECONDS_A_DAY, YEAR, on_the_clock, whole_months
from kriglet.runtime.arrays import Bools, Floats, Ints, rows_by_label

_MILLISECONDS_A_DAY = 1000 * SECONDS_A_DAY
# A calendar may change, so only a series' latest years or steps count, whichever is longer.
_RECENT_DAYS, _RECENT_STEPS, _MOST_TICKS = 3.1 * YEAR, 60, 100_000
_JUDGED_SERIES, _COUNTED_TICKS = 8, 2_000_000
# A gap that is rarer than this is taken for an error, and does not set the tick.
_COMMON_GAP = 0.05
# The chance of a row in a closed slot, over that in an open one.
_EXCEPTIONS = 0.1
# Times keep to a calendar if this share of them follow one another on it, and this share are on it.
_LEAST_UNBROKEN, _LEAST_KEPT = 1 / 3, 0.6
# Of four, four and five weeks.
_RETAIL_QUARTER = 91
# The cost in nats of saying that a series' calendar changed, and the rows that must show it.
_CHANGE, _FEWEST_SINCE_CHANGE = 10.0, 8
_NO_CLOSURES = Closures()


# A way to name a day of a month by a number below 35, given it and the month's first and last.
_DayOfMonth = Callable[[Ints, Ints, Ints], Ints]


class _Cycle(NamedTuple):
    """`slot_of` gives each tick one of so many `slots`, and they repeat after about `ticks`."""

    slot_of: Callable[[Ints], Ints]
    slots: int
    ticks: float


@dataclass(frozen=True)
class _Ticks:
    """Tick k is at `origin + k · size`, on the clocks of the `zone` if it is a whole day."""

    origin: float
    size: float
    zone: str = ""
    is_day: bool = False

    def nearest(self, times: Floats) -> Ints:
        if self.is_day:
            return np.floor(on_the_clock(times, self.zone) + 1e-9).astype(np.intp)
        return np.round((times - self.origin) / self.size).astype(np.intp)

    def times(self, ticks: Ints) -> Floats:
        times = self.origin + self.size * ticks
        if self.is_day:  # the clocks' offset is that of the moment sought, so it is found twice
            guess = 2 * times - on_the_clock(times, self.zone)
            return times + guess - on_the_clock(guess, self.zone)
        return times

    def days(self, ticks: Ints) -> Ints:
        """The date of each, on the local clock."""
        if self.is_day:
            return ticks
        return np.floor(on_the_clock(self.times(ticks), self.zone) + 1e-9).astype(np.intp)


@dataclass(frozen=True)
class Calendar:
    """When each series has rows.

    Attributes
    ----------
    is_open, was_seen : series × slots. The last row serves a series that the table lacks.
    """

    ticks: _Ticks
    cycle: _Cycle
    is_open: Bools
    was_seen: Bools
    closures: Closures = _NO_CLOSURES

    @classmethod
    def learn(cls, columns: Sequence[Column], axes: Axes, matrix: Floats) -> "Calendar":
        assert axes.time is not None
        column, is_dated = columns[axes.time], ~np.isnan(matrix[:, axes.time])
        times, series = matrix[is_dated, axes.time], axes.series_of(matrix)[is_dated]
        own = {int(series[rows[0]]): np.unique(times[rows]) for rows in rows_by_label(series)}
        gaps = np.concatenate([np.diff(each) for each in own.values()])
        step = float(np.median(gaps)) if len(gaps) else 1.0
        ticks = _ticks(column, times, gaps, step)
        recent = max(_RECENT_DAYS * (1 if column.kind == "date" else step), _RECENT_STEPS * step)
        window = int(min(recent / ticks.size, _MOST_TICKS))
        seen = {code: np.unique(ticks.nearest(each)) for code, each in own.items()}
        longest = sorted(seen, key=lambda code: len(seen[code]))[-_JUDGED_SERIES:]
        cycle, window = _latest_cycle(column, ticks, step, [seen[code] for code in longest], window)
        latest = {code: each[each >= each[-1] - window] for code, each in seen.items()}

        rows, possible = np.zeros((2, series.max() + 2, cycle.slots), dtype=np.float32)
        was_seen = np.zeros(rows.shape, dtype=bool)
        for code, each in latest.items():
            rows[code], possible[code] = _tally(cycle, each)
            was_seen[code, cycle.slot_of(seen[code])] = True
        was_seen[-1] = was_seen.any(axis=0)
        calendar = cls(ticks, cycle, _open_slots(rows, possible), was_seen)

        missed = np.concatenate([calendar.missed(ticks.times(latest[c]), c) for c in longest])
        is_regular = np.sum(missed == 0) >= _LEAST_UNBROKEN * len(missed)
        if is_regular and rows[calendar.is_open].sum() >= _LEAST_KEPT * rows.sum():
            is_daily = column.kind == "date" and step < 1.5
            return calendar._with_closures(times, axes.holidays) if is_daily else calendar
        return cls._by_step(ticks, step, times.max(keepdims=True))

    def _with_closures(self, times: Floats, place: str | None) -> "Calendar":
        ticks = np.unique(self.ticks.nearest(times))
        span = np.arange(max(ticks[0], ticks[-1] - _MOST_TICKS), ticks[-1] + 1)
        open_days = np.unique(self.ticks.days(span[self._are_open(span, len(self.is_open))]))
        return replace(self, closures=Closures.learn(open_days, self.ticks.days(ticks), place))

    @classmethod
    def _by_step(cls, ticks: _Ticks, step: float, last: Floats) -> "Calendar":
        """Times that follow no rule go on from the last by their usual step, and lack none."""
        if not ticks.is_day:
            size = ticks.size * max(round(step / ticks.size), 1)
            ticks, cycle = replace(ticks, size=size), _every(1)
        elif months := whole_months(step):
            date = _monthly(1, partial(_by_date, 28)).slot_of(ticks.nearest(last))[0] + 1
            cycle = _monthly(months, partial(_by_date, max(date, 28)))
        else:
            cycle = _every(round(step))
        is_open = cycle.slot_of(ticks.nearest(last))[:, None] == np.arange(cycle.slots)
        return cls(ticks, cycle, is_open, np.ones_like(is_open))

    def lacks(self, times: Floats, series: Ints) -> Bools:
        """Which times lie on a closed day, or in a closed slot that their series never used."""
        is_dated = ~np.isnan(times)
        ticks = self.ticks.nearest(np.where(is_dated, times, self.ticks.origin))
        at = np.minimum(series, len(self.is_open) - 1), self.cycle.slot_of(ticks)
        return is_dated & (~(self.is_open[at] | self.was_seen[at]) | self._are_closed(ticks))

    def after(self, time: float, series: int, periods: int) -> Floats:
        """The next times of a series."""
        found, start = np.empty(0, dtype=np.intp), self.ticks.nearest(np.array([time]))[0] + 1
        cycles = periods / self._open(series).sum() + 1
        length = int(min(cycles * self.cycle.ticks, _COUNTED_TICKS))
        while len(found) < periods:
            ticks = np.arange(start, start + length)
            found = np.r_[found, ticks[self._are_open(ticks, series)]]
            start += length
        return self.ticks.times(found[:periods])

    def count(self, times: Floats, series: int) -> Ints:
        """How many of a series' periods have come by each time, since an arbitrary start."""
        ticks = self.ticks.nearest(times)
        start = max(ticks.min(), ticks.max() - _COUNTED_TICKS)
        counts = np.cumsum(self._are_open(np.arange(start, ticks.max() + 1), series))
        return counts[np.maximum(ticks - start, 0)]

    def missed(self, times: Floats, series: int) -> Ints:
        """How many of a series' periods lie between each two of some ascending times."""
        is_open = self._are_open(self.ticks.nearest(times), series)
        return np.maximum(np.diff(self.count(times, series)) - is_open[1:], 0)

    def _open(self, series: int) -> Bools:
        return self.is_open[min(series, len(self.is_open) - 1)]

    def _are_open(self, ticks: Ints, series: int) -> Bools:
        return self._open(series)[self.cycle.slot_of(ticks)] & ~self._are_closed(ticks)

    def _are_closed(self, ticks: Ints) -> Bools:
        return (
            self.closures(self.ticks.days(ticks)) if self.closures else np.zeros(len(ticks), bool)
        )


def _ticks(column: Column, times: Floats, gaps: Floats, step: float) -> _Ticks:
    """Whole days, or else the largest tick that divides the common gaps."""
    zone, last = column.notation.zone, float(times.max())
    is_date = column.kind == "date"
    if is_date and (step > 3 or abs(step - max(round(step), 1)) < 0.1):
        return _Ticks(float(on_the_clock(np.array([last]), zone)[0] % 1), 1.0, zone, is_day=True)
    if not is_date and (np.any(times % 1) or abs(times).max() > 2**53):
        return _Ticks(last, step)
    scale = _MILLISECONDS_A_DAY if is_date else 1
    sizes, counts = np.unique(np.round(gaps * scale).astype(np.int64), return_counts=True)
    common = sizes[counts >= _COMMON_GAP * len(gaps)] if len(gaps) else [1]
    # Clocks change by an hour, which shifts the ticks of a local timetable.
    size = np.gcd.reduce([*common, 3_600_000 * bool(zone)]) if len(common) else round(step * scale)
    return _Ticks(last, max(int(size), 1) / scale, zone)


def _latest_cycle(
    column: Column, ticks: _Ticks, step: float, series: list[Ints], window: int
) -> tuple[_Cycle, int]:
    """The cycle of some series, and over how many of the latest `window` ticks it has held.

    The calendar may have changed, as from months to weeks, if two cycles describe it more briefly.
    """
    series = [each[each >= each[-1] - window] for each in series]
    length, cycle = _best_cycle(column, ticks, step, series)
    fullest = max(series, key=len)
    count = len(fullest)
    while (count := count // 2) >= _FEWEST_SINCE_CHANGE:
        since = int(fullest[-1] - fullest[-count])
        early = [each[each <= each[-1] - since] for each in series if np.ptp(each) >= since]
        late = [each[each >= each[-1] - since] for each in series]
        both = sum(_best_cycle(column, ticks, step, part)[0] for part in (early, late))
        if both + _CHANGE * len(series) < length:
            return _latest_cycle(column, ticks, step, late, since)
    return cycle, window


def _best_cycle(
    column: Column, ticks: _Ticks, step: float, series: list[Ints]
) -> tuple[float, _Cycle]:
    """The shortest description of some series' ticks, and its cycle. Naming the kth costs log k."""
    # One pass of a cycle cannot tell a closed slot from a gap, unless it is a single step.
    most = max(1.2 * step / ticks.size, (max(map(np.ptp, series)) + 1) / 2, 1)
    cycles = [each for each in _cycles(column, ticks, step) if each.ticks <= min(most, _MOST_TICKS)]
    lengths = np.log1p(np.arange(len(cycles)))
    lengths += [
        sum(_code_length(*_tally(cycle, each), not ticks.is_day) for each in series)
        for cycle in cycles
    ]
    return lengths.min(), cycles[lengths.argmin()]


def _cycles(column: Column, ticks: _Ticks, step: float) -> Iterator[_Cycle]:
    """The likeliest come first."""
    yield _every(1)
    if ticks.is_day:
        for months in dict.fromkeys([whole_months(step) or 1, 1, 12]):
            yield from (_monthly(months, day_of) for day_of in _DAYS_OF_A_MONTH)
        yield from map(_every, (7, 14, round(step), _RETAIL_QUARTER))
        yield _Cycle(lambda days: _months(days) % 12 * 7 + days % 7, 12 * 7, YEAR)
        return
    yield _every(max(round(step / ticks.size), 1))
    if column.kind == "date":
        for days in (1, 7):
            count = max(round(days / ticks.size), 1)
            yield _Cycle(partial(_clock_slots, ticks, count), count, count)
    elif ticks.size == 1:  # numbered days, and such codes as 20241 for a quarter
        yield from map(_every, (7, 10, 100))


def _every(count: int) -> _Cycle:
    return _Cycle(lambda ticks: ticks % count, count, count)


def _monthly(count: int, day_of: _DayOfMonth) -> _Cycle:
    return _Cycle(partial(_in_months, count, day_of), 35 * count, MONTH * count)


def _clock_slots(ticks: _Ticks, count: int, numbers: Ints) -> Ints:
    since = on_the_clock(ticks.times(numbers), ticks.zone) - ticks.origin
    return np.floor(since / ticks.size + 0.25).astype(np.intp) % count


def _months(days: Ints) -> Ints:
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.intp)


def _in_months(count: int, day_of: _DayOfMonth, days: Ints) -> Ints:
    months = _months(days)
    first, following = (
        (months + ahead).astype("datetime64[M]").astype("datetime64[D]").astype(np.intp)
        for ahead in (0, 1)
    )
    return 35 * (months % count) + day_of(days, first, following - 1)


def _by_date(latest: int, days: Ints, first: Ints, last: Ints) -> Ints:
    """A month that is too short for the `latest` date has its last day stand in."""
    return np.maximum(days - first, (latest - 1) * (days == last))


def _by_working_day(is_backwards: bool, days: Ints, first: Ints, last: Ints) -> Ints:
    start, day, end = (each.astype("datetime64[D]") for each in (first, days, last + 1))
    count = np.busday_count(day + 1, end) if is_backwards else np.busday_count(start, day)
    return np.where(np.is_busday(day), count, 34)


_DAYS_OF_A_MONTH: tuple[_DayOfMonth, ...] = (
    *(partial(_by_date, latest) for latest in (31, 30, 29, 28)),
    lambda days, first, last: (days - first) // 7 * 7 + days % 7,  # the second Tuesday
    lambda days, first, last: (last - days) // 7 * 7 + days % 7,  # the last Friday
    *(partial(_by_working_day, is_backwards) for is_backwards in (False, True)),
)


def _tally(cycle: _Cycle, ticks: Ints) -> tuple[Ints, Ints]:
    """In each slot, the number of a series' rows, and of the ticks in its span."""
    slots = cycle.slot_of(np.arange(ticks[0], ticks[-1] + 1))
    rows = np.bincount(slots[ticks - ticks[0]], minlength=cycle.slots)
    return rows, np.bincount(slots, minlength=cycle.slots)


def _code_length(rows: Ints, possible: Ints, has_runs: bool) -> float:
    """The length of a code, in nats, that says which slots are open and then which ticks have rows.

    With k of K slots open it is log C(K, k) + L(open) + L(closed), where L = −log B(r + ½, m + ½)
    for r ticks with a row and m without (Krichevsky and Trofimov). The fullest slots open first.
    Where they lie in runs, as opening hours do, it is shorter to name the runs' ends.
    """
    rows, possible = rows[possible > 0], possible[possible > 0]
    order = np.argsort(-rows / possible, kind="stable")
    hits, misses = np.cumsum(rows[order]), np.cumsum((possible - rows)[order])
    count, opened = len(order), np.arange(1, len(order) + 1)
    which = _log_choices(count, opened)
    if has_runs:
        turns = np.argsort(order)
        open_beside = np.sum([np.roll(turns, side) < turns for side in (-1, 1)], axis=0)
        ends = np.cumsum(2 - 2 * open_beside[order]).clip(max=count)
        which = np.minimum(which, _log_choices(count, ends) + np.log(2))
    in_open = -betaln(hits + 0.5, misses + 0.5)
    in_closed = -betaln(hits[-1] - hits + 0.5, misses[-1] - misses + 0.5)
    return float(np.min(which + in_open + in_closed))


def _log_choices(count: int, chosen: Ints) -> Floats:
    return gammaln(count + 1) - gammaln(chosen + 1) - gammaln(count - chosen + 1)


def _open_slots(rows: Floats, possible: Floats) -> Bools:
    """Whether each slot of each series is more likely open than closed.

    An open slot has rows as often as the series' usual one, and a closed one `_EXCEPTIONS` times as
    often. The prior is how full the other series keep that slot, and decides for a short series.
    """
    rates = rows / np.maximum(possible, 1)
    usual = np.sum(rows * rates, axis=1, keepdims=True) / np.maximum(rows.sum(axis=1)[:, None], 1)
    usual = np.clip(usual, 1e-6, 0.9)
    shares = rows.sum(axis=0) / np.maximum(np.sum(usual * possible, axis=0), 1e-6)
    for_a_miss = np.log((1 - usual) / (1 - _EXCEPTIONS * usual))
    evidence = -rows * np.log(_EXCEPTIONS) + (possible - rows) * for_a_miss
    log_odds = logit(np.clip(shares, 0.02, 0.98)) + evidence
    is_open = (log_odds > 0) & (shares > 0)
    is_open[np.arange(len(rows)), np.where(shares > 0, log_odds, -np.inf).argmax(axis=1)] = True
    return is_open
