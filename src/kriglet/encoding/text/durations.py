"""Times of day and lengths of time."""

import numpy as np
import pandas as pd

SECONDS = {"h": 3600.0, "min": 60.0, "s": 1.0}

TIME_OF_DAY = r"(?:[01]?[0-9]|2[0-4]):[0-5][0-9](?::[0-5][0-9](?:[.,][0-9]+)?)?(?: ?[AaPp][Mm])?"
_CLOCK = r"^([0-9]{1,6}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))? ?(?:([ap])m)?$"
_DOTTED = r"^([01]?[0-9]|2[0-4])\.([0-5][0-9])\.([0-5][0-9])$"
_PART = r"(?:[0-9]+ ?(?:d|h|hrs?|hours?|m|min|minutes?|s|sec|seconds?) ?)"
_IN_WORDS = (
    r"(?:-?[0-9]+ days?,? \+?[0-9:.]+|P(?:[0-9]+D)?T(?:[0-9]+H)?(?:[0-9]+M)?(?:[0-9.]+S)?"
    rf"|{_PART}{{2,4}})"
)
# 45m may be metres, so a lone part counts only in a column that is known to hold durations.
_AMONG_WORDS = f"(?:{_IN_WORDS}|{_PART})"


def unit_of(text: pd.Series) -> str:
    """Hours for 14:30, minutes where 59:30 stands beside 1:02:10, seconds for the other forms."""
    if text.str.fullmatch(_AMONG_WORDS).all() and text.str.fullmatch(_IN_WORDS).any():
        return "s"
    is_timed = text.str.fullmatch("(?:2[5-9]|[3-5][0-9]):[0-9]{2}").any()
    return "min" if is_timed and text.str.fullmatch("[0-9]+:[0-9]{2}:.*").any() else "h"


def durations(text: pd.Series, unit: str) -> pd.Series:
    """Each cell in `unit`, a time of day counting from midnight; NaN where it is neither."""
    codes, found = pd.factorize(text)
    distinct = pd.Series(found, dtype=text.dtype)
    clock = distinct.str.lower().str.replace(_DOTTED, r"\1:\2:\3", regex=True)
    parts = clock.str.replace(",", ".").str.extract(_CLOCK)
    first, second, third = parts[[0, 1, 2]].astype("Float64").to_numpy(float, na_value=np.nan).T
    half = parts[3].fillna("").to_numpy(dtype=str)
    first = np.where(half == "", first, first % 12 + 12 * (half == "p"))
    seconds = 3600 * first + 60 * second + np.nan_to_num(third)
    if unit == "min":
        seconds = np.where(np.isnan(third), seconds / 60, seconds)
    worded = distinct.str.fullmatch(_AMONG_WORDS if unit == "s" else _IN_WORDS).to_numpy(dtype=bool)
    spans = distinct[worded].str.replace("([0-9] ?)d( |[0-9]|$)", r"\1D\2", regex=True)
    seconds[worded] = pd.to_timedelta(spans.astype(object), errors="coerce").dt.total_seconds()
    return pd.Series(seconds[codes] / SECONDS[unit], index=text.index)
