"""What a response's cell can hold: a number, a blank while its run is pending, or `failed`."""

import pandas as pd

from kriglet.design.space.factors import numbers_in
from kriglet.runtime.arrays import Bools, Floats

# A remark may follow, as in "Failed: blocked nozzle".
_FAILED = r"\s*fail(?:ed|ure)?\b"


def is_failure(cells: pd.Series) -> Bools:
    return cells.astype("string").str.match(_FAILED, case=False).to_numpy(bool, na_value=False)


def results_in(cells: pd.Series) -> Floats:
    """The numbers, with NaN for a blank or a failure. Anything else is an error."""
    advice = "correct it, write 'failed' if the run failed, or make it blank if it is under way"
    return numbers_in(cells.mask(is_failure(cells)), advice)
