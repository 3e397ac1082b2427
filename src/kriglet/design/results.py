"""What a response's cell can hold: a number, a blank while its run is pending, or `failed`."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from kriglet.design.space.factors import numbers_in
from kriglet.encoding.text.numbers import half_width, is_undetected, split_bounds
from kriglet.runtime.arrays import Bools, Floats

# A remark may follow, as in "Failed: blocked nozzle".
_FAILED = r"\s*fail(?:ed|ure)?\b"


def is_failure(cells: pd.Series) -> Bools:
    if is_numeric_dtype(cells):
        return np.zeros(len(cells), dtype=bool)
    text = half_width(cells.astype("string[pyarrow]").fillna(""))
    return text.str.match(_FAILED, case=False).to_numpy(bool)


def without_bounds(text: pd.Series) -> pd.Series:
    """Results such as `<0.5` and `>99` as their limits, and `not detected` as 0."""
    text = text.mask(is_undetected(text), "0")
    return split_bounds(text)[0]


def results_in(cells: pd.Series) -> Floats:
    """The numbers, with NaN for a blank or a failure. Anything else is an error."""
    if is_numeric_dtype(cells):
        return numbers_in(cells)
    cells = cells.astype(object).mask(is_failure(cells))
    is_text = np.array([isinstance(cell, str) for cell in cells], dtype=bool)
    text = cells[is_text].astype("string[pyarrow]").str.strip()
    cells[is_text] = without_bounds(text).to_numpy()
    advice = "correct it, write 'failed' if the run failed, or make it blank if it is under way"
    return numbers_in(cells, advice)
