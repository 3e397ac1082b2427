"""Weeks by their year and number, such as 2024-W05 or 202405."""

import numpy as np
import pandas as pd

WEEKS = "weeks"
YEAR_WEEK = "((?:19|20)[0-9]{2})(?:-?W)?(0[1-9]|[1-4][0-9]|5[0-3])"


def are_weeks(text: pd.Series) -> bool:
    """Whether all the cells are such, and some cannot be months."""
    return bool(
        text.str.fullmatch(YEAR_WEEK).all()
        and (text.str.contains("W") | (text.str[-2:] > "12")).any()
    )


def as_mondays(text: pd.Series) -> pd.Series:
    """Each such cell as the date on which its week starts. Week 1 holds 4 January (ISO 8601)."""
    weeks = text[text.str.fullmatch(YEAR_WEEK)]
    fourth = (weeks.str[:4] + "-01-04").to_numpy(dtype="datetime64[D]")
    first = np.busday_offset(fourth, 0, "backward", weekmask="Mon")
    mondays = first + 7 * (weeks.str[-2:].to_numpy(dtype=int) - 1)
    return pd.Series(mondays.astype(str), weeks.index, text.dtype).combine_first(text)
