"""A view for trees, which can only cut one column at a time."""

from dataclasses import dataclass

import numpy as np

from kriglet.gp.maps.features import Cycle
from kriglet.gp.maps.view import View
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Splittable:
    """The view with its cycles as phases, then the difference of each of the `pairs` of inputs."""

    view: View
    pairs: Ints

    def __call__(self, matrix: Floats) -> Floats:
        X, filled = self.view(matrix), self.view.filler.fill(matrix)
        X[:, list(self.view.placed(Cycle, matrix.shape[1]))] %= 1
        return np.hstack([X, filled[:, self.pairs[:, 0]] - filled[:, self.pairs[:, 1]]])
