"""The days of the year on which a table never has rows, as a shop has none at Christmas."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from kriglet.encoding.holidays import holiday_days
from kriglet.runtime.arrays import Bools, Ints

# The chance of taking any date for closed, in a table whose gaps fall at random.
_FALSE_ALARMS = 0.05
_FEWEST_HOLIDAYS = 2


@dataclass(frozen=True)
class Closures:
    """Some `dates`, written as 1225, and the holidays of any `place`, but for those `kept`."""

    dates: tuple[int, ...] = ()
    place: str | None = None
    kept: frozenset[str] = frozenset()

    @classmethod
    def learn(cls, open_days: Ints, seen_days: Ints, place: str | None) -> Self:
        """From the days that the calendar has open, in ascending order, and those that have rows.

        If a share m of days are missed, a date is missed in all of c years with the chance mᶜ.
        """
        is_missed = pd.Series(~np.isin(open_days, seen_days), open_days)
        by_date = is_missed.groupby(_dates(open_days)).agg(["all", "size"])
        chances = len(by_date) * is_missed.mean() ** by_date["size"]
        dates = tuple(by_date.index[by_date["all"] & (chances < _FALSE_ALARMS)])
        if place is None or not is_missed.any():
            return cls(dates)
        holidays = holiday_days(place, open_days[0], open_days[-1], observed=True)
        missed = {name: is_missed[np.intersect1d(d, open_days)] for name, d in holidays.items()}
        kept = frozenset(name for name, each in missed.items() if not each.all())
        closed = sum(len(each) for name, each in missed.items() if name not in kept)
        is_usual = closed >= max(_FEWEST_HOLIDAYS, sum(map(len, missed.values())) / 2)
        return cls(dates, place, kept) if is_usual else cls(dates)

    def __bool__(self) -> bool:
        return bool(self.dates or self.place)

    def __call__(self, days: Ints) -> Bools:
        is_closed = np.isin(_dates(days), self.dates)
        if self.place is not None:
            holidays = holiday_days(self.place, days.min(), days.max(), observed=True)
            for name in set(holidays) - self.kept:
                is_closed |= np.isin(days, holidays[name])
        return is_closed


def _dates(days: Ints) -> Ints:
    dates = pd.DatetimeIndex(days.astype("datetime64[D]"))
    return np.asarray(100 * dates.month + dates.day)
