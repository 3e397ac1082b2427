"""Telling a wild response from a hot spot or a heavy tail."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri, stdtrit

from kriglet.runtime.arrays import Bools, Floats, Ints

_FEWEST_ROWS = 12
_NEIGHBORS = 16
_WITNESSES = 4
# More than this share of wild rows is not a few slips; it is how the response behaves.
_MOST_WILD = 0.08


def find_wild(y: Floats, mean: Floats, sd: Floats, neighbors: Callable[[Ints, int], Ints]) -> Bools:
    """Rows that even a heavy-tailed model would not expect, and that no nearby row bears out.

    `mean` and `sd` are held-out predictions. `neighbors` gives the nearest others to some rows.
    """
    wild, spread = np.zeros(len(y), dtype=bool), _robust_sd(y - np.median(y))
    if len(y) < _FEWEST_ROWS or spread == 0:
        return wild
    residual = y - mean
    z = residual / sd
    # Student's t with four degrees of freedom passes the first bar in one table out of four. The
    # more rows that pass it, the likelier slips are, so the bar drops to keep a quarter false.
    sizes, threshold = abs(z) / np.maximum(_robust_sd(z), 1e-300), np.inf
    is_large = abs(residual) > spread / 2
    for _ in range(2):
        found = np.sum((sizes > threshold) & is_large)
        threshold = max(-stdtrit(4, 0.125 * (1 + found) / len(y)), 7.0)
    suspects = np.flatnonzero((sizes > threshold) & is_large)
    if not len(suspects):
        return wild
    near = neighbors(suspects, _NEIGHBORS)
    # Where all the rows around are hard to predict, the bar is higher.
    stands_out = abs(z[suspects]) > threshold / 2 * _robust_sd(z[near])
    witnesses = near[:, :_WITNESSES]
    agreement = (y[witnesses] - mean[suspects, None]) / residual[suspects, None]
    borne_out = np.sum((agreement > 0.4) & (witnesses >= 0), axis=1) >= 2
    wild[suspects] = stands_out & ~borne_out
    return wild if wild.sum() <= 1 + _MOST_WILD * len(y) else np.zeros_like(wild)


def _robust_sd(offsets: Floats) -> Floats:
    return np.quantile(abs(offsets), 0.7, axis=-1) / ndtri(0.85)
