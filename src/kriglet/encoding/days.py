"""Dates are encoded as days since 1970. These are the other units, and the local clock."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from kriglet.runtime.arrays import Floats

YEAR = 365.2425
MONTH = YEAR / 12
SECONDS_A_DAY = 86_400

# From here on a date, such as 9999-12-31, only stands for "never" or "unknown".
NEVER_YEAR = 9000
NEVER = (NEVER_YEAR - 1970) * YEAR


def whole_months(days: float) -> int:
    """How many calendar months a step of so many days is, or 0 if it is no whole number of them."""
    months = round(days / MONTH)
    return months if months and abs(days / months - MONTH) < 2.6 else 0


def in_step(times: Floats, dates: Floats) -> Callable[[Floats], Floats] | None:
    """How other `dates` follow from the times, as a period's end does from its start, if they do.

    They keep a fixed gap from the time, or from the first of a month so many months from its own.
    """

    def first_of_month(days: Floats, later: int = 0) -> Floats:
        months = np.floor(days).astype("datetime64[D]").astype("datetime64[M]") + later
        return months.astype("datetime64[D]").astype(float)

    if np.isnan(gaps := dates - times).any():
        return None
    if np.ptp(gaps) < 1 / SECONDS_A_DAY:
        return lambda days: days + gaps[0]
    later = round((dates[0] - first_of_month(times[:1])[0]) / MONTH)
    if np.ptp(gaps := dates - first_of_month(times, later)) < 1 / SECONDS_A_DAY:
        return lambda days: first_of_month(days, later) + gaps[0]
    return None


def in_words(days: float) -> str:
    """A duration, in the largest unit of which it has two."""
    units = ("years", YEAR), ("months", MONTH), ("days", 1.0), ("hours", 1 / 24)
    unit, size = next((each for each in units if days >= 2 * each[1]), ("minutes", 1 / 1440))
    return f"{days / size:.0f} {unit}"


def on_the_clock(days: Floats, zone: str) -> Floats:
    """Days since 1970 by UTC, as the clocks of a time zone show them."""
    if not zone:
        return days
    moments = pd.DatetimeIndex(np.round(days * SECONDS_A_DAY).astype("datetime64[s]"), tz="UTC")
    seconds = moments.tz_convert(zone).tz_localize(None).to_numpy().astype("datetime64[s]")
    return seconds.astype(float) / SECONDS_A_DAY
