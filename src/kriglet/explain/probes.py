"""Rows to put to a model."""

import numpy as np

from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats, Ints


def some_rows(rows: Rows, which: Ints | slice) -> Rows:
    given = {name: each for name, each in rows._asdict().items() if each is not None}
    return rows._replace(**{name: each[which] for name, each in given.items()})


def along(matrix: Floats, position: int, values: Floats) -> Floats:
    """A copy of the rows for each of the `values`, with the input at `position` set to it."""
    copies = np.tile(matrix, (len(values), 1))
    copies[:, position] = np.repeat(values, len(matrix))
    return copies
