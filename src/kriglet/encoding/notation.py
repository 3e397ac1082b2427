"""How a column's cells were written, so that later ones are read in the same way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notation:
    """What the training table showed of one column. An empty or zero field says nothing.

    Attributes
    ----------
    decimal : the decimal mark, `"."` or `","`.
    unit : the unit, currency or `"%"` beside the numbers; for durations `"h"`, `"min"` or `"s"`.
        For dates that are numbered weeks, `"weeks"`.
    typical : the median size of the numbers, which tells fractions from percentages.
    dates : `"dmy"` or `"mdy"`, the order in dates such as 01/02/2024.
    zone : the time zone, as an offset such as `"+09:00"` or a name such as `"Asia/Tokyo"`.
    seasonal_zone : where `zone` is an offset, a zone with daylight saving that had it at the time.
    first_year : the earliest year that two digits stand for.
    missing : the user's codes for a blank. One that is a number matches by value.
    """

    decimal: str = ""
    unit: str = ""
    typical: float = 0.0
    dates: str = ""
    zone: str = ""
    first_year: int = 0
    missing: tuple[str, ...] = ()
    seasonal_zone: str = ""
