"""Dates in their usual spellings, with or without a time of day and a zone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kriglet.encoding.days import SECONDS_A_DAY
from kriglet.encoding.text.durations import durations
from kriglet.encoding.text.numbers import half_width

ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"]}
YEAR = "(?:1[89]|20)[0-9]{2}"
COMPACT = YEAR + "[01][0-9][0-3][0-9](?:[:T _]?(?:[0-9]{2}){1,3})?"
YEAR_MONTH = "(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])"

_ISO = "[0-9]{4}-[0-9]{2}(?:-[0-9]{2}(?:[T ][0-9:.]+)?)?"
_NUMERIC = r"\d\d?[-/]\d\d?[-/](?:\d\d|\d{4})|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_UNMISTAKABLE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}[/M]\d\d?|\d\d?[-/]\d{4}|\d{4}[- ][A-Za-z]{3}"
    rf"|(?:{_DAY}[- /]?)?[A-Za-z]{{3,9}}\.?[- /]?(?:{_DAY},? )?\d{{2,4}}"
)
_DAY_FORMATS = [
    *("%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    *("%b %Y", "%B %Y", "%d %b %y", "%d%b%Y", "%YM%m", "%Y %b"),
]
_MONTH = r"[A-Za-z]{3,9}[-/]\d\d"
_QUARTER = r"\d{4}[- /]?[Qq][1-4]|[Qq][1-4][- /]?\d{4}"
_MONTH_NAME = "(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)"
_TIME = r"(?:,? +|T)(\d\d?:\d\d.*|\d\d\.\d\d\.\d\d)"
_ZONES = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"AKST": -9, "AKDT": -8, "HST": -10, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_OFFSET = r"(?:UTC|GMT)?[-+](?:[01]?\d|2[0-3])(?::?[0-5]\d)?"
_ZONED = rf"^(.*[:T][0-9.]+(?: ?[AaPp][Mm])?) ?({_OFFSET}|{'|'.join(_ZONES)})$"
USUAL_FIRST_YEAR = 1969

PERIODS = {
    "years": YEAR,
    "quarters": _QUARTER,
    "months": rf"{YEAR}(?:(?:[-/]|-?M)[01]\d|[- ]{_MONTH_NAME})|{_MONTH_NAME}[- ]{YEAR}",
}
# For one cell: whether it has the shape of a date or a time, be it a real one or not.
DATE_LIKE = re.compile(
    rf"(?:{_ISO}|{_NUMERIC}|{_UNMISTAKABLE}|{_QUARTER}|{COMPACT})(?:{_TIME})?|\d+:\d\d[0-9:. APM]*"
)


@dataclass(frozen=True)
class Dates:
    """A column of filled cells read day first and month first, with NaT where that fails.

    The `readings` are clock times. `offsets` has each one's minutes east of Greenwich, or NaN.
    """

    text: pd.Series
    readings: dict[str, pd.Series]
    offsets: pd.Series

    @classmethod
    def scan(cls, text: pd.Series) -> "Dates":
        codes, found = pd.factorize(text)
        clock, offsets = _split_zones(half_width(pd.Series(found, dtype=text.dtype)))

        def spread(distinct: pd.Series) -> pd.Series:
            return distinct.iloc[codes].set_axis(text.index)

        readings = {order: spread(each) for order, each in _readings(clock).items()}
        return cls(text, readings, spread(offsets))

    @property
    def is_date(self) -> pd.Series:
        """Which cells are dates, in the order that suits most of them."""
        return max(self.readings.values(), key=pd.Series.count).notna()

    @property
    def evident_order(self) -> str | None:
        """The order of day and month, if some cells can be read in one way only."""
        day_first, month_first = (self.readings[order].count() for order in ORDERS)
        if day_first != month_first:
            return "dmy" if day_first > month_first else "mdy"
        return self.spelled_order

    @property
    def spelled_order(self) -> str | None:
        """The order that the ambiguous cells show alone: nobody puts a month first with points."""
        ambiguous = self.ambiguous
        return "dmy" if len(ambiguous) and ambiguous.str.match(r"\d+\.").all() else None

    @property
    def ambiguous(self) -> pd.Series:
        """The cells whose value depends on the order, such as 01/02/2024."""
        day_first, month_first = self.readings.values()
        return self.text[(day_first - month_first).abs() > pd.Timedelta(0)]


def first_year_for(moments: pd.Series) -> int:
    """Where the century of two-digit years starts: in 1969, unless that cuts a run of them."""
    years = np.unique(moments.dt.year)
    gaps, seam = np.diff(years), years[0] + 100 - years[-1]
    if not len(gaps) or gaps.max() <= 2 * seam:
        return USUAL_FIRST_YEAR
    return int(years[gaps.argmax() + 1] - gaps.max() // 2 - 100)


def from_year(moments: pd.Series, first_year: int) -> pd.Series:
    """Dates whose years had two digits, in the hundred years from `first_year`."""
    return moments.mask(moments.dt.year >= first_year + 100, moments - pd.DateOffset(years=100))


def _split_zones(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    def minutes(zone: str) -> float:
        if zone in _ZONES:
            return 60 * _ZONES[zone]
        digits = re.sub(r"\D", "", zone)
        hours, rest = divmod(int(digits), 100) if len(digits) > 2 else (int(digits), 0)
        return (60 * hours + rest) * (-1 if "-" in zone else 1)

    clock = text.str.replace(_ZONED, r"\1", regex=True)
    zones = text[clock != text].str.replace(_ZONED, r"\2", regex=True).astype(object)
    offsets = zones.map({zone: minutes(zone) for zone in zones.unique()}).astype(float)
    return clock, offsets.reindex(text.index)


def _readings(text: pd.Series) -> dict[str, pd.Series]:
    sure = _parse(text[text.str.fullmatch(_ISO)], ["ISO8601"]).reindex(text.index)
    others = text[sure.isna()]
    if others.empty:
        return dict.fromkeys(ORDERS, sure)
    days = others.str.replace(_TIME + "$", "", regex=True)
    times = others[others != days].str.replace(f"^.*?{_TIME}$", r"\1", regex=True)
    seconds = durations(times, "s").reindex(others.index, fill_value=0.0)
    clock = pd.to_timedelta(seconds.where(seconds <= SECONDS_A_DAY), unit="s").dt.as_unit("us")

    def matching(pattern: str) -> pd.Series:
        return days[days.str.fullmatch(f"(?:{pattern})")]

    def spelled(pattern: str, formats: Sequence[str]) -> pd.Series:
        bare = matching(pattern).str.replace(r"(\d)(?:st|nd|rd|th)", r"\1", regex=True)
        return _parse(bare.str.replace("[-/., ]+", " ", regex=True), formats) + clock

    stamps = matching(COMPACT).str.replace(r"\D", "", regex=True).str.pad(14, "right", "0")
    quarters = matching(_QUARTER).str.upper().str.replace("[- /]", "", regex=True)
    quarters = quarters.str.replace("^(Q.)(.*)", r"\2\1", regex=True)
    for quarter, month in enumerate(("01", "04", "07", "10"), start=1):
        quarters = quarters.str.replace(f"Q{quarter}", f" {month}")
    for more in (
        spelled(_UNMISTAKABLE, _DAY_FORMATS),
        spelled(_MONTH, ["%b %y", "%B %y"]),
        _parse(stamps, ["%Y%m%d%H%M%S"]) + clock,
        _parse(matching(YEAR_MONTH), ["%Y%m"]),
        _parse(quarters, ["%Y %m"]),
    ):
        sure = sure.fillna(more)
    return {order: sure.fillna(spelled(_NUMERIC, ORDERS[order])) for order in ORDERS}


def _parse(text: pd.Series, formats: Sequence[str]) -> pd.Series:
    """Each cell by the first format that fits it."""
    codes, distinct = pd.factorize(text)
    moments = np.full(len(distinct), np.datetime64("NaT", "us"))
    for spelling in formats:
        if (unread := np.isnat(moments)).any():
            read = pd.to_datetime(distinct[unread], format=spelling, errors="coerce")
            moments[unread] = read.as_unit("us")
    return pd.Series(moments[codes], index=text.index)
