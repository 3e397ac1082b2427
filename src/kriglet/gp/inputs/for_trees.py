"""Inputs for trees, which can only cut one column at a time."""

from dataclasses import dataclass

import numpy as np

from kriglet.gp.inputs.features import Cycle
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
        return np.hstack([X, filled[:, self.pairs[:, 0]] - filled[:, self.pairs[:, 1]]])
