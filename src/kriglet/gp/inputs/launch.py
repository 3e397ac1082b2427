"""A column that marks the time before each series began to sell."""

from dataclasses import dataclass

import numpy as np

from kriglet.encoding.axes import Axes
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class BeforeLaunch:
    """1 before the time in `launches` for a row's series, and 0 from then on.

    Its last entry stands for any series that training lacked.
    """

    axes: Axes
    launches: Floats

    @property
    def column(self) -> slice:
        """It reads whole rows."""
        return slice(None)

    def __call__(self, matrix: Floats) -> Floats:
        launches = self.launches.take(self.axes.series_of(matrix), mode="clip")
        return np.where(matrix[:, self.axes.time] < launches, 1.0, 0.0)
