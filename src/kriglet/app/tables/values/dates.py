"""Dates in their usual spellings, with or without a time of day."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"]}

_ISO = "[0-9]{4}-[0-9]{2}(?:-[0-9]{2}(?:[T ].*)?)?"
_NUMERIC = r"\d\d?[-/]\d\d?[-/](?:\d\d|\d{4})|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_UNMISTAKABLE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}/\d\d?|\d\d?[-/]\d{4}"
    rf"|(?:{_DAY}[- /]?)?[A-Za-z]{{3,9}}\.?[- /]?(?:{_DAY},? )?\d{{2,4}}"
)
_DAY_FORMATS = [
    *("%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    *("%b %Y", "%B %Y", "%d %b %y", "%d%b%Y"),
]
_TIME = r",? +(?:\d\d?:\d\d.*)"
_TIME_FORMATS = ["%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"]


@dataclass(frozen=True)
class Dates:
    """A column of filled cells read day first and month first, with NaT where that fails."""

    text: pd.Series
    readings: dict[str, pd.Series]

    @classmethod
    def scan(cls, text: pd.Series) -> "Dates":
        codes, distinct = pd.factorize(text)
        readings = _readings(pd.Series(distinct)).items()
        return cls(text, {order: each.iloc[codes].set_axis(text.index) for order, each in readings})

    @property
    def share(self) -> float:
        """The share of the cells that are dates."""
        return max(float(reading.notna().mean()) for reading in self.readings.values())

    @property
    def evident_order(self) -> str | None:
        """The order of day and month, if some cells can be read in one way only."""
        day_first, month_first = (self.readings[order].count() for order in ORDERS)
        if day_first != month_first:
            return "dmy" if day_first > month_first else "mdy"
        # Nobody writes the month first between points.
        doubtful = self.doubtful
        return "dmy" if len(doubtful) and doubtful.str.match(r"\d+\.").all() else None

    @property
    def doubtful(self) -> pd.Series:
        """The cells whose value depends on the order, such as 01/02/2024."""
        day_first, month_first = self.readings.values()
        return self.text[(day_first - month_first).abs() > pd.Timedelta(0)]


def _readings(text: pd.Series) -> dict[str, pd.Series]:
    is_iso = text.str.fullmatch(_ISO)
    sure = _parse(text[is_iso], ["ISO8601"])
    others = text[~is_iso]
    days = others.str.replace(_TIME + "$", "", regex=True)
    times = others.str.replace(r"^.*?(?:,? +(\d\d?:\d\d.*))?$", r"\1", regex=True)
    midnight = pd.Timestamp("1900-01-01")
    clock = _parse(times.mask(times == "", "0:00"), _TIME_FORMATS) - midnight

    def spelled(pattern: str, formats: Sequence[str]) -> pd.Series:
        chosen = days[days.str.fullmatch(f"(?:{pattern})")]
        bare = chosen.str.replace(r"(\d)(?:st|nd|rd|th)", r"\1", regex=True)
        return _parse(bare.str.replace("[-/., ]+", " ", regex=True), formats) + clock

    sure = sure.reindex(text.index).fillna(spelled(_UNMISTAKABLE, _DAY_FORMATS))
    return {order: sure.fillna(spelled(_NUMERIC, ORDERS[order])) for order in ORDERS}


def _parse(text: pd.Series, formats: Sequence[str]) -> pd.Series:
    """Each cell by the first format that fits it, in UTC if it names a zone."""
    codes, distinct = pd.factorize(text)
    moments = pd.Series(pd.NaT, index=range(len(distinct)), dtype="datetime64[us]")
    for spelling in formats:
        unread = moments.isna().to_numpy()
        if unread.any():
            read = pd.to_datetime(distinct[unread], format=spelling, errors="coerce", utc=True)
            moments[unread] = read.tz_localize(None).as_unit("us")
    return pd.Series(moments.to_numpy()[codes], index=text.index)
