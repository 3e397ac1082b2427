"""Inputs that give the response away."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from kriglet.runtime.arrays import Floats, spread_sample

_SAMPLE_ROWS = 5_000
_FEWEST_ROWS = 10


def near_copies(inputs: pd.DataFrame, y: Floats, target: str) -> list[str]:
    """A warning for each input that is the response again, perhaps rounded or in other units."""
    rows = spread_sample(len(y), _SAMPLE_ROWS)
    return [
        f"{name!r} is nearly a copy of {target!r}. Unless it will be known when you predict, "
        "the results flatter; leave it out with --drop."
        for name, cells in inputs.iloc[rows].select_dtypes("number").items()
        if _is_near_copy(cells.to_numpy(), y[rows])
    ]


def _is_near_copy(x: Floats, y: Floats) -> bool:
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    if len(x) < _FEWEST_ROWS or np.ptp(x) == 0 or np.ptp(y) == 0:
        return False
    unusual = y != np.median(y)  # two columns of mostly zeros agree often, and mean nothing by it
    return bool(
        np.mean(x[unusual] == y[unusual]) > 0.9
        or abs(np.corrcoef(x, y)[0, 1]) > 0.995
        or abs(np.corrcoef(rankdata(x), rankdata(y))[0, 1]) > 0.9995
    )
