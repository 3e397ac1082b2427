"""Checks on the columns that describe each response: its exposure, its sd and its weight."""

import numpy as np
import pandas as pd

from kriglet.encoding.reader import about_cell
from kriglet.runtime.arrays import Floats


def check_exposure(exposures: pd.Series) -> Floats:
    return _checked(exposures, exposures > 0, "needs an exposure above 0")


def check_noise(sds: pd.Series) -> Floats:
    return _checked(sds, sds >= 0, "needs a measurement sd of 0 or more")


def check_weight(weights: pd.Series) -> Floats:
    return _checked(weights, weights >= 0, "needs a weight of 0 or more")


def check_new_weight(weights: pd.Series) -> Floats:
    return _checked(weights, weights > 0, "needs a weight above 0, to size its interval")


def _checked(values: pd.Series, is_valid: pd.Series, fault: str) -> Floats:
    """A blank fails every comparison, and so is refused too."""
    if len(faulty := np.flatnonzero(~is_valid)):
        raise ValueError(about_cell(str(values.name), values.index, faulty[0], fault))
    return values.to_numpy(dtype=float)
