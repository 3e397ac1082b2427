"""Whether a column of text holds numbers, dates or labels."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from kriglet.encoding.text.dates import COMPACT, Dates
from kriglet.encoding.text.durations import TIME_OF_DAY, durations, unit_of
from kriglet.encoding.text.numbers import Numbers, looks_like_number
from kriglet.encoding.text.weeks import YEAR_WEEK
from kriglet.runtime.arrays import thinning

Kind = Literal["number", "category", "date"]

_PROBED_CELLS = 2_000
# With this many different values a column is a scale, and no list of labels.
_MANY_VALUES = 10
_TIME_NAME = re.compile(r"month|week|period|date|time|yyyy|^ym$", re.IGNORECASE)


def kind_of_text(text: pd.Series) -> Kind:
    """What the filled cells hold, leaving aside any misfits among the rest."""
    probe = text.iloc[thinning(len(text), _PROBED_CELLS)]
    if not probe.str.contains("[0-9０-９]").any():
        return "category"
    if are_dates_in_digits(text):
        return "date"
    numbers = Numbers.scan(probe)
    if _is_nearly_all(probe, numbers.is_number):
        is_long = probe.str.fullmatch("[0-9]{16,}").any() and text.str.fullmatch("[0-9]+").all()
        return "category" if is_long and are_long_codes(text) else "number"
    is_date, is_time = Dates.scan(probe).is_date, durations(probe, unit_of(probe)).notna()
    if is_date.sum() >= is_time.sum():
        return "date" if _is_nearly_all(probe, is_date) else "category"
    # A few ratios, such as 50:50 and 70:30, are labels.
    is_plain = probe.str.fullmatch(f"(?:{TIME_OF_DAY}|[^:]*)").all()
    is_clear = is_plain or probe.str.contains(":.*:").any() or probe.nunique() >= _MANY_VALUES
    return "number" if is_clear and _is_nearly_all(probe, is_time) else "category"


def are_dates_in_digits(cells: pd.Series, is_time: bool = False) -> bool:
    """Whether filled cells are all days like 20240131, months like 202401, or weeks like 202452.

    Product codes may look like the last two. So those must be the time, or be named like one, or
    pass from the end of a year into the next.
    """
    probe = cells.iloc[thinning(len(cells), _PROBED_CELLS)].astype("string[pyarrow]")
    if probe.str.fullmatch(COMPACT).all():
        return bool(Dates.scan(probe).is_date.all())
    if not probe.str.fullmatch(YEAR_WEEK).all():
        return False
    if is_time or _TIME_NAME.search(str(cells.name)) or probe.str.contains("W").all():
        return True
    codes = np.unique(pd.to_numeric(cells.drop_duplicates(), errors="coerce").dropna())
    year_ends = codes[:-1][(codes[1:] % 100 == 1) & (np.diff(codes // 100) == 1)] % 100
    return bool(np.isin(year_ends, [52, 53] if np.any(codes % 100 > 12) else 12).any())


def are_long_codes(whole_numbers: pd.Series) -> bool:
    """Whether numbers too long for a float are labels: they recur, or floats would merge them."""
    distinct = whole_numbers.drop_duplicates()
    is_merged = len(np.unique([float(each) for each in distinct])) < len(distinct)
    return is_merged or len(distinct) <= len(whole_numbers) / 2


def _is_nearly_all(text: pd.Series, fits: pd.Series) -> bool:
    """Whether the cells that do not fit are typos or remarks, and not labels like the rest."""
    misfits = text[~fits].value_counts()
    if text[fits].nunique() >= _MANY_VALUES:
        words = misfits[[not looks_like_number(cell) for cell in misfits.index]]
        return bool(len(words) <= 3 or words.sum() <= 0.2 * len(text))
    if misfits.sum() <= 2:
        return bool(fits.mean() > 0.5)
    return bool(misfits.max() <= 2 and fits.mean() >= 0.8)
