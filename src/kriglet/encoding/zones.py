"""Time zones: the one that a column's offsets come from, and the instants that its clocks mean."""

import warnings
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from kriglet.encoding.notation import Notation

# One for each common rule of daylight saving, the most populous first.
_WITH_DAYLIGHT_SAVING = (
    *("Europe/Berlin", "America/New_York", "Europe/London", "America/Chicago"),
    *("America/Los_Angeles", "Europe/Athens", "America/Denver", "Australia/Sydney"),
    *("Pacific/Auckland", "Australia/Adelaide", "America/Halifax", "America/Anchorage"),
    *("America/Santiago", "America/St_Johns"),
)
_CHECKED_TIMES = 200


def zones_of(clocks: pd.Series, offsets: pd.Series) -> tuple[str, str]:
    """A `Notation`'s `zone` and `seasonal_zone`, from clock times and their offsets in minutes.

    Offsets that change as a named zone's do give that zone. Otherwise the zone is the commonest
    offset. A single offset may be all that a zone has shown so far, or a logger's for all the year.
    """
    if offsets.isna().all():
        return "", ""
    instants = _in_utc_by(clocks, offsets).dropna().sort_values()
    offsets = offsets[instants.index]
    changes = np.flatnonzero(np.diff(offsets))[:_CHECKED_TIMES]
    spread = np.linspace(0, len(offsets) - 1, _CHECKED_TIMES).astype(int)
    checked = np.unique(np.r_[changes, changes + 1, spread])
    instants, shown = instants.iloc[checked], offsets.iloc[checked]

    names = [*_WITH_DAYLIGHT_SAVING, *(sorted(available_timezones()) if len(changes) else ())]
    named = next((name for name in names if (_offsets_in(name, instants) == shown).all()), "")
    if named and len(changes):
        return named, ""
    minutes = int(offsets.mode().iloc[0])
    return "{}{:02}:{:02}".format("-" if minutes < 0 else "+", *divmod(abs(minutes), 60)), named


def in_zone(clocks: pd.Series, offsets: pd.Series, notation: Notation) -> pd.Series:
    """Clock times with their offsets, as times in the notation's zone.

    A time with no offset is on that zone's clock. So is one whose offset shows that the clocks
    have changed since training, as the `seasonal_zone` foresaw.
    """
    instants = _in_utc_by(clocks, offsets)
    is_local = offsets.isna()
    if notation.seasonal_zone:
        is_local |= _offsets_in(notation.seasonal_zone, instants) == offsets
    if is_local.any():
        # An hour that comes twice is taken as the second.
        winter = np.zeros(len(clocks), dtype=bool)
        local = clocks.dt.tz_localize(notation.zone, ambiguous=winter, nonexistent="shift_forward")
        instants = instants.mask(is_local, local.dt.tz_convert(None))
    return instants.dt.tz_localize("UTC").dt.tz_convert(notation.zone)


def warn_of_no_zone(name: str, clocks: pd.Series, offsets: pd.Series, zone: str) -> None:
    """A bare date is the same in any zone, but a time of day may have been meant in another."""
    if has_time_of_day(clocks[offsets.isna()]):
        message = f"Times in {name!r} have no zone, and are taken to be in {zone}, as in training."
        warnings.warn(message, stacklevel=2)


def has_time_of_day(clocks: pd.Series) -> bool:
    return bool((clocks > clocks.dt.normalize()).any())


def split_offsets(times: pd.Series) -> tuple[pd.Series, pd.Series]:
    """What the clocks showed, and how many minutes that is ahead of UTC; NaN with no zone."""
    if times.dt.tz is None:
        return times, pd.Series(np.nan, times.index)
    clocks = times.dt.tz_localize(None)
    return clocks, (clocks - times.dt.tz_convert(None)).dt.total_seconds() / 60


def _in_utc_by(clocks: pd.Series, offsets: pd.Series) -> pd.Series:
    return clocks - pd.to_timedelta((60 * offsets).round(), unit="s").dt.as_unit("s")


def _offsets_in(zone: str, instants: pd.Series) -> pd.Series:
    return split_offsets(instants.dt.tz_localize("UTC").dt.tz_convert(zone))[1]
