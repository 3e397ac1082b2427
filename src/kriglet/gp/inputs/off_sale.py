"""A column that marks the times before a series began to sell, and after it ceased."""

from dataclasses import dataclass

import numpy as np

from kriglet.encoding.axes import Axes
from kriglet.runtime.arrays import Bools, Floats


@dataclass(frozen=True)
class OffSale:
    """0 within the life of a row's series, and 1 outside it.

    Attributes
    ----------
    lives : a first and a last time for each series, and then for any that training lacked.
    """

    axes: Axes
    lives: Floats

    @property
    def column(self) -> slice:
        """It reads whole rows."""
        return slice(None)

    def __call__(self, matrix: Floats) -> Floats:
        return np.where(np.logical_or(*self.before_and_after(matrix)), 1.0, 0.0)

    def before_and_after(self, matrix: Floats) -> tuple[Bools, Bools]:
        first, last = self.lives.take(self.axes.series_of(matrix), axis=0, mode="clip").T
        times = matrix[:, self.axes.time]
        return times < first, times > last
