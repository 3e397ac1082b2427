"""Responses that are written in words."""

from typing import Any

import numpy as np
import pandas as pd

from kriglet.runtime.arrays import Floats

_ANSWERS = {"yes": 1.0, "y": 1.0, "true": 1.0, "no": 0.0, "n": 0.0, "false": 0.0}


def yes_or_no(cells: Any) -> Floats | None:
    """1 for Yes or True and 0 for No or False, if most cells are those; NaN for any other."""
    codes, distinct = pd.factorize(pd.Series(cells), use_na_sentinel=False)
    values = np.array([_ANSWERS.get(str(cell).strip().lower(), np.nan) for cell in distinct])[codes]
    return values if np.isnan(values).sum() < len(values) / 2 else None
