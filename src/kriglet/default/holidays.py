"""Holidays as occasions: each acts on the row whose period holds it, and on those either side."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kriglet.encoding.days import whole_months
from kriglet.encoding.holidays import holiday_days
from kriglet.gp.inputs.features import AFTER, BEFORE
from kriglet.runtime.arrays import Floats, Ints

# Rows at most so many days apart stand for single days.
_DAILY = 3.5
_THURSDAY = 3


def holiday_layers(place: str, days: Floats, moments: Floats, step: float) -> list[np.ndarray]:
    """What a row dated on each of the consecutive `days` holds, given the table's local `moments`.

    A period may hold several occasions, so they are dealt into layers within which none coincide.
    """
    holidays = holiday_days(place, days[0], days[-1], observed=step <= _DAILY)
    occasions = _of_days if step <= _DAILY else _of_periods
    layers: list[np.ndarray] = []
    for name, is_held in occasions(holidays, days.astype(np.intp), moments, step):
        if not is_held[days >= np.floor(moments[0])].any():
            continue
        free = next((layer for layer in layers if not layer[is_held].any()), None)
        if free is None:
            layers.append(free := np.full(len(days), "", dtype=object))
        free[is_held] = name
    return layers


def _of_days(
    holidays: dict[str, Ints], days: Ints, moments: Floats, step: float
) -> Iterator[tuple[str, np.ndarray]]:
    """A day has one occasion: the first holiday on it, or else one that lies beside it."""
    is_free = np.ones(len(days), dtype=bool)
    for start, shift in (("", 0), (AFTER, 1), (BEFORE, -1)):
        for name, dates in holidays.items():
            is_held = np.isin(days, dates + shift) & is_free
            is_free &= ~is_held
            yield start + name, is_held


def _of_periods(
    holidays: dict[str, Ints], days: Ints, moments: Floats, step: float
) -> Iterator[tuple[str, np.ndarray]]:
    """A date late in its month or week is taken to end its period, and any other to start it.

    If that is wrong, the holiday lies in the week before or after, which have effects too.
    """
    dates = pd.DatetimeIndex(np.floor(moments).astype("datetime64[D]"))
    if (length := whole_months(step)) and dates.day_of_week.nunique() > 1:
        unit, is_end, shifts = "datetime64[M]", np.median(dates.day) > 15, {"": 0}
    else:
        unit, length = "datetime64[D]", round(step)
        is_end = length % 7 == 0 and np.median(dates.day_of_week) >= _THURSDAY
        shifts = {"": 0, BEFORE: -length, AFTER: length}

    def counted(each: Ints) -> Ints:
        return each.astype("datetime64[D]").astype(unit).astype(np.intp)

    units, offsets = counted(days), np.arange(length) * (1 if is_end else -1)
    for start, shift in shifts.items():
        for name, held in holidays.items():
            yield start + name, np.isin(units, counted(held)[:, None] + offsets + shift)
