"""A table's own values, as a person would write them."""

from typing import Any

import pandas as pd

_YEARS = 1700, 2200


def are_years(low: float, high: float) -> bool:
    """Whether numbers in this range are better without a separator."""
    return _YEARS[0] <= low <= high <= _YEARS[1]


def shown(value: Any, among: Any = None, digits: int = 6) -> str:
    """One value `among` a column's, with all its whole digits, and `digits` in which those vary."""
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, float):
        return str(value)
    low, high = (value, value) if among is None else (among.min(), among.max())
    if value and not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    scale = min(high - low or abs(value), abs(value))
    places = max(digits - 1 - int(f"{scale:e}".partition("e")[2]), 0)
    text = f"{value:z{'' if are_years(low, high) else ','}.{places}f}"
    return text.rstrip("0").removesuffix(".") if places else text
