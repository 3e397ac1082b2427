"""Rows to put to a model."""

import numpy as np

from kriglet.runtime.arrays import Floats


def along(matrix: Floats, position: int, values: Floats) -> Floats:
    """A copy of the rows for each of the `values`, with the input at `position` set to it."""
    copies = np.tile(matrix, (len(values), 1))
    copies[:, position] = np.repeat(values, len(matrix))
    return copies
