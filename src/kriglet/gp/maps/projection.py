"""A view with further columns, each a weighted sum of its numbers."""

from dataclasses import dataclass

import numpy as np

from kriglet.gp.maps.view import View
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class Projection:
    """`axes` has a row for each of the view's varying numbers, and a column for each sum."""

    view: View
    axes: Floats

    def __call__(self, matrix: Floats) -> Floats:
        X = self.view(matrix)
        # Unlike BLAS, einsum gives a row the same sum in any company.
        return np.hstack([X, np.einsum("ij,jk->ik", X[:, self.view.varying], self.axes)])
