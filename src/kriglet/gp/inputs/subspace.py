"""Warped inputs, followed by their projections onto an active subspace."""

from dataclasses import dataclass

import numpy as np

from kriglet.gp.inputs.warped import WarpedInputs
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class ActiveSubspace:
    """`axes` has a row for each number that varies, and a column for each direction."""

    warped: WarpedInputs
    axes: Floats

    def __call__(self, matrix: Floats) -> Floats:
        X = self.warped(matrix)
        # Unlike BLAS, einsum gives a row the same sum in any company.
        return np.hstack([X, np.einsum("ij,jk->ik", X[:, self.warped.varying], self.axes)])

    def in_own_units(self, lengths: Floats) -> None:
        return None
