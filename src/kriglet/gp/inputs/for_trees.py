"""Inputs for trees, which can only cut one column at a time."""

from dataclasses import dataclass

import numpy as np

from kriglet.encoding.axes import SeriesIndex
from kriglet.gp.inputs.features import Cycle, Group
from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class TreeInputs:
    """The warped inputs with cycles as phases, then the difference of each of the `pairs`."""

    warped: WarpedInputs
    pairs: Ints

    def __call__(self, matrix: Floats) -> Floats:
        X, filled = self.warped(matrix), self.warped.filler.fill(matrix)
        X[:, list(self.warped.placed(Cycle, matrix.shape[1]))] %= 1
        X[:, list(self.warped.placed(Group, matrix.shape[1]))] = 0  # a code has no order to cut
        return np.hstack([X, filled[:, self.pairs[:, 0]] - filled[:, self.pairs[:, 1]]])


@dataclass(frozen=True)
class SeriesInputs:
    """A panel's warped inputs, and how far some lie from their usual values in the row's series.

    Attributes
    ----------
    kept : the warped columns that trees may see. They would learn a date by heart.
    varying, usual : the columns that vary within a series, and their means in each and in all.
    """

    warped: WarpedInputs
    series: SeriesIndex
    kept: Ints
    varying: Ints
    usual: Floats

    def __call__(self, matrix: Floats) -> Floats:
        X, usual = self.warped(matrix), self.usual.take(self.series.codes(matrix), 0, mode="clip")
        X[:, list(self.warped.placed(Cycle, matrix.shape[1]))] %= 1
        return np.hstack([X[:, self.kept], X[:, self.varying] - usual, usual])
