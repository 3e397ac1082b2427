"""Correlated normal draws."""

import numpy as np
from scipy.linalg import lapack

from kriglet.runtime.arrays import Floats
from kriglet.runtime.threads import threaded_blas

_NEGLIGIBLE_VARIANCE = 1e-10


def correlated_normals(correlation: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Standard normal draws, a column each. The `correlation` matrix is overwritten.

    A smooth function's matrix is singular, so the factorisation pivots, and stops at its rank.
    """
    with threaded_blas(len(correlation)):
        factor, order, rank, _ = lapack.dpstrf(
            correlation.T, _NEGLIGIBLE_VARIANCE, lower=True, overwrite_a=True
        )
    for column in range(1, rank):
        factor[:column, column] = 0
    root = factor[:, :rank]
    sds = np.sqrt(np.einsum("ij,ij->i", root, root))
    draws = np.empty((len(correlation), count))
    draws[order - 1] = root @ rng.standard_normal((rank, count)) / sds[:, None]
    return draws
